using System.Diagnostics;
using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Benchmark;

public sealed class MixedLoadTests : IDisposable
{
    private readonly Bench bench = new();

    public void Dispose() => bench.Dispose();

    [Theory]
    [InlineData("30s", 0)]
    [InlineData("300ms", 1)]
    public async Task A_client_that_falls_behind_says_so_and_blames_no_database(string timeout, int abandoned)
    {
        // Encoding a batch takes twice the time that there is for it.
        bench.Intercept = (target, _) =>
            new TamperedTarget(target)
            {
                OnBatch = batch =>
                {
                    Thread.Sleep(100);
                    return batch;
                },
            };
        RunResults results = await bench.RunAsync(
            $"timeout: {timeout}\n"
                + "mixed: { sensors: 20, rate: 10Hz, history: 10s, baseline: 0, writers: 1, batches_per_second: 20, "
                + "duration: 600ms, limits: { write: 200ms } }",
            "null"
        );

        MixedFigures mixed = results.Measurements[0].Mixed!;
        Assert.Equal((MixedOutcome.ClientBehind, abandoned), (mixed.Outcome, Math.Sign(mixed.Writes!.Abandoned)));
        Assert.Equal((mixed.Writes.Abandoned, abandoned == 0), (results.Measurements[0].Failed, results.Passed));
        Assert.Contains(results.Warnings, warning =>
            warning.Problem.StartsWith("The client itself fell behind", StringComparison.Ordinal)
        );
    }

    [Fact]
    public void A_minute_in_which_nothing_shows_reaches_the_freshness_of_an_hour()
    {
        // At five batches a second, a probe follows every second batch.
        var watch = new FreshnessProbe(
            new Stopwatch(),
            new RunPlan(bench.Request("mixed: { duration: 1h, batches_per_second: 5 }")).Mixed[0],
            TimeSpan.Zero
        );
        for (int probe = 0; probe < 9000 - 150; probe++)
        {
            watch.Record(TimeSpan.Zero, TimeSpan.FromMilliseconds(10));
        }

        watch.Record(TimeSpan.FromMinutes(30), TimeSpan.FromMinutes(31));
        LatencySummary ages = watch.Ages.Summarise()!;
        Assert.Equal((9000, 60_000), (ages.Count, ages.Max));
        Assert.Equal(24_000, ages.P99, tolerance: 30);
    }

    [Fact]
    public async Task What_waited_still_counts_when_a_driver_is_stopped_by_the_other()
    {
        var clock = Stopwatch.StartNew();
        using var lane = new OpenLoopDriver(
            clock,
            20,
            number => TimeSpan.FromHours(number / 10),
            TimeSpan.FromHours(1),
            TimeSpan.FromHours(2)
        );
        await lane.RunAsync(
            1,
            (_, _, _) =>
            {
                lane.Stop();
                return new(new ServiceTime(clock.Elapsed, clock.Elapsed, Passed: true));
            },
            default
        );

        OperationFigures queries = lane.Figures();
        Assert.Equal((9, 10, false), (queries.Abandoned, queries.LatencyMs!.Count, queries.GaveUp));
        Assert.Empty(FailureCause.Assess(new MixedFigures("", 1, new(1e6, 1e6, 1e6)) { Queries = queries }).Broken);
    }

    [Fact]
    public void The_cost_of_writing_is_by_query_and_a_backlog_at_the_end_is_named()
    {
        static LatencySummary Median(long count, double ms) => new(count, ms, ms, ms, ms, ms, ms, ms, ms, 0);
        var mixed = new MixedFigures("", 1, new(1, 1, 1))
        {
            ByQuery =
            [
                new("q1", "old", Median(9, 1), Median(10, 8)),
                new("q4", "old", Median(1, 100), Median(20, 100)),
                new("q5", "old", null, Median(1, 1)),
            ],
            Timeline = [new(Seconds: 60, null, null, null, null, null, WriteBacklog: 5, null)],
        };
        Assert.Equal(2, MixedReport.SlowdownOf(mixed)!.Value, precision: 9);

        var load = new Measurement("postgresql", "mixed")
        {
            Mixed = mixed,
            Clients = 4,
            Seconds = 70,
        };
        Assert.Contains("10.0 s behind", MixedReport.LagOf(load));
        Assert.Equal(
            ("", ""),
            (MixedReport.LagOf(load with { Seconds = 61 }), MixedReport.LagOf(load with { Clients = 5 }))
        );
    }

    [Fact]
    public void Only_rows_before_the_first_unacknowledged_batch_are_settled()
    {
        static Receipt At(int seconds) => new(0, 0, TimeSpan.FromSeconds(seconds));
        var ledger = new WriteLedger(loaded: 100, freshness: TimeSpan.FromSeconds(2));
        ledger.Sending(130);
        ledger.Acknowledge(110, 130, At(1));
        Assert.Equal(((100, 100), 130), (ledger.At(TimeSpan.FromSeconds(1)), ledger.Sent));
        ledger.Acknowledge(100, 110, At(2));
        Assert.Equal(
            ((100, 130), (130, 130)),
            (ledger.At(TimeSpan.FromSeconds(4)), ledger.At(TimeSpan.FromSeconds(5)))
        );
    }

    [Fact]
    public void Katrin_has_its_sensors_and_rates_and_queries_follow_their_weights()
    {
        Workload katrin = WorkloadFiles.Open("katrin", new WorkloadOptions());
        Assert.Equal(
            [(10_000, 10_000), (100_000, 100_000)],
            katrin.Mixed.Select(load => (load.Sensors, load.RowsPerSecond))
        );

        var schedule = new MixedSchedule(katrin, katrin.Mixed[0]);
        TimeSpan present = TimeSpan.FromMinutes(6);
        var drawn = Enumerable.Range(0, 5000).Select(number => schedule.Draw(number, present)).ToList();
        Assert.InRange(drawn.Count(one => one.Question.Kind == QuestionKind.Raw), 1900, 2100);
        Assert.InRange(drawn.Count(one => one.Recent), 3900, 4100);
        Assert.All(drawn, one =>
            Assert.True(
                one.Recent
                    ? one.Question.To == schedule.Data.Start + present.Nanoseconds()
                    : one.Question.To <= schedule.History.End
            )
        );
    }
}
