using System.Diagnostics;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Reads the variables that have no monitored item, each at its period.</summary>
internal sealed class Poller(ServerRecord record, Session session)
{
    private const int InOneCommit = 10_000;

    private static readonly TimeSpan FallbackPeriod = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan Turn = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(2);

    private readonly Stopwatch clock = Stopwatch.StartNew();
    private List<Round> rounds = [];

    // The time spent waiting for the server. A slow server is reported, and makes no gap in each round.
    private TimeSpan reading;

    /// <summary>The periods that the server is too slow for.</summary>
    public IEnumerable<TimeSpan> Overrun => rounds.Where(round => round.Overruns > 2).Select(round => round.Period);

    public static TimeSpan PeriodOf(Variable variable) =>
        variable.Found!.Capture is var capture && capture.Poll is { } poll ? poll
        : capture.Sampling > TimeSpan.Zero ? capture.Sampling
        : FallbackPeriod;

    /// <summary>To be called when the polled variables have changed. A period that stays keeps its rhythm.</summary>
    public void Regroup()
    {
        rounds =
        [
            .. record
                .State.Variables.Where(variable => variable.IsPolled)
                .GroupBy(PeriodOf)
                .Select(group =>
                {
                    Round round = rounds.Find(known => known.Period == group.Key) ?? new Round(group.Key) { DueAt = clock.Elapsed };
                    round.DueAt = group.Except(round.Variables).Any() ? clock.Elapsed : round.DueAt;
                    round.Variables = [.. group];
                    return round;
                }),
        ];
    }

    public async Task RunAsync(CancellationToken cancel)
    {
        while (true)
        {
            Round? next = rounds.MinBy(round => round.DueAt);
            TimeSpan wait = next?.DueAt - clock.Elapsed ?? Turn;
            await (wait > TimeSpan.Zero ? Task.Delay(wait < Turn ? wait + TimeSpan.FromMilliseconds(1) : Turn, cancel) : PollAsync(next!, cancel));
        }
    }

    private async Task PollAsync(Round round, CancellationToken cancel)
    {
        if (round.Last is var (at, idle) && clock.Elapsed - reading - idle > round.Period + Grace)
        {
            const string Cause = "the bridge was held up and did not poll";
            Outage outage = record.Gaps.Lose(Cause, at);
            Array.ForEach(round.Variables, variable => record.Gaps.Doubt(variable, at, Cause, outage));
            record.Gaps.KeepIfAllIsLost();
        }

        TimeSpan start = clock.Elapsed;
        round.Last = (record.State.Now, start - reading);
        foreach (Variable[] part in round.Variables.Where(variable => variable.IsPolled).Chunk(InOneCommit))
        {
            TimeSpan askedAt = clock.Elapsed;
            List<DataValue> values = await session.ReadAsync([.. part.Select(variable => variable.Found!.Node)], NodeAttribute.Value);
            reading += clock.Elapsed - askedAt;
            var arrival = new Arrival(record.State.Now, Timestamps.Now, record.State.KnownUntil);
            foreach ((Variable variable, DataValue value) in part.Zip(values).Where(read => read.First.IsPolled))
            {
                _ = record.Intake.Take(variable, value, arrival);
                await (record.Outbox.IsFull ? record.Outbox.CommitAsync(cancel) : Task.CompletedTask);
            }
        }

        await (record.Outbox.Pending.IsEmpty ? Task.CompletedTask : record.Outbox.CommitAsync(cancel));
        round.Overruns = clock.Elapsed - start > round.Period ? round.Overruns + 1 : 0;
        round.DueAt = round.DueAt + round.Period > clock.Elapsed ? round.DueAt + round.Period : clock.Elapsed;
        await Task.Yield();
    }

    private sealed class Round(TimeSpan period)
    {
        public TimeSpan Period { get; } = period;

        public Variable[] Variables { get; set; } = [];

        public TimeSpan DueAt { get; set; }

        /// <summary>When it last began: by the server's clock, and by one that stands still while the server is waited for.</summary>
        public (long At, TimeSpan Idle)? Last { get; set; }

        public int Overruns { get; set; }
    }
}
