using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>Finds each sensor's last Good, finite sample before a time, however long before.</summary>
internal static class EarlierSamples
{
    /// <summary>Gives <c>sensor_id</c>, <c>at</c> and <c>value</c>.</summary>
    public static string Of(string sensors, SqlInteger time)
    {
        var hour = new TierPart(Tier.Raw, new SqlWindow(time.RoundDownTo(Tier.Hour.Width.Nanoseconds()), time));
        string candidates = $"""
            {FromHours(sensors, time)}
            UNION ALL
            SELECT sensor_id, {Aggregates.RollupFromSamples["last_sample"]}
            FROM {Tier.Raw.Table}
            PREWHERE sensor_id IN {sensors} AND {hour.TimeCondition} AND {Aggregates.IsGoodAndFinite}
            GROUP BY sensor_id
            """;
        return "SELECT sensor_id, max(earlier).1 AS at, max(earlier).3 AS value\n"
            + $"FROM {SqlText.Subquery(candidates)}\nGROUP BY sensor_id";
    }

    /// <summary>
    /// Gives <c>sensor_id</c> and the sample <c>earlier</c>, unless the sensor has samples on both sides of the time in
    /// its hour. Only raw samples can tell then.
    /// </summary>
    public static string FromHours(string sensors, SqlInteger time) =>
        $"""
            SELECT sensor_id, max(last_sample) AS earlier
            FROM {Tier.Hour.Table}
            PREWHERE sensor_id IN {sensors} AND time <= fromUnixTimestamp64Second({time.InSeconds()}) AND first_sample.1 < {time}
            GROUP BY sensor_id HAVING earlier.1 < {time}
            """;
}
