using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Sees to it that every time in which changes may be missing is a gap in the store, from when that is known until it
/// is healed. An interruption is first a gap of the whole server. Each variable whose values did not wait for us has a
/// doubt in it, which its next value ends. What lies between the two values is then read from the history, or becomes a
/// gap of the variable's own.
/// </summary>
internal sealed class GapKeeper(RecordingState state, Outbox outbox, string source, ILogger log)
{
    public const string Overflow = "the server's queue overflowed";
    public const string FullQueue = "the server's queue was full, and may have overflowed";
    public const string NoQueue = "the server keeps only the newest value, and had to wait for the bridge";
    public const string NotOnServer = "the variable is not on the server";
    public const string StoreRefuses = "the store does not take the sensor";

    /// <summary>
    /// A change may reach the server's queue this much after its time, even where none has been seen to.
    /// </summary>
    public const long Margin = Timestamps.NanosecondsPerSecond;

    private const int MostHoles = 16;
    private const long Renewal = 5 * Timestamps.NanosecondsPerSecond;
    private const long OwnRenewal = 60 * Timestamps.NanosecondsPerSecond;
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
        long start = Math.Min(since, state.KnownUntil != 0 ? state.KnownUntil : state.Now);
        while (state.Outages.Exists(earlier => earlier.Start == start))
        {
            start--;
        }

        state.Outages.Add(new Outage(start) { Cause = cause });
        Extend(state.Outages[^1]);
        return state.Outages[^1];
    }

    /// <summary>Says why an interruption has cost values.</summary>
    public Outage Lose(string cause, long since)
    {
        Outage outage = Interrupt(cause, since);
        outage.Cause =
            outage.Cause.Contains(cause, StringComparison.Ordinal) || outage.Cause.Length > 300
                ? outage.Cause
                : $"{outage.Cause}, and {cause}";
        return outage;
    }

    /// <summary>
    /// No history has what happened while the server was not running, and there is no telling since when that was.
    /// </summary>
    /// <param name="startedAt">0 if the server does not say.</param>
    public void NoteRestart(Outage outage, long startedAt) =>
        outage.LostUntil = Math.Max(
            outage.LostUntil,
            startedAt > outage.Start && startedAt <= state.Now + Margin ? startedAt + ServerStartUp : long.MaxValue
        );

    /// <summary>An earlier doubt stays, because it covers this one.</summary>
    public void Doubt(Variable variable, long since, string cause, Outage? outage)
    {
        if (variable.Doubt is null)
        {
            // The server's gap does not cover a variable whose samples lie elsewhere in time.
            bool hasOwnClock = variable.Timing is Timing.Behind or Timing.Shifted;
            since =
                hasOwnClock ? variable.Last.Time
                : variable.Last.Time <= state.Now ? Math.Max(since, variable.Last.Time)
                : since;
            variable.Doubt = new Doubt(since, cause, outage?.Start <= since && !hasOwnClock ? outage : null);
            state.Changed(variable);
        }
    }

    /// <summary>If no variable was spared and none can be healed, the server's one gap says it all.</summary>
    public void KeepIfAllIsLost()
    {
        List<Variable> affected = state.Variables.FindAll(variable =>
            (variable.IsWanted || variable.IsRecorded)
            && !variable.IsFailing
            && (variable.Last.Print != 0 || variable.Doubt is not null)
        );
        if (
            state.OpenOutage is { } outage
            && affected.Count > 0
            && affected.TrueForAll(variable => variable.Doubt?.Outage == outage && !HasHistory(variable))
        )
        {
            outage.LostUntil = long.MaxValue;
        }
    }

    /// <param name="from">The variable's last value before the doubt.</param>
    /// <param name="to">Its first after it.</param>
    public void EndDoubt(Variable variable, Mark from, Mark to, long sentAt)
    {
        Doubt doubt = variable.Doubt!;
        variable.Doubt = null;
        state.Changed(variable);
        if (from.Time == 0)
        {
            from = new Mark(doubt.Since, 0);
        }

        bool hasChanged = to.Time > from.Time;
        var hole = new Hole(
            doubt,
            to,
            hasChanged && to.Time > doubt.Since ? to.Time : Math.Max(sentAt, Math.Min(doubt.Since, state.Now))
        )
        {
            From = from,
        };
        if (
            !HasHistory(variable)
            || variable.Holes.Length >= MostHoles
            || !(hasChanged || to == from || from.Print == 0)
        )
        {
            Settle(variable, hole, (doubt.Since, hole.Until));
        }
        else if (hasChanged)
        {
            // The history needs a moment to take the newest value in.
            hole.DueAt = Timestamps.Now + Timestamps.NanosecondsPerSecond;
            variable.Holes = [.. variable.Holes, hole];
            state.Holes++;
            doubt.Outage?.Holes += 1;
            Record(variable, doubt.Outage is null ? (doubt.Since, hole.Until) : null, doubt.Cause);
        }
        else
        {
            Settle(variable, hole, unknown: null);
        }
    }

    /// <param name="unknown">What the history did not cover.</param>
    public void CloseHole(Variable variable, Hole hole, (long Start, long End)? unknown)
    {
        state.Holes -= variable.Holes.Count(other => ReferenceEquals(other, hole));
        variable.Holes = Array.FindAll(variable.Holes, other => !ReferenceEquals(other, hole));
        hole.Doubt.Outage?.Holes -= 1;
        state.Changed(variable);
        Settle(variable, hole, unknown);
    }

    /// <summary>Moves the ends of open gaps on, and closes what can be.</summary>
    /// <param name="isCaughtUp">
    /// Whether every variable is monitored again, if it can be, and the server holds nothing back.
    /// </param>
    public void Review(bool isCaughtUp)
    {
        if (state.OpenOutage is { } open)
        {
            caughtUpAt = isCaughtUp ? caughtUpAt ?? Timestamps.Now : null;
            bool awaitsValues =
                Timestamps.Now - caughtUpAt < FirstValueLimit
                && state.Variables.Exists(variable => variable.Doubt?.Outage == open && variable.IsRecorded);
            if (isCaughtUp && !awaitsValues)
            {
                Close(open);
            }
            else if (state.Now - open.End > Renewal)
            {
                Extend(open);
            }
        }

        if (state.OpenOutage is null && isCaughtUp)
        {
            state.KnownUntil =
                state.Subscriptions.Count > 0
                    ? state.Subscriptions.Min(subscription => subscription.KnownUntil)
                    : state.Now - Margin;
            if (Timestamps.Now - ownRenewedAt > OwnRenewal)
            {
                ExtendOwnGaps();
            }
        }

        if (unreported.Gaps > 0 && Timestamps.Now - reportedAt > OwnRenewal)
        {
            log.LossInSingleVariables(Printable.Count(unreported.Gaps, "gap"), unreported.Cause);
            unreported = default;
            reportedAt = Timestamps.Now;
        }

        state.Outages.FindAll(outage => !outage.IsOpen && outage.Holes == 0).ForEach(Conclude);
    }

    /// <summary>Those of the variables that should be recorded, and have not been heard of.</summary>
    public void ExtendOwnGaps()
    {
        ownRenewedAt = Timestamps.Now;
        foreach (
            Variable variable in state.Variables.Where(variable =>
                variable is { Doubt.Outage: null, Last.Print: not 0 } && (variable.IsFailing || variable.IsRecorded)
            )
        )
        {
            Record(variable, (variable.Doubt!.Since, state.Now), CauseOf(variable));
        }
    }

    private static string CauseOf(Variable variable) =>
        variable switch
        {
            { IsRecorded: true } => variable.Doubt!.Cause,
            { IsMissing: true } => NotOnServer,
            { Refusal: { } status } => $"the server does not monitor the variable: {StatusCodes.NameOf(status)}",
            _ => StoreRefuses,
        };

    private static string Span(long start, long end) =>
        $"from {Timestamps.Format(start - (start % 1_000_000))} to {Timestamps.Format(end - (end % 1_000_000))}";

    private bool HasHistory(Variable variable) =>
        UsesHistory && variable is { Found.HasHistory: true, Timing: not Timing.Frozen };

    private void Extend(Outage outage)
    {
        outage.End = Math.Max(outage.End + 1, state.Now);
        outbox.Pending.Gaps.Add(new Gap(source, "", outage.Start, outage.End, outage.Cause));
    }

    private void Close(Outage outage)
    {
        outage.IsOpen = false;
        Extend(outage);
        foreach (Variable variable in state.Variables.Where(variable => variable.Doubt?.Outage == outage))
        {
            variable.Doubt = variable.Doubt! with { Outage = null };
            state.Changed(variable);
        }

        ExtendOwnGaps();
    }

    private void Conclude(Outage outage)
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

    private void Settle(Variable variable, Hole hole, (long Start, long End)? unknown)
    {
        Doubt doubt = hole.Doubt;
        if (doubt.Outage is null && unknown?.Start != doubt.Since)
        {
            Record(variable, (doubt.Since, hole.Until), doubt.Cause, isHealed: true);
        }

        if (unknown is var (start, end) && start < end && end > (doubt.Outage?.LostUntil ?? long.MinValue))
        {
            doubt.Outage?.OwnGaps += 1;
            if (doubt.Outage is null)
            {
                unreported = (unreported.Gaps + 1, doubt.Cause);
            }

            Record(variable, unknown, doubt.Outage?.Cause ?? doubt.Cause);
        }
    }

    private void Record(Variable variable, (long Start, long End)? time, string cause, bool isHealed = false)
    {
        if (time is var (start, end) && start < end)
        {
            foreach (string sensor in variable.Sensors.Select(sensor => sensor.Name).DefaultIfEmpty(variable.Name))
            {
                var gap = new Gap(source, sensor, start, end, cause);
                outbox.Pending.Gaps.Add(isHealed ? gap.Healed() : gap);
            }
        }
    }
}
