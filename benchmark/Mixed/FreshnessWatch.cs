using System.Diagnostics;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Mixed;

/// <summary>
/// Takes a batch that was just acknowledged, looks for its last row until that shows, and then takes another.
/// </summary>
/// <param name="patience">After this long a row is no longer looked for, if it has also broken the limit.</param>
internal sealed class FreshnessWatch(Stopwatch clock, MixedSchedule schedule, TimeSpan patience)
{
    private static readonly TimeSpan BetweenLooks = TimeSpan.FromMilliseconds(10);
    private static readonly TimeSpan BetweenProbes = TimeSpan.FromMilliseconds(250);

    public Latencies Ages { get; } = new();

    public Timeline AgesMs { get; } = new(schedule.Load.Duration);

    public long Misses { get; private set; }

    public static Question ProbeFor(ulong sensor, long time) =>
        new(QuestionKind.Raw, [sensor], time, time + Timestamps.NanosecondsPerMillisecond);

    /// <param name="onProblem">Takes the cause, and whether it is a wrong answer rather than a failure.</param>
    public async Task RunAsync(
        Asker watcher,
        WriteLedger ledger,
        Action<string, bool> onProblem,
        CancellationToken cancel
    )
    {
        double longestMs = Math.Max(patience.TotalMilliseconds, schedule.Load.Limits.FreshnessMs);
        while (!watcher.GivenUp && await ledger.NextAsync() is { } row)
        {
            Question question = ProbeFor(row.Sensor, row.Time);
            (List<AnswerRow>? Answer, string? Problem) look;
            while (
                (look = await watcher.AskAsync(question, cancel)).Answer is []
                && (clock.Elapsed - row.Acknowledged).TotalMilliseconds <= longestMs
            )
            {
                Misses++;
                await Task.Delay(BetweenLooks, cancel);
            }

            TimeSpan seen = clock.Elapsed;
            string? difference = look.Answer is [_, ..] given
                ? AnswerCheck.Difference(question, RightAnswers.To(question, schedule.Data), given)
                : null;
            if ((look.Problem ?? difference) is { } problem)
            {
                onProblem(problem, difference is not null);
            }
            else
            {
                Record(row.Acknowledged, seen);
            }

            await Task.Delay(BetweenProbes, cancel);
        }
    }

    /// <summary>
    /// A long probe also counts for those that it kept from being sent. As one sample among thousands, a minute in
    /// which nothing showed would not reach the 99th percentile.
    /// </summary>
    public void Record(TimeSpan acknowledged, TimeSpan seen)
    {
        double batches = schedule.Load.BatchesPerSecond;
        var usualStep = TimeSpan.FromSeconds(Math.Ceiling(BetweenProbes.TotalSeconds * batches) / batches);
        do
        {
            Ages.Add(seen - acknowledged);
            AgesMs.Add(acknowledged, (seen - acknowledged).TotalMilliseconds);
            acknowledged += usualStep;
        } while (acknowledged + usualStep <= seen && acknowledged <= schedule.Load.Duration);
    }
}
