using System.Diagnostics;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Reads the variables that have no monitored item, each at its period.</summary>
internal sealed class Poller(ServerRecording record, Session session)
{
    private const int InOneCommit = 10_000;
    private const int Remembered = 3;

    private static readonly TimeSpan FallbackPeriod = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(2);

    private readonly Stopwatch clock = Stopwatch.StartNew();
    private List<Round> rounds = [];

    /// <summary>The periods that the server is too slow for.</summary>
    public IEnumerable<TimeSpan> Overrun =>
        rounds
            .Where(round => round.Took.Count(took => took > round.Period) == Remembered)
            .Select(round => round.Period);

    public static TimeSpan PeriodOf(Variable variable)
    {
        Capture capture = variable.Found!.Capture;
        if (capture.Poll is { } poll)
        {
            return poll;
        }

        if (capture.Sampling > TimeSpan.Zero)
        {
            return capture.Sampling;
        }

        return FallbackPeriod;
    }

    /// <summary>Call it when the polled variables have changed. A period that stays keeps its rhythm.</summary>
    public void Regroup()
    {
        List<Round> regrouped = [];
        foreach (
            IGrouping<TimeSpan, Variable> group in record
                .State.Variables.Where(variable => variable.IsPolled)
                .GroupBy(PeriodOf)
        )
        {
            Round round = rounds.Find(known => known.Period == group.Key) ?? new Round(group.Key);
            bool hasNewVariables = group.Except(round.Variables).Any();
            if (hasNewVariables)
            {
                round.DueAt = clock.Elapsed;
            }

            round.Variables = [.. group];
            regrouped.Add(round);
        }

        rounds = regrouped;
    }

    public async Task RunAsync(CancellationToken cancel)
    {
        while (true)
        {
            Round? next = rounds.MinBy(round => round.DueAt);
            TimeSpan wait = next?.DueAt - clock.Elapsed ?? CheckInterval;
            if (wait <= TimeSpan.Zero)
            {
                await PollAsync(next!, cancel);
            }
            else if (wait < CheckInterval)
            {
                await Task.Delay(wait + TimeSpan.FromMilliseconds(1), cancel);
            }
            else
            {
                await Task.Delay(CheckInterval, cancel);
            }
        }
    }

    private async Task PollAsync(Round round, CancellationToken cancel)
    {
        (long At, TimeSpan Elapsed) start = (record.State.Now, clock.Elapsed);
        foreach (Variable[] part in round.Variables.Where(variable => variable.IsPolled).Chunk(InOneCommit))
        {
            List<DataValue> values = await session.ReadAsync(
                [.. part.Select(variable => variable.Found!.Node)],
                NodeAttribute.Value
            );
            SuspectLossIfLate(round, part);
            var arrival = new Arrival(record.State.Now, Timestamps.Now, record.State.KnownUntil);
            foreach ((Variable variable, DataValue value) in part.Zip(values).Where(read => read.First.IsPolled))
            {
                _ = record.Intake.Take(variable, value, arrival);
                if (record.Outbox.IsFull)
                {
                    await record.Outbox.CommitAsync(cancel);
                }
            }
        }

        if (!record.Outbox.Pending.IsEmpty)
        {
            await record.Outbox.CommitAsync(cancel);
        }

        round.Last = start;
        round.Took = [.. round.Took.TakeLast(Remembered - 1), clock.Elapsed - start.Elapsed];
        round.DueAt += round.Period;
        if (round.DueAt < clock.Elapsed)
        {
            round.DueAt = clock.Elapsed;
        }

        await Task.Yield();
    }

    // The delay counts from the last round's start, because a reply that was held up has old values. A server that is
    // always slow is reported instead.
    private void SuspectLossIfLate(Round round, Variable[] part)
    {
        if (round.Last is var (at, elapsed) && clock.Elapsed - elapsed > round.Period + Grace + (2 * round.Took.Min()))
        {
            const string Cause = "polling was held up";
            Outage outage = record.Gaps.Lose(Cause, at);
            foreach (Variable variable in part)
            {
                record.Gaps.Suspect(variable, at, Cause, outage);
            }

            record.Gaps.KeepIfAllIsLost();
        }
    }

    private sealed class Round(TimeSpan period)
    {
        public TimeSpan Period { get; } = period;

        public Variable[] Variables { get; set; } = [];

        public TimeSpan DueAt { get; set; }

        /// <summary>When it last began: by the server's clock, and by the poller's.</summary>
        public (long At, TimeSpan Elapsed)? Last { get; set; }

        /// <summary>How long the last few took.</summary>
        public TimeSpan[] Took { get; set; } = [];
    }
}
