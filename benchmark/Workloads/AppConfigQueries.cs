using SciTS.Core.Questions;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>Reads the queries of an App.config. Both versions of the published SciTS use these keys.</summary>
internal static class AppConfigQueries
{
    private const int MaxDays = WorkloadLimits.AppConfigDays;

    private static readonly Dictionary<string, QuestionKind> QueryTypes = new()
    {
        ["RangeQueryRawData"] = QuestionKind.Raw,
        ["OutOfRangeQuery"] = QuestionKind.OutOfRange,
        ["STDDevQuery"] = QuestionKind.Aggregate,
        ["RangeQueryAggData"] = QuestionKind.Downsample,
        ["DifferenceAggQuery"] = QuestionKind.Compare,
    };

    // The comments in the published files also spell the names as Q1 or Q1-RangeQueryRawData.
    public static QuestionKind KindOf(Setting type)
    {
        foreach ((string name, QuestionKind kind) in QueryTypes)
        {
            string[] spellings = [$"Q{(int)kind}", $"Q{(int)kind}-{name}"];
            if (spellings.Contains(type.Text(), StringComparer.OrdinalIgnoreCase))
            {
                return kind;
            }
        }

        return type.Choice(QueryTypes);
    }

    /// <param name="firstId">What the file calls sensor 0.</param>
    /// <param name="filter">Gives the sensors of Q1 and Q4.</param>
    public static WorkloadQuery Read(Setting type, AppSettings settings, uint firstId, Func<Setting> filter)
    {
        QuestionKind kind = KindOf(type);
        ulong[] sensors = SensorsOf(kind, settings, firstId, filter);
        if (sensors is [var second, var first] && first == second)
        {
            throw settings
                .Required("FirstSensorID", "100")
                .Error("is the same as 'SecondSensorID'.", "Q5 compares two sensors: change one.");
        }

        long minutes = settings.Required("DurationMinutes", "60").WholeNumber(1, MaxDays * 24 * 60);
        var query = new WorkloadQuery(kind, TimeSpan.FromMinutes(minutes), sensors, type);
        if (kind == QuestionKind.OutOfRange)
        {
            Setting min = settings.Required("MinValue", "100000");
            Setting max = settings.Required("MaxValue", "20000000");
            query = query with { Bounds = WorkloadLimits.Bounds(min, max) };
        }

        if (query.HasBuckets)
        {
            long hours = settings.Required("AggregationIntervalHour", "1").WholeNumber(1, MaxDays * 24);
            query = query with { Every = TimeSpan.FromHours(hours) };
        }

        return query;
    }

    private static ulong[] SensorsOf(QuestionKind kind, AppSettings settings, uint firstId, Func<Setting> filter)
    {
        ulong Sensor(string key) =>
            (ulong)settings.Required(key, "100").WholeNumber(firstId, WorkloadLimits.Sensors - 1) - firstId;

        ulong Filtered(ulong id)
        {
            if (id < firstId)
            {
                throw filter().Error($"has the id {id}.", $"In this version the ids start at {firstId}.");
            }

            return id - firstId;
        }

        return kind switch
        {
            QuestionKind.OutOfRange => [Sensor("SensorID")],
            QuestionKind.Aggregate => [Sensor("SecondSensorID")],
            // Version 1.0 subtracts the first sensor from the second.
            QuestionKind.Compare => [Sensor("SecondSensorID"), Sensor("FirstSensorID")],
            _ => [.. WorkloadLimits.SensorIds(filter()).Select(Filtered)],
        };
    }
}
