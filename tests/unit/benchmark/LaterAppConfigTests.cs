using SciTS.Benchmark.Workloads;
using SciTS.Core;

namespace SciTS.UnitTests.Benchmark;

public class LaterAppConfigTests
{
    [Fact]
    public void Write_sweeps_clients_values_and_sizes_with_a_batch_for_each_retry() =>
        Assert.Equal(
            [(2, 1, 600), (2, 1, 1800), (2, 4, 600), (2, 4, 1800)],
            Parse("write").Loads.Select(load => (load.Clients, load.Data.Values, load.Data.Rows))
        );

    [Theory]
    [InlineData("populate", 24)]
    [InlineData("populate+2", 72)]
    [InlineData("populateShort+1.5", 1.5)]
    public void Populate_fills_its_time_at_the_files_step(string action, double hours)
    {
        Workload workload = Parse(action);
        Load load = Assert.Single(workload.Loads);
        Assert.Equal(
            (true, 30 * 60 * hours, hours, 4),
            (workload.Keep, load.Data.Rows, load.Data.Span.TotalHours, load.Data.Values)
        );
    }

    [Fact]
    public void Its_query_words_and_ids_are_understood_and_unused_keys_are_named()
    {
        Workload all = Parse("read", ("SensorsFilter", "All"), ("RedisHost", "cache"));
        Assert.Equal(
            ["q1", "q1 4 values", "q4", "q2", "q5", "q3"],
            all.Queries.Select(query => $"{query.Name} {query.Variant}".Trim())
        );
        Assert.Equal(
            (0UL, 29UL, 6UL),
            (all.Queries[0].Sensors[0], all.Queries[0].Sensors[^1], all.Queries[3].Sensors[0])
        );
        Assert.Contains("RedisHost", all.Notes[^1]);

        Assert.Equal(
            ["q4", "q5", "q3"],
            Parse("mixed-AggQueries", ("QueryType", "Q1")).Mixed[0].Queries.Select(query => query.Name)
        );
        Assert.Equal(6, Parse("mixed-AggQueries").Mixed[1].Queries.Count);
        Assert.Equal(3, Parse("read", ("QueryType", "Agg")).Queries.Count);
        Assert.Equal(
            [(4, 99), (4, 900)],
            Parse("mixed-LimitedQueries").Mixed[1].Queries.Select(query => (query.Values, query.Limit!.Value))
        );
        Assert.Equal(150, Assert.Single(Parse("mixed-50%LimitedQueries").Mixed[0].Queries).Limit);
    }

    [Theory]
    [InlineData("MultiDimensionStorageType", "array", "'array', which is not supported")]
    [InlineData("TargetDatabase", "DatalayertsDB", "that target is not supported")]
    [InlineData("IngestionType", "regulr", "Did you mean 'regular'?")]
    [InlineData("SensorsFilter", "0,1", "ids start at 1")]
    public void What_is_not_supported_is_named(string key, string value, string expected) =>
        Assert.Contains(expected, Assert.Throws<InputException>(() => Parse("read", (key, value))).Message);

    private static Workload Parse(string action, params (string, string)[] changes) =>
        WorkloadFiles.Parse(AppConfigFile.Later(changes), "App.config", AppConfigFile.OptionsFor(action));
}
