using SciTS.Benchmark.Capacity;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Workloads;

namespace SciTS.IntegrationTests.Benchmark;

[Collection(nameof(RealServers))]
public sealed class CapacityTests(RealServers servers)
{
    [Theory]
    [InlineData(37.0, 37.0)]
    [InlineData(0.03, 0.03)]
    [InlineData(37.0, 25.0)]
    public async Task The_search_brackets_the_capacity_and_a_longer_run_has_the_last_word(
        double briefly,
        double lasting
    )
    {
        List<double> confirmed = [];
        var search = new CapacitySearch(
            (factor, confirming) =>
            {
                confirmed.AddRange(confirming ? [factor] : []);
                return Task.FromResult(
                    factor <= (confirming ? lasting : briefly) ? TrialOutcome.Sustained : TrialOutcome.NotSustained
                );
            },
            precision: 0.1,
            upTo: double.MaxValue
        );
        double found = (await search.RunAsync())!.Value;
        Assert.Equal(found, confirmed[^1]);
        Assert.InRange(lasting, found, search.Ceiling!.Value);
        Assert.InRange(search.Ceiling.Value / found, 1, briefly == lasting ? 1.1 : 1.5);
    }

    [Fact]
    public async Task The_search_ends_at_its_bounds_and_after_a_wrong_answer()
    {
        static Task<double?> SearchAsync(Func<double, TrialOutcome> outcome) =>
            new CapacitySearch((factor, _) => Task.FromResult(outcome(factor)), 0.1, upTo: 5).RunAsync();

        Assert.Equal(5, await SearchAsync(_ => TrialOutcome.Sustained));
        Assert.Null(await SearchAsync(_ => TrialOutcome.NotSustained));
        Assert.Null(await SearchAsync(factor => factor < 3 ? TrialOutcome.Sustained : TrialOutcome.Fatal));
    }

    [Fact]
    public async Task One_hiccup_is_not_taken_for_the_capacity()
    {
        List<double> refused = [];
        var search = new CapacitySearch(
            (factor, _) =>
            {
                bool sustained = factor <= 37 && (factor != 2 || refused.Contains(2));
                refused.AddRange(sustained ? [] : [factor]);
                return Task.FromResult(sustained ? TrialOutcome.Sustained : TrialOutcome.NotSustained);
            },
            precision: 0.1,
            upTo: double.MaxValue
        );
        Assert.InRange((await search.RunAsync())!.Value, 37 / 1.1, 37);
        Assert.Equal(2, refused.Count(factor => factor == search.Ceiling));
    }

    [Fact]
    public void Varying_the_rate_keeps_the_sensors_and_ends_at_a_kilohertz()
    {
        MixedLoad load = WorkloadFiles.Open("capacity", new WorkloadOptions()).Mixed[0];
        var request = new CapacityRequest { Varied = Varied.Rate };
        Assert.Equal((10_000, 40_000), (request.Scaled(load, 4)!.Sensors, request.Scaled(load, 4)!.RowsPerSecond));
        Assert.Null(request.Scaled(load, 101));
    }

    [Fact]
    public async Task A_real_search_gives_a_sentence_with_its_uncertainty_and_disk()
    {
        // This server refuses a batch of the run that has more than 50 rows.
        using var bench = new Bench();
        bench.Intercept = (target, _) =>
            new TamperedTarget(target)
            {
                OnBatch = batch =>
                {
                    if (batch.Count is > 50 and < 100)
                    {
                        throw new IOException("too much");
                    }

                    return batch;
                },
            };
        RunResults results = await bench.RunAsync(
            bench.Request(
                "mixed: { sensors: 20, rate: 10Hz, history: 1s, baseline: 0, writers: 1, duration: 200ms }",
                await servers.ArgumentAsync("postgresql")
            ) with
            {
                Capacity = new CapacityRequest
                {
                    Precision = 1,
                    Confirm = TimeSpan.FromMilliseconds(400),
                    Latency = TimeSpan.FromSeconds(20),
                    Freshness = TimeSpan.FromSeconds(30),
                },
            }
        );

        CapacityResult capacity = Assert.Single(results.Capacities);
        Measurement confirmation = results.Measurements[^1];
        Assert.Equal(
            [200, 400, 800, 800, 400],
            results.Measurements.Select(trial => trial.Mixed!.OfferedRowsPerSecond)
        );
        Assert.Equal(
            (confirmation.Id, 40, 800, CapacityBound.Database, true),
            (capacity.Measurement, capacity.Sensors, capacity.NotSustainedRowsPerSecond, capacity.Bound, results.Passed)
        );
        Assert.Equal(
            confirmation.DiskBytesPerSample!.Value * 400 * 31_557_600,
            capacity.DiskBytesPerYear!.Value,
            tolerance: 1
        );
        Assert.Matches(
            "^postgresql .* sustained 40 sensors at 400 rows/s .* within 20,000 ms .* a year .* at most 100% "
                + "higher.*too much",
            capacity.Sentence
        );
        Assert.Contains("Write latency at p99 (ms) by Thousand rows/s", bench.Read("report.html"));
        Assert.Matches("^./scits bench capacity .* --vary sensors --max-latency 20s", results.Command);
    }
}
