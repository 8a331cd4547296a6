using System.Diagnostics;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Running;

/// <summary>
/// Asks one query in each of its windows, and holds every answer against the oracle's once the clock has stopped.
/// </summary>
internal sealed class QueryRun(
    RunContext run,
    TargetSession session,
    QueryPlan plan,
    string database,
    Measurement measurement
)
{
    private readonly Workload workload = run.Plan.Workload;
    private readonly Latencies latencies = new();
    private readonly Moments answerRows = new();
    private bool cold = run.Plan.Request.Cold && session.Server is not null;

    public static QuestionParameters Parameters(QueryPlan plan) =>
        new(plan.Query.Describe(), plan.Query.Sensors, plan.Query.Window.TotalSeconds)
        {
            EverySeconds = plan.Query.HasBuckets ? plan.Query.Every.TotalSeconds : null,
            Function =
                plan.Query.Kind >= QuestionKind.Aggregate ? plan.Query.Function.ToString().ToLowerInvariant() : null,
            Min = plan.Query.Kind == QuestionKind.OutOfRange ? plan.Bounds.Min : null,
            Max = plan.Query.Kind == QuestionKind.OutOfRange ? plan.Bounds.Max : null,
        };

    public async Task RunAsync(ResourceMonitor? monitor, CancellationToken cancel)
    {
        await using var asker = new Asker(session, database);
        try
        {
            await run.Display.ShowProgressAsync(
                $"{measurement.Target} {measurement.Label}",
                workload.Warmup + workload.Runs,
                async report =>
                {
                    async Task AskEachAsync(int first, int end)
                    {
                        for (int number = first; number < end && !asker.GivenUp && session.Lost is null; number++)
                        {
                            await AskAsync(asker, number, cancel);
                            report(workload.Warmup + number + 1);
                        }
                    }

                    await AskEachAsync(-workload.Warmup, 0);
                    await run.WatchAsync(monitor, measurement, () => AskEachAsync(0, workload.Runs), cancel);
                }
            );
        }
        finally
        {
            measurement.LatencyMs = latencies.Summarise();
            measurement.Query = Parameters(plan) with
            {
                Cold = cold,
                MeanAnswerRows = answerRows.Count > 0 ? answerRows.Mean : null,
            };
        }
    }

    private async Task AskAsync(Asker asker, int number, CancellationToken cancel)
    {
        (Question question, List<AnswerRow> right, bool telling) = plan.Draw(number);
        if (!telling)
        {
            WarnOfIdleWindow(empty: right.Count == 0);
        }

        if (number >= 0 && run.Plan.Request.Cold && session.Server is { } server)
        {
            await asker.DisposeAsync();
            await RestartColdAsync(server, cancel);
        }

        await asker.ConnectAsync(cancel);
        long started = Timestamps.Now;
        long before = Stopwatch.GetTimestamp();
        (List<AnswerRow>? given, string? problem) = await asker.AskAsync(question, cancel);
        TimeSpan latency = Stopwatch.GetElapsedTime(before);
        problem ??= AnswerCheck.Difference(question, right, given!, RightAnswers.ScaleOf(question, plan.Data));
        run.Folder.Add(
            measurement,
            new Operation(
                0,
                number,
                started,
                latency,
                given?.Count ?? 0,
                given is null ? "failed"
                    : problem is null ? "verified"
                    : "wrong",
                question,
                problem
            )
        );
        if (number >= 0)
        {
            measurement.Operations++;
        }

        if (given is null)
        {
            measurement.AddFailure(problem!);
            await session.AnswersAsync(cancel);
        }
        else if (problem is not null)
        {
            measurement.AddWrong(problem);
        }
        else if (number >= 0)
        {
            latencies.Add(latency);
            answerRows.Add(given.Count);
        }
    }

    private async Task RestartColdAsync(IManagedServer server, CancellationToken cancel)
    {
        await server.StopAsync();
        if (PageCache.Evict(server.Folder) is { } obstacle)
        {
            cold = false;
            run.Warn(
                $"The queries of {measurement.Target} met a restarted server, but not a cold cache: {obstacle}",
                "Put --data-dir on a real disk, not on tmpfs."
            );
        }

        await server.StartAsync(cancel);
    }

    private void WarnOfIdleWindow(bool empty)
    {
        string name = plan.Query.Name.ToUpperInvariant();
        if (plan.Query.Kind == QuestionKind.OutOfRange)
        {
            run.Warn(
                $"{name}'s bounds select {(empty ? "no" : "every")} bucket of some windows, "
                    + "so those answers do not show that a database applies them.",
                (
                    plan.Data.Shape is null
                        ? "Values are uniform from 0 to 2,147,483,647. Choose bounds near those ends"
                        : "Choose bounds near the ends of that sensor's values"
                ) + ", or leave them out of a YAML workload; use a window of several buckets."
            );
        }
        else
        {
            run.Warn(
                $"{name} has empty answers, which say little about a database. If all are empty, it is not ranked.",
                "Use a longer window, or load more rows for each sensor."
            );
        }
    }
}
