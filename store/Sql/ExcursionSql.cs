namespace SciTS.Store.Sql;

/// <summary>Q2 with a row for each excursion.</summary>
internal static class ExcursionSql
{
    /// <summary>
    /// Gives each unbroken time outside the limits as <c>sensor_id</c>, <c>first_at</c>, <c>last_at</c> and
    /// <c>worst</c>, which is the value farthest outside.
    /// </summary>
    /// <param name="min">SQL for a limit. If that is NULL, nothing is below it.</param>
    public static string Of(Timeline timeline, string min, string max)
    {
        string outside = $"""
            SELECT sensor_id, start, end, value, greatest(ifNull({min} - value, -inf), ifNull(value - {max}, -inf)) AS excess,
              count() OVER before = 0 OR start > max(end) OVER before AS begins
            FROM {SqlText.Subquery(WeightedSteps.OfSamples(timeline))}
            WHERE ifNull(value < {min}, false) OR ifNull(value > {max}, false)
            WINDOW before AS (PARTITION BY sensor_id ORDER BY start, end ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            """;
        string numbered = $"""
            SELECT *, sum(begins) OVER (PARTITION BY sensor_id ORDER BY start) AS excursion
            FROM {SqlText.Subquery(outside)}
            """;
        return $"""
            SELECT sensor_id, min(start) AS first_at, max(end) AS last_at, argMax(value, (excess, value)) AS worst
            FROM {SqlText.Subquery(numbered)}
            GROUP BY sensor_id, excursion
            """;
    }
}
