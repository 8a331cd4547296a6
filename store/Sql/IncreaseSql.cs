using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>
/// How much each cumulative counter grew in each bucket, and in how many seconds.
/// <para>
/// Both rollups and raw samples are turned into spans, each with a first and a last reading. A rollup's row cannot tell
/// how far a counter came before a restart, so wherever a restart may hide, the raw samples are read instead. The hour
/// before the window is one more span, for the first to follow.
/// </para>
/// </summary>
internal static class IncreaseSql
{
    private static readonly long LookBack = TimeSpan.FromHours(1).Nanoseconds();
    private static readonly long FinestRollup = Tier.Rollups[0].Width.Nanoseconds();

    /// <param name="startsAtZero">
    /// SQL that says whether each run's first report is 0, as the DAQ agent's is. A fall is then never growth, but a
    /// late packet or that report.
    /// </param>
    public static string Of(
        string sensors,
        SqlWindow window,
        SqlInteger every,
        IReadOnlyList<TierPart> plan,
        string startsAtZero
    )
    {
        // The spans of the rollups are an array, because ClickHouse would run a subquery again for each use.
        string rollupSpans = RollupSpans(new QuestionSql(sensors, every, plan), plan);
        string spans = $"""
            {SampleSpans(sensors, window, every, plan[0], startsAtZero)}
            UNION ALL
            SELECT span.1, span.4, span.5, span.6, span.7, span.7 - span.5, span.6 - span.4
            FROM (SELECT arrayJoin(rollup_spans) AS span) WHERE NOT span.8
            """;
        string withPrevious = $"""
            SELECT sensor_id, first_at, first, growth, duration,
              lagInFrame(last_at) OVER in_order AS previous_at, lagInFrame(last) OVER in_order AS previous
            FROM {SqlText.Subquery(spans)}
            WINDOW in_order AS (PARTITION BY sensor_id ORDER BY first_at ROWS 1 PRECEDING)
            """;
        return $"""
            WITH {SqlText.Subquery(rollupSpans)} AS rollup_spans
            SELECT {QuestionSql.BucketOf("first_at", every)} AS bucket, sensor_id,
              sum(growth + multiIf(previous_at = 0, 0, first >= previous, first - previous, {startsAtZero}, 0, first)) AS increase,
              sum(duration + if(previous_at = 0 OR first < previous, 0, first_at - previous_at)) / 1e9 AS seconds
            FROM {SqlText.Subquery(withPrevious)}
            WHERE first_at >= {window.From}
            GROUP BY bucket, sensor_id
            """;
    }

    private static string RollupSpans(QuestionSql question, IReadOnlyList<TierPart> plan)
    {
        IEnumerable<string> tiers = plan.Where(part => part.Tier != Tier.Raw)
            .Select(part =>
                $"SELECT sensor_id, toUnixTimestamp64Second(time) AS start, {part.Tier.Width.TotalSeconds} AS width, "
                + $"first_sample, last_sample, lowest, highest\n{question.From(part)} AND samples > 0"
            );
        string merged = $"""
            SELECT sensor_id, start, start + width AS end,
              min(first_sample).1 AS first_at, min(first_sample).3 AS first,
              max(last_sample).1 AS last_at, max(last_sample).3 AS last,
              max(highest) > min(lowest) AND (min(lowest) = 0 OR min(lowest) < first OR max(highest) > last) AS may_restart
            FROM {SqlText.Subquery(string.Join("\nUNION ALL\n", tiers))}
            GROUP BY sensor_id, start, width
            """;
        return "SELECT groupArray((sensor_id, start, end, first_at, first, last_at, last, "
            + $"may_restart))\nFROM {SqlText.Subquery(merged)}";
    }

    // No span may cross the edge of a bucket or of a rollup's row.
    private static string SampleSpans(
        string sensors,
        SqlWindow window,
        SqlInteger every,
        TierPart raw,
        string startsAtZero
    )
    {
        long finestSeconds = FinestRollup / Timestamps.NanosecondsPerSecond;
        SqlInteger spanWidth = every.IfMultipleOf(FinestRollup, FinestRollup, otherwise: every);
        string readings = $"""
            WITH toUnixTimestamp64Nano(time) AS at, groupArray(at) AS unsorted
            SELECT sensor_id, arraySort(unsorted) AS times, arraySort((count, key) -> key, groupArray(value), unsorted) AS counts
            FROM {Tier.Raw.Table}
            WHERE sensor_id IN {sensors} AND {Aggregates.IsGoodAndFinite}
              AND time >= fromUnixTimestamp64Nano({window.From} - {LookBack}) AND time < fromUnixTimestamp64Nano({window.To})
              AND (time < fromUnixTimestamp64Nano({window.From}) OR {raw.TimeCondition}
                OR (sensor_id, toStartOfInterval(time, toIntervalSecond({finestSeconds}))) IN (
                  SELECT span.1, toDateTime(arrayJoin(range(span.2, span.3, {finestSeconds})), 'UTC')
                  FROM (SELECT arrayJoin(rollup_spans) AS span) WHERE span.8))
            GROUP BY sensor_id, if(at < {window.From}, {window.From} - 1, greatest({window.From}, at - positiveModulo(at, toInt64({spanWidth}))))
            """;
        return $"""
            SELECT sensor_id, times[1] AS first_at, counts[1] AS first, times[-1] AS last_at, counts[-1] AS last,
              arraySum((rise, count) -> multiIf(rise >= 0, rise, {startsAtZero}, 0, count), arrayDifference(counts), counts) AS growth,
              arraySum((rise, wait) -> if(rise < 0, 0, wait), arrayDifference(counts), arrayDifference(times)) AS duration
            FROM {SqlText.Subquery(readings)}
            """;
    }
}
