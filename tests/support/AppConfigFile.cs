using SciTS.Benchmark.Workloads;
using SciTS.Core.Settings;

namespace SciTS.TestSupport;

/// <summary>Writes an App.config of the original SciTS, with the usual keys and some changes.</summary>
internal static class AppConfigFile
{
    private static readonly Dictionary<string, string> Usual = new()
    {
        ["TargetDatabase"] = "PostgresDB",
        ["PostgresConnection"] =
            "Server=db.example;Port=5433;Database=lab;User Id=me;Password=secret;CommandTimeout=300",
        ["ClickhouseHost"] = "db.example",
        ["ClickhousePort"] = "9000",
        ["GlancesUrl"] = "http://db.example:61208",
        ["StartTime"] = "2022-03-01T00:00:00.00",
        ["DaySpan"] = "2",
        ["TestRetries"] = "3",
        ["BatchSizeOptions"] = "2000",
        ["ClientNumberOptions"] = "2",
        ["SensorNumber"] = "30",
        ["QueryType"] = "RangeQueryRawData",
        ["DurationMinutes"] = "600",
        ["AggregationIntervalHour"] = "5",
        ["SensorsFilter"] = "1, 2,3",
        ["SensorID"] = "7",
        ["MinValue"] = "100000",
        ["MaxValue"] = "20000000",
        ["FirstSensorID"] = "10",
        ["SecondSensorID"] = "20",
    };

    /// <summary>An App.config of the later SciTS.</summary>
    public static string Later(params (string, string)[] changes) =>
        With([
            ("IngestionType", "regular"),
            ("RegularTsScaleMilliseconds", "60000"),
            ("DataDimensionsNrOptions", "4, 1"),
            ("MultiDimensionStorageType", "column"),
            ("MixedWLPercentageOptions", "33, 300"),
            ("BatchSizeOptions", " 100 , 300 "),
            ("QueryType", "All"),
            ("MinValue", "0.001"),
            ("MaxValue", "0.999"),
            .. changes,
        ]);

    public static WorkloadOptions OptionsFor(string action)
    {
        (WorkloadAction? common, LaterAction? later) = LaterAction.Read(new Setting("", 0, "ACTION", action));
        return new WorkloadOptions { Action = common, Later = later };
    }

    public static string With(params (string Key, string Value)[] changes)
    {
        Dictionary<string, string> keys = new(Usual);
        foreach ((string Key, string Value) change in changes)
        {
            keys[change.Key] = change.Value;
        }

        return $"""
            <?xml version="1.0" encoding="utf-8" ?>
            <configuration>
              <appSettings>
                <!-- a comment -->
            {string.Join('\n', keys.Select(key => $"    <add key=\"{key.Key}\" value=\"{key.Value}\" />"))}
              </appSettings>
            </configuration>
            """;
    }
}
