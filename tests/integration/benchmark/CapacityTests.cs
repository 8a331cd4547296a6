using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Results;

namespace SciTS.IntegrationTests.Benchmark;

[Collection(nameof(RealServers))]
public sealed class CapacityTests(RealServers servers)
{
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
