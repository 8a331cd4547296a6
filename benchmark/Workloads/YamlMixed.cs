using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>Reads a workload's <c>mixed</c> section. docs/reference/workloads.md#mixed-loads lists the keys.</summary>
internal static class YamlMixed
{
    private const double MaxPerSecond = 100_000;

    /// <returns>A load for each number of sensors.</returns>
    public static IEnumerable<MixedLoad> Read(Setting setting, Dataset common, DataShape? shape)
    {
        Section section = setting.Section(
            "sensors",
            "rate",
            "duration",
            "history",
            "baseline",
            "writers",
            "batches_per_second",
            "readers",
            "queries_per_second",
            "recent",
            "queries",
            "limits"
        );
        shape = WithRate(shape ?? new DataShape(), section["rate"]);

        int? Clients(string key) => (int?)section[key]?.WholeNumber(1, WorkloadLimits.Clients);
        double? PerSecond(string key) =>
            section[key] is { } given ? YamlData.Between(given, 0.001, MaxPerSecond) : null;

        var usual = new MixedLoad(common.Seed, common.Sensors, common.Start, shape, setting);
        Section? limits = section["limits"]?.Section("write", "query", "freshness");
        double? Limit(string key) => limits?[key]?.Duration().TotalMilliseconds;
        MixedLoad load = usual with
        {
            Duration = section["duration"]?.Duration() ?? usual.Duration,
            History = section["history"]?.Duration() ?? usual.History,
            Baseline = section["baseline"] is { } baseline ? YamlData.UpToADay(baseline) : usual.Baseline,
            Writers = Clients("writers") ?? usual.Writers,
            Readers = Clients("readers") ?? usual.Readers,
            BatchesPerSecond = PerSecond("batches_per_second") ?? usual.BatchesPerSecond,
            QueriesPerSecond = PerSecond("queries_per_second") ?? usual.QueriesPerSecond,
            RecentShare = section["recent"]?.Percentage() ?? usual.RecentShare,
            Queries = ReadQueries(section["queries"]),
            Limits = new MixedLimits(
                Limit("write") ?? usual.Limits.WriteMs,
                Limit("query") ?? usual.Limits.QueryMs,
                Limit("freshness") ?? usual.Limits.FreshnessMs
            ),
        };
        if (
            load.Queries.Count == 0
            && (section["readers"] ?? section["queries_per_second"] ?? section["recent"]) is { } idle
        )
        {
            throw idle.Error("has no queries to go with it.", "Add 'queries' to 'mixed', or remove it.");
        }

        if (section["sensors"] is { } sensors)
        {
            return WorkloadLimits.Sweep(sensors, WorkloadLimits.Sensors).Select(count => load with { Sensors = count });
        }

        return [load];
    }

    private static DataShape WithRate(DataShape shape, Setting? rate)
    {
        if (shape.Rates.Count == 0)
        {
            long period = rate is null ? TimeSpan.MicrosecondsPerSecond : YamlData.Period(rate);
            return shape with { Rates = [new RateGroup(period, 1)] };
        }

        if (rate is not null)
        {
            throw rate.Error("contradicts 'data.rates'.", "Remove one of the two.");
        }

        return shape;
    }

    private static List<WorkloadQuery> ReadQueries(Setting? setting)
    {
        if (setting is null)
        {
            return [];
        }

        return YamlQueries.Read(setting.Section("q1", "q2", "q3", "q4", "q5"), "weight");
    }
}
