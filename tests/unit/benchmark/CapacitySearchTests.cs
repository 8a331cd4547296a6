using SciTS.Benchmark.Capacity;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Workloads;

namespace SciTS.UnitTests.Benchmark;

public sealed class CapacitySearchTests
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
}
