using SciTS.Core;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>
/// SELECTs of each sensor's last sample at or before a time, from the tables that may know it. All have the columns
/// of <see cref="ReadingColumns"/>, and then the sensor's id.
/// </summary>
/// <param name="ofSensors">The condition for a row to be of the wanted sensors.</param>
internal sealed class StateSql(string ofSensors, long time)
{
    private static readonly long Hour = Tier.Hour.Width.Nanoseconds();

    private long LastHour => Timestamps.FloorDivide(time, Hour);

    // Sensors that change often are found within a day, which spares reading all of their hours.
    private long RecentFrom => long.CreateSaturating(((Int128)LastHour - 24) * Hour);

    /// <summary>Gives the ids of the sensors with a sample in the day before the time's hour.</summary>
    public string Recent() =>
        $"SELECT DISTINCT sensor_id FROM {Tier.Hour.Table} PREWHERE {InBucketsSince(RecentFrom, Tier.Hour)} AND time < {StartOf(time, Tier.Hour)}";

    /// <summary>Has the sensors whose newest sample is not after the time.</summary>
    public string Newest() =>
        $"""
            SELECT {ReadingColumns.Of("sample_time")}, sensor_id
            FROM latest_samples FINAL WHERE {ofSensors} AND at <= {time}
            """;

    /// <summary>
    /// Reads only the raw samples of each sensor's last hours, which the hour rollup names. That has a row for every
    /// hour with a sample. The hour of the time itself may have only later samples, so the one before it is read too.
    /// </summary>
    /// <param name="quiet">
    /// The condition for the sensors that are not among <see cref="Recent"/>, or null for none. Only their older hours are read.
    /// </param>
    public string Raw(string? quiet)
    {
        long from = quiet is null ? RecentFrom : long.MinValue;
        var raw = new TierPart(Tier.Raw, new SqlWindow(from, long.CreateSaturating((Int128)time + 1)));
        string hours =
            $"{InBucketsSince(from, Tier.Hour)} AND (time >= {StartOf(RecentFrom, Tier.Hour)} OR {quiet ?? "false"})";

        // The primary key serves a plain division. That rounds upwards before 1970, so an hour has two quotients there.
        return $"""
            SELECT {ReadingColumns.Of()}, sensor_id
            FROM {Tier.Raw.Table}
            PREWHERE {raw.TimeCondition}
              AND (sensor_id, intDiv(toUnixTimestamp64Nano(time), toInt64({Hour}))) GLOBAL IN (
                SELECT sensor_id, arrayJoin(arrayDistinct([last, last + (last < 0), before, before + (before < 0)]))
                FROM (
                  WITH intDiv(toUnixTimestamp64Second(time), {Tier.Hour.Width.TotalSeconds}) AS hour
                  SELECT sensor_id, max(hour) AS last, ifNull(maxOrNullIf(hour, hour < {LastHour}), last) AS before
                  FROM {Tier.Hour.Table} PREWHERE {hours}
                  GROUP BY sensor_id))
            ORDER BY at DESC, ordinal DESC LIMIT 1 BY sensor_id
            """;
    }

    /// <summary>
    /// For where raw samples have expired. Rollups know only the first and the last Good number of each bucket.
    /// </summary>
    public string RolledUp()
    {
        string SamplesOf(Tier tier, long from) =>
            $"SELECT sensor_id, if(last_sample.1 <= {time}, last_sample, first_sample) AS sample FROM {tier.Table} "
            + $"PREWHERE {InBucketsSince(from, tier)} WHERE samples > 0 AND sample.1 <= {time}";

        int real = (int)ValueKind.Real;
        long hourStart = long.CreateSaturating((Int128)LastHour * Hour);
        return $"""
            SELECT max(sample).1 AS at, max(sample).2 AS ordinal, max(sample).3 AS value, toUInt32({Status.Good}) AS status,
              toUInt8({real}) AS kind_number, toInt16(0) AS remainder, '' AS text, sensor_id
            FROM ({SamplesOf(Tier.Hour, long.MinValue)} UNION ALL {SamplesOf(Tier.Minute, hourStart)})
            GROUP BY sensor_id
            """;
    }

    // The first bucket of a rollup begins earlier than nanoseconds can say.
    private static string StartOf(long at, Tier tier) =>
        $"fromUnixTimestamp64Second(toInt64({Timestamps.FloorDivide(at, tier.Width.Nanoseconds()) * (long)tier.Width.TotalSeconds}))";

    private string InBucketsSince(long from, Tier tier) =>
        $"{ofSensors} AND time BETWEEN {StartOf(from, tier)} AND {StartOf(time, tier)}";
}
