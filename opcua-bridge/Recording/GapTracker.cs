using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Makes every time in which changes may be missing a gap in the store, until it is healed. An interruption is first an
/// <see cref="Outage"/> of the whole server. Each variable whose values the server did not queue gets a
/// <see cref="State.SuspectedLoss"/>, which its next value ends. The time between its two values is then a
/// <see cref="PendingGap"/> to be read from the history, or else becomes a gap of the variable's own.
/// </summary>
internal sealed class GapTracker(RecordingState state, Outbox outbox, string source, ILogger log)
{
    public const string Overflow = "the server's queue overflowed";
    public const string FullQueue = "the server's queue was full, and may have overflowed";
    public const string NoQueue = "the server keeps only the newest value, and had to wait for the bridge";
    public const string NotOnServer = "the variable is not on the server";
    public const string StoreRefuses = "the store does not take the sensor";
    public const string TakenOut = "the variable was taken out of the recording";

    /// <summary>
    /// A change may reach the server's queue this much after its time, even where none has been seen to.
    /// </summary>
    public const long Margin = Timestamps.NanosecondsPerSecond;

    private const int MaxPendingGaps = 16;
    private const int MaxCauseLength = 300;
    private const long OutageExtensionPeriod = 5 * Timestamps.NanosecondsPerSecond;
    private const long OwnGapExtensionPeriod = 60 * Timestamps.NanosecondsPerSecond;
    private const long FirstValueLimit = 15 * Timestamps.NanosecondsPerSecond;
    private const long ServerStartUp = 10 * Timestamps.NanosecondsPerSecond;

    private long? caughtUpAt;
    private long ownRenewedAt;
    private long reportedAt;
    private (int Gaps, string Cause) unreported;

    public bool UsesHistory { get; set; }

    /// <summary>Opens a gap of the whole server, unless one is open.</summary>
    public Outage Interrupt(string cause, long since = long.MaxValue)
    {
        caughtUpAt = null;
        if (state.OpenOutage is { } open)
        {
            return open;
        }

        // Its start is its key in the store, so it must not be that of the one before.
        long knownUntil = state.KnownUntil != 0 ? state.KnownUntil : state.Now;
        long start = Math.Min(since, knownUntil);
        while (state.Outages.Exists(earlier => earlier.Start == start))
        {
            start--;
        }

        var outage = new Outage(start) { Cause = cause };
        state.Outages.Add(outage);
        Extend(outage);
        return outage;
    }

    /// <summary>Leaves a gap open, because the server's sensors would otherwise keep their last values for ever.</summary>
    public void Leave()
    {
        Outage outage = Interrupt("the server was taken out of the settings");
        if (state.Variables.Count == 0)
        {
            // It was never reached, so it has no sensors.
            state.Outages.Remove(outage);
            outage.IsOpen = false;
        }

        Extend(outage);
    }

    /// <summary>Says why an interruption has cost values.</summary>
    public Outage Lose(string cause, long since)
    {
        Outage outage = Interrupt(cause, since);
        if (!outage.Cause.Contains(cause, StringComparison.Ordinal) && outage.Cause.Length <= MaxCauseLength)
        {
            outage.Cause += $", and {cause}";
        }

        return outage;
    }

    /// <summary>
    /// No history has what happened while the server was not running, and there is no telling since when that was.
    /// </summary>
    /// <param name="startedAt">0 if the server does not say.</param>
    public void NoteRestart(Outage outage, long startedAt)
    {
        bool isPlausible = startedAt > outage.Start && startedAt <= state.Now + Margin;
        long lostUntil = isPlausible ? startedAt + ServerStartUp : long.MaxValue;
        outage.LostUntil = Math.Max(outage.LostUntil, lostUntil);
    }

    /// <summary>
    /// Notes that changes may be missing since a time. An earlier suspicion stays, because it covers this one.
    /// </summary>
    public void Suspect(Variable variable, long since, string cause, Outage? outage)
    {
        if (variable.SuspectedLoss is not null)
        {
            return;
        }

        // The server's gap does not cover a variable whose samples lie elsewhere in time.
        bool hasOwnClock = variable.Timing is Timing.Behind or Timing.Shifted;
        if (hasOwnClock)
        {
            since = variable.Last.Time;
        }
        else if (variable.Last.Time <= state.Now)
        {
            since = Math.Max(since, variable.Last.Time);
        }

        bool isCoveredByOutage = !hasOwnClock && outage?.Start <= since;
        variable.SuspectedLoss = new SuspectedLoss(since, cause, isCoveredByOutage ? outage : null);
        state.Changed(variable);
    }

    /// <summary>If no variable was spared and none can be healed, the server's one gap says it all.</summary>
    public void KeepIfAllIsLost()
    {
        List<Variable> affected = state.Variables.FindAll(variable =>
            (variable.IsWanted || variable.IsRecorded)
            && !variable.IsFailing
            && (variable.Last.Hash != 0 || variable.SuspectedLoss is not null)
        );
        if (state.OpenOutage is not { } outage || affected.Count == 0)
        {
            return;
        }

        if (affected.TrueForAll(variable => variable.SuspectedLoss?.Outage == outage && !HasHistory(variable)))
        {
            outage.LostUntil = long.MaxValue;
        }
    }

    /// <param name="from">The variable's last value before the suspected loss.</param>
    /// <param name="to">Its first after it.</param>
    public void EndSuspicion(Variable variable, ValueStamp from, ValueStamp to, long sentAt)
    {
        SuspectedLoss loss = variable.SuspectedLoss!;
        variable.SuspectedLoss = null;
        state.Changed(variable);
        if (from.Time == 0)
        {
            from = new ValueStamp(loss.Since, 0);
        }

        bool hasChanged = to.Time > from.Time;
        long until = to.Time;
        if (!hasChanged || to.Time <= loss.Since)
        {
            until = Math.Max(sentAt, Math.Min(loss.Since, state.Now));
        }

        // Its gap may be open, and nothing below would replace it.
        if (loss.Outage is null && until <= loss.Since && from.Hash != 0)
        {
            Report(variable, loss.Since, loss.Since, loss.Cause, isHealed: true);
        }

        var pending = new PendingGap(loss, to, until) { From = from };
        bool hasUsableEnds = hasChanged || to == from || from.Hash == 0;
        if (!HasHistory(variable) || variable.PendingGaps.Length >= MaxPendingGaps || !hasUsableEnds)
        {
            RecordOutcome(variable, pending, (loss.Since, pending.Until));
        }
        else if (hasChanged)
        {
            // The history needs a moment to take the newest value in.
            pending.DueAt = Timestamps.Now + Timestamps.NanosecondsPerSecond;
            variable.PendingGaps = [.. variable.PendingGaps, pending];
            state.PendingGaps++;
            loss.Outage?.PendingGaps += 1;
            if (loss.Outage is null)
            {
                Record(variable, (loss.Since, pending.Until), loss.Cause);
            }
        }
        else
        {
            RecordOutcome(variable, pending, unknown: null);
        }
    }

    /// <param name="unknown">What the history did not cover.</param>
    public void ClosePendingGap(Variable variable, PendingGap pending, (long Start, long End)? unknown)
    {
        state.PendingGaps -= variable.PendingGaps.Count(other => ReferenceEquals(other, pending));
        variable.PendingGaps = Array.FindAll(variable.PendingGaps, other => !ReferenceEquals(other, pending));
        pending.Loss.Outage?.PendingGaps -= 1;
        state.Changed(variable);
        RecordOutcome(variable, pending, unknown);
    }

    /// <summary>Brings open gaps up to date, and closes what can be.</summary>
    /// <param name="isCaughtUp">
    /// Whether every variable is monitored again, if it can be, and the server holds nothing back.
    /// </param>
    public void Update(bool isCaughtUp)
    {
        if (state.OpenOutage is { } open)
        {
            CloseOrExtend(open, isCaughtUp);
        }

        if (state.OpenOutage is null && isCaughtUp)
        {
            state.KnownUntil = state
                .Subscriptions.Select(subscription => subscription.KnownUntil)
                .DefaultIfEmpty(state.Now - Margin)
                .Min();
            if (Timestamps.Now - ownRenewedAt > OwnGapExtensionPeriod)
            {
                ReportOwnGaps();
            }
        }

        if (unreported.Gaps > 0 && Timestamps.Now - reportedAt > OwnGapExtensionPeriod)
        {
            log.LossInSingleVariables(Printable.Count(unreported.Gaps, "gap"), unreported.Cause);
            unreported = default;
            reportedAt = Timestamps.Now;
        }

        foreach (Outage finished in state.Outages.FindAll(outage => !outage.IsOpen && outage.PendingGaps == 0))
        {
            FinishOutage(finished);
        }
    }

    /// <summary>Reports the gaps of the variables that have had a value, and whose next is still missing.</summary>
    public void ReportOwnGaps()
    {
        ownRenewedAt = Timestamps.Now;
        foreach (Variable variable in state.Variables)
        {
            if (variable is not { SuspectedLoss: { Outage: null } loss, Last.Hash: not 0 })
            {
                continue;
            }

            if (variable.StoreRefusal is not null)
            {
                // The store has no such sensor, and so no value that it would hold.
                Record(variable, (loss.Since, state.Now), CauseOf(variable));
            }
            else if (variable.IsFailing || variable.IsRecorded)
            {
                Record(variable, (loss.Since, Gap.Open), CauseOf(variable));
            }
            else if (loss.Cause != TakenOut)
            {
                // It is reported only once, so that it does not come back after its sensor was deleted or renamed.
                variable.SuspectedLoss = loss with { Cause = TakenOut };
                state.Changed(variable);
                Record(variable, (loss.Since, Gap.Open), TakenOut);
            }
        }
    }

    private static string CauseOf(Variable variable) =>
        variable switch
        {
            { IsRecorded: true } => variable.SuspectedLoss!.Cause,
            { IsMissing: true } => NotOnServer,
            { Refusal: { } status } => $"the server does not monitor the variable: {StatusCodes.NameOf(status)}",
            _ => StoreRefuses,
        };

    private static string Span(long start, long end) =>
        $"from {Timestamps.Format(start - (start % 1_000_000))} to {Timestamps.Format(end - (end % 1_000_000))}";

    private bool HasHistory(Variable variable) =>
        UsesHistory && variable is { Found.HasHistory: true, Timing: not Timing.Frozen };

    private void CloseOrExtend(Outage open, bool isCaughtUp)
    {
        if (isCaughtUp)
        {
            caughtUpAt ??= Timestamps.Now;
        }
        else
        {
            caughtUpAt = null;
        }

        bool awaitsValues =
            Timestamps.Now - caughtUpAt < FirstValueLimit
            && state.Variables.Exists(variable => variable.SuspectedLoss?.Outage == open && variable.IsRecorded);
        if (isCaughtUp && !awaitsValues)
        {
            Close(open);
        }
        else if (state.Now - open.End > OutageExtensionPeriod)
        {
            Extend(open);
        }
    }

    private void Extend(Outage outage)
    {
        outage.End = Math.Max(outage.End + 1, state.Now);
        outbox.Pending.Gaps.Add(new Gap(source, "", outage.Start, outage.IsOpen ? Gap.Open : outage.End, outage.Cause));
    }

    private void Close(Outage outage)
    {
        outage.IsOpen = false;
        Extend(outage);
        foreach (Variable variable in state.Variables.Where(variable => variable.SuspectedLoss?.Outage == outage))
        {
            variable.SuspectedLoss = variable.SuspectedLoss! with { Outage = null };
            state.Changed(variable);
        }

        ReportOwnGaps();
    }

    private void FinishOutage(Outage outage)
    {
        state.Outages.Remove(outage);
        var gap = new Gap(source, "", outage.Start, outage.End, outage.Cause);
        bool isLost = outage.LostUntil > outage.Start;
        if (isLost)
        {
            gap = gap with { End = Math.Min(gap.End, outage.LostUntil) };
        }

        outbox.Pending.Gaps.Add(isLost ? gap : gap.Healed());
        string span = Span(gap.Start, gap.End);
        if (isLost)
        {
            log.LossInAllVariables(span, outage.Cause);
        }
        else if (outage.OwnGaps > 0)
        {
            log.LossInSomeVariables(span, Printable.Count(outage.OwnGaps, "variable"), outage.Cause);
        }
        else
        {
            log.InterruptionHealed(span);
        }
    }

    private void RecordOutcome(Variable variable, PendingGap pending, (long Start, long End)? unknown)
    {
        SuspectedLoss loss = pending.Loss;
        if (loss.Outage is null && unknown?.Start != loss.Since)
        {
            Record(variable, (loss.Since, pending.Until), loss.Cause, isHealed: true);
        }

        if (unknown is var (start, end) && start < end && end > (loss.Outage?.LostUntil ?? long.MinValue))
        {
            loss.Outage?.OwnGaps += 1;
            if (loss.Outage is null)
            {
                unreported = (unreported.Gaps + 1, loss.Cause);
            }

            Record(variable, unknown, loss.Outage?.Cause ?? loss.Cause);
        }
    }

    private void Record(Variable variable, (long Start, long End)? time, string cause, bool isHealed = false)
    {
        if (time is var (start, end) && start < end)
        {
            Report(variable, start, end, cause, isHealed);
        }
    }

    private void Report(Variable variable, long start, long end, string cause, bool isHealed)
    {
        foreach (string sensor in variable.Sensors.Select(sensor => sensor.Name).DefaultIfEmpty(variable.Name))
        {
            var gap = new Gap(source, sensor, start, end, cause);
            outbox.Pending.Gaps.Add(isHealed ? gap.Healed() : gap);
        }
    }
}
