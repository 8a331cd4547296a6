using CsCheck;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Core.Charts;

namespace SciTS.UnitTests.Benchmark;

public class StatisticsTests
{
    [Fact]
    public void Latencies_match_a_computation_on_the_sorted_values() =>
        Assert.All(Gen.Long[100, 100_000_000].Array[2, 300].Cases(200), ticks =>
        {
            var latencies = new Latencies();
            foreach (long one in ticks)
            {
                latencies.Add(TimeSpan.FromTicks(one));
            }

            LatencySummary summary = latencies.Summarise()!;
            double[] ms = [.. ticks.Select(one => one / 1e4).Order()];

            Assert.Equal((ms.Length, ms[0], ms[^1]), (summary.Count, summary.Min, summary.Max));
            Assert.Equal(ms.Average(), summary.Mean, tolerance: 1e-6);
            Assert.Equal(
                Math.Sqrt(ms.Sum(one => Math.Pow(one - summary.Mean, 2)) / (ms.Length - 1)),
                summary.Stddev!.Value,
                tolerance: 1e-6
            );
            double median = (ms[(ms.Length - 1) / 2] + ms[ms.Length / 2]) / 2;
            Assert.Equal(median, summary.Median, tolerance: median / 1000);
            foreach (
                (int percent, double given) in new[]
                {
                    (25, summary.P25),
                    (75, summary.P75),
                    (95, summary.P95),
                    (99, summary.P99),
                }
            )
            {
                Assert.Equal(ms[(int)Math.Ceiling(percent * ms.Length / 100m) - 1], given, tolerance: given / 1000);
            }
        });

    [Fact]
    public void The_rolling_rate_follows_a_slowdown_in_few_points()
    {
        var rate = new RollingRate(wanted: null);
        for (int batch = 1; batch <= 100_000; batch++)
        {
            rate.Add(TimeSpan.FromMilliseconds((10 * batch) + (30 * Math.Max(0, batch - 50_000))), 1000);
        }

        List<RatePoint> points = rate.Points();
        Assert.InRange(points.Count, 15, 40);
        Assert.Equal(
            (100_000, 25_000, 100_000_000),
            (Math.Round(points[0].RowsPerSecond), Math.Round(points[^1].RowsPerSecond), points[^1].Rows)
        );
    }

    [Fact]
    public void A_mean_weighs_each_sample_by_its_time() =>
        Assert.Equal(
            new ResourceSample
            {
                Seconds = 4,
                CpuPercent = 75,
                SwapUsedBytes = 8,
            },
            ResourceSample.Mean(
                [
                    new() { Seconds = 3, CpuPercent = 100 },
                    new()
                    {
                        Seconds = 4,
                        CpuPercent = 0,
                        SwapUsedBytes = 8,
                    },
                ],
                from: 0
            )
        );

    [Theory]
    [InlineData(0.012345, "0.0123")]
    [InlineData(9.9996, "10.0")]
    [InlineData(1234567.8, "1,234,568")]
    public void A_figure_has_three_digits(double value, string text) => Assert.Equal(text, HumanFormat.Number(value));

    [Theory]
    [InlineData(90, 20, 5, "The client was saturated")]
    [InlineData(10, 20, 0.2, "Some loads of influxdb took under a second")]
    [InlineData(10, 5, 5, "Each query ran only")]
    [InlineData(10, 20, 5, null)]
    public void A_doubt_is_raised_only_with_its_cause(double busy, int runs, double seconds, string? expected)
    {
        var plan = new RunPlan(new RunRequest("smoke") { Targets = ["influxdb=http://db.example:8086"] });
        RunResults results = NoResults();
        results.Measurements.Add(
            new Measurement("influxdb", "scaling")
            {
                Status = MeasurementStatus.Verified,
                Seconds = seconds,
                Operations = 100,
                ClientBusyPercent = busy,
            }
        );
        results.Measurements.Add(
            new Measurement("influxdb", "q1")
            {
                Status = MeasurementStatus.Verified,
                Operations = runs,
                Query = new QuestionParameters("", [1], 1),
            }
        );

        List<Warning> doubts = [.. RunWarnings.About(results, plan)];
        Assert.Equal(expected is null ? 0 : 1, doubts.Count);
        Assert.All(doubts, doubt => Assert.StartsWith(expected, doubt.Problem));
    }

    [Theory]
    [InlineData(40, true)]
    [InlineData(160, false)]
    public void Other_programs_that_take_the_machine_are_named(double databasePercent, bool expected)
    {
        RunResults results = NoResults();
        results.Measurements.Add(
            new Measurement("influxdb", "scaling")
            {
                Status = MeasurementStatus.Verified,
                Seconds = 5,
                ClientBusyPercent = 10,
                Resources = new() { CpuPercent = 100, DatabaseCpuPercent = databasePercent },
            }
        );
        IEnumerable<Warning> doubts = RunWarnings.About(results, new RunPlan(new RunRequest("smoke")));
        Assert.Equal(
            expected,
            doubts.Any(doubt => doubt.Problem.StartsWith("Other programs", StringComparison.Ordinal))
        );
    }

    private static RunResults NoResults() =>
        new()
        {
            ScitsVersion = "",
            Name = "",
            Started = "",
            Command = "",
            Seed = 1,
            Tolerance = 0,
            Machine = new Machine("", 2, 1, ""),
        };
}
