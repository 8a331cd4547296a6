using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>An hour of one sensor that has no summary for its present number of samples.</summary>
internal readonly record struct UnsummarisedHour(ulong Sensor, long Second, ulong Samples);

/// <summary>The statements that fill the steps tables of one shard.</summary>
internal static class StepSummaries
{
    public const long SecondsPerDay = 86_400;

    private const string Held = "sensor_id IN (SELECT sensor_id FROM held_sensors)";

    /// <summary>Gives the number of each day in which held sensors have samples.</summary>
    public static string Days(Window hours) =>
        $"SELECT DISTINCT toInt64({QuestionSql.BucketOf("toUnixTimestamp64Second(time)", SecondsPerDay)}) AS day "
        + $"FROM {Tier.Hour.Table} WHERE {Held} AND {TimeIn(hours)} ORDER BY day";

    /// <summary>Gives the members of <see cref="UnsummarisedHour"/>.</summary>
    public static string Missing(Window hours)
    {
        string rows = WeightedSteps.MergedRows(Tier.Hour, table => $"FROM {table} WHERE {Held} AND {TimeIn(hours)}");
        return $"SELECT sensor_id, second, counted + uncounted_count FROM ({rows}) "
            + "WHERE NOT is_plain AND NOT is_summarised ORDER BY sensor_id, second";
    }

    /// <summary>
    /// Summarises a tier's rows in these hours. Run it for the minutes first. An hour is then left out if it has gained
    /// a sample since it was listed, so an hour with a summary never has a minute without one.
    /// </summary>
    public static string Insert(Tier tier, IEnumerable<UnsummarisedHour> hours)
    {
        string listed = string.Join(',', hours.Select(hour => $"({hour.Sensor},{hour.Second},{hour.Samples})"));
        const string Rows = "FROM system.one ARRAY JOIN hours AS hour";
        string numbers = $"SELECT hour.1, intDiv(hour.2, {Tier.Hour.Width.TotalSeconds}) {Rows}";
        string isUnchanged =
            tier == Tier.Hour ? $"(sensor_id, second, count()) IN (SELECT hour.1, hour.2, hour.3 {Rows})" : "true";
        string samples = $"""
            WITH toUnixTimestamp64Nano(time) AS at, {Aggregates.IsGoodAndFinite} AS counts,
              countIf(counts) AS counted, countIf(NOT counts) AS uncounted_count, min(value) AS low, max(value) AS high
            SELECT sensor_id, ({QuestionSql.BucketOf(
                "at",
                tier.Width.Nanoseconds()
            )}) * {tier.Width.TotalSeconds} AS second,
              arraySort(groupArray((at, ordinal, if(counts, value, nan)))) AS sorted
            FROM {Tier.Raw.Table} WHERE sensor_id IN (SELECT hour.1 {Rows}) AND {Timeline.Within(
                Tier.Raw,
                Tier.Hour,
                numbers
            )}
            GROUP BY sensor_id, second HAVING NOT ({WeightedSteps.IsPlain}) AND {isUnchanged}
            """;
        return $"""
            INSERT INTO {tier.StepsTable} (sensor_id, time, samples, first_at, last_at, last_ordinal, last_value, known, area, squares)
            WITH CAST('[{listed}]', 'Array(Tuple(UInt64, Int64, UInt64))') AS hours,
              arrayPopBack(sorted.3) AS steps,
              arrayMap(step -> if(isNaN(step), 0, step), steps) AS heights,
              arrayMap((step, length) -> if(isNaN(step), 0, toFloat64(length)), steps, arrayPopFront(arrayDifference(sorted.1))) AS lengths
            SELECT sensor_id, fromUnixTimestamp64Second(second, 'UTC'), length(sorted), sorted[1].1, sorted[-1].1, sorted[-1].2, sorted[-1].3,
              arraySum(lengths) AS known, arrayReduce('sumKahan', arrayMap((height, length) -> height * length, heights, lengths)) AS area,
              if(known > 0, arraySum((height, length) -> length * pow(height - area / known, 2), heights, lengths), 0)
            FROM {SqlText.Subquery(samples)}
            """;
    }

    private static string TimeIn(Window hours) =>
        new TierPart(Tier.Hour, new SqlWindow(hours.From, hours.To)).TimeCondition;
}
