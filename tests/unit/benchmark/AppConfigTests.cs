using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Benchmark;

public class AppConfigTests
{
    [Theory]
    [InlineData("1", "1000, 5000", LoadKind.Batching, new long[] { 6000, 30_000 })]
    [InlineData("1,4", "1000", LoadKind.Concurrency, new long[] { 6000, 24_000 })]
    [InlineData("48", "1000", LoadKind.Scaling, new long[] { 288_000 })]
    internal void Write_has_the_rows_of_version_1(string clients, string sizes, LoadKind kind, long[] rows)
    {
        Workload workload = Parse(AppConfigFile.With(("ClientNumberOptions", clients), ("BatchSizeOptions", sizes)));
        Assert.Equal(rows, workload.Loads.Select(load => load.Data.Rows));
        Assert.All(workload.Loads, load =>
            Assert.Equal(
                (kind, 30, Samples.At("2022-03-01"), TimeSpan.FromDays(2)),
                (load.Kind, load.Data.Sensors, load.Data.Start, load.Data.Span)
            )
        );
        Assert.Empty(workload.Queries);
    }

    [Theory]
    [InlineData("rangequeryrawdata", QuestionKind.Raw, new ulong[] { 1, 2, 3 })]
    [InlineData("OutOfRangeQuery", QuestionKind.OutOfRange, new ulong[] { 7 })]
    [InlineData("STDDevQuery", QuestionKind.Aggregate, new ulong[] { 20 })]
    [InlineData("Q4-RangeQueryAggData", QuestionKind.Downsample, new ulong[] { 1, 2, 3 })]
    [InlineData("DifferenceAggQuery", QuestionKind.Compare, new ulong[] { 20, 10 })]
    public void Read_has_the_sensors_windows_and_bounds_of_version_1(string type, QuestionKind kind, ulong[] sensors)
    {
        Workload workload = Parse(AppConfigFile.With(("QueryType", type)), WorkloadAction.Read);
        SciTS.Benchmark.Workloads.WorkloadQuery query = Assert.Single(workload.Queries);
        Assert.Equal((kind, TimeSpan.FromHours(10), 3), (query.Kind, query.Window, workload.Runs));
        Assert.Equal(sensors, query.Sensors);
        Assert.Equal(kind == QuestionKind.OutOfRange ? (100_000.0, 20_000_000.0) : null, query.Bounds);
        Assert.True(!query.HasBuckets || query.Every == TimeSpan.FromHours(5));
        Assert.Equal((Samples.At("2022-03-01"), Samples.At("2022-03-03")), workload.QueryRange);
    }

    [Fact]
    public void Addresses_are_used_only_on_request_and_unused_keys_are_named()
    {
        Workload plain = Parse(AppConfigFile.With());
        Assert.Equal(("postgresql", null, null), (plain.Target, plain.TargetAddress, plain.GlancesAddress));
        Assert.Contains(
            "not used: PostgresConnection, ClickhouseHost, ClickhousePort, GlancesUrl, QueryType, "
                + "DurationMinutes, AggregationIntervalHour, SensorsFilter, SensorID, MinValue, MaxValue, "
                + "FirstSensorID, SecondSensorID.",
            plain.Notes[^1]
        );

        Workload asked = Parse(AppConfigFile.With(), useAddresses: true);
        Assert.Equal(
            "postgresql://me:secret@db.example:5433/lab?sslmode=prefer",
            asked.TargetAddress!.ToUrlWithPassword()
        );
        Assert.Equal("http://db.example:61208", asked.GlancesAddress!.ToString());
        Assert.DoesNotContain("PostgresConnection", asked.Notes[^1]);
        Assert.Equal(
            "http://db.example:8123",
            Parse(AppConfigFile.With(("TargetDatabase", "ClickhouseDB")), useAddresses: true).TargetAddress!.ToString()
        );
    }

    [Theory]
    [InlineData("SensorNumbr", "5", "App.config:25: 'SensorNumbr' is not a known key.\nDid you mean 'SensorNumber'?")]
    [InlineData("DaySpan", "two", "App.config:11: 'DaySpan' cannot be 'two'")]
    [InlineData("SensorNumber", "", "'SensorNumber' has no value")]
    [InlineData("StartTime", "01/02/2022", "year first")]
    [InlineData("TargetDatabase", "MySQLDB", "cannot be 'MySQLDB': that target is not supported")]
    [InlineData("PostgresConnection", "Password=se&cret", "App.config:6: this is not valid XML")]
    public void A_bad_value_is_named_with_its_line(string key, string value, string expected)
    {
        string message = Assert.Throws<InputException>(() => Parse(AppConfigFile.With((key, value)))).Message;
        Assert.Contains(expected, message);
        Assert.DoesNotContain("cret", message);
    }

    private static Workload Parse(string text, WorkloadAction? action = null, bool useAddresses = false) =>
        WorkloadFiles.Parse(text, "App.config", new WorkloadOptions { Action = action, UseAddresses = useAddresses });
}
