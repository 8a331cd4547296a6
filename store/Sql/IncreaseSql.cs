using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>
/// How much each cumulative counter grew in each bucket, and in how many seconds.
/// <para>
/// Both rollups and raw samples are turned into spans, each with a first and a last reading. A rollup's row cannot tell
/// how far a counter came before a restart, so wherever a restart may hide, the raw samples are read instead. The last
/// sample before the window is one more span, for the first to follow.
/// </para>
/// </summary>
internal static class IncreaseSql
{
    private static readonly long LookBack = Tier.Hour.Width.Nanoseconds();
    private static readonly long FinestRollup = Tier.Rollups[0].Width.Nanoseconds();

    /// <param name="startsAtZero">
    /// SQL that says whether each run's first report is 0, as the DAQ agent's is. A fall is then never growth, but a
    /// late packet or that report.
    /// </param>
    public static string Of(Selection selection, string startsAtZero)
    {
        // The spans of the rollups are an array, because ClickHouse would run a subquery again for each use.
        string rollupSpans = RollupSpans(selection);
        string spans = $"""
            {SampleSpans(selection, startsAtZero)}
            UNION ALL
            SELECT sensor_id, earlier.1, earlier.3, earlier.1, earlier.3, 0, 0
            FROM {SqlText.Subquery(EarlierSamples.FromHours(selection.Sensors, selection.Window.From))}
            UNION ALL
            SELECT span.1, span.4, span.5, span.6, span.7, span.7 - span.5, span.6 - span.4
            FROM (SELECT arrayJoin(rollup_spans) AS span) WHERE NOT span.8
            """;
        string withPrevious = $"""
            SELECT sensor_id, first_at, first, growth, duration,
              count() OVER in_order = 1 AS is_first, lagInFrame(last_at) OVER in_order AS previous_at, lagInFrame(last) OVER in_order AS previous
            FROM {SqlText.Subquery(spans)}
            WINDOW in_order AS (PARTITION BY sensor_id ORDER BY last_at ROWS 1 PRECEDING)
            """;
        return $"""
            WITH {SqlText.Subquery(rollupSpans)} AS rollup_spans
            SELECT {selection.Buckets.NumberAt("first_at")} AS bucket, sensor_id,
              sum(growth + multiIf(is_first, 0, first >= previous, first - previous, {startsAtZero}, 0, first)) AS increase,
              sum(duration + if(is_first OR ({startsAtZero} AND first < previous), 0, first_at - previous_at)) / 1e9 AS seconds
            FROM {SqlText.Subquery(withPrevious)}
            WHERE first_at >= {selection.Window.From}
            GROUP BY bucket, sensor_id
            """;
    }

    private static string RollupSpans(Selection selection)
    {
        IEnumerable<string> tiers = selection
            .Plan.Where(part => part.Tier != Tier.Raw)
            .Select(part =>
                $"SELECT sensor_id, toUnixTimestamp64Second(time) AS start, {part.Tier.Width.TotalSeconds} AS width, "
                + $"first_sample, last_sample, lowest, highest\n{selection.From(part)} AND samples > 0"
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
    private static string SampleSpans(Selection selection, string startsAtZero)
    {
        (string sensors, SqlWindow window, Buckets buckets, IReadOnlyList<TierPart> plan) = selection;
        long finestSeconds = FinestRollup / Timestamps.NanosecondsPerSecond;
        SqlInteger spanWidth = buckets.Grain.IfMultipleOf(FinestRollup, FinestRollup, otherwise: buckets.Grain);
        var lookBack = new TierPart(Tier.Raw, window with { From = window.From.RoundDownTo(LookBack) });
        string inWindow = plan[0].Tier == Tier.Raw ? plan[0].TimeCondition : "false";
        string readings = $"""
            WITH toUnixTimestamp64Nano(time) AS at, arraySort(groupArray((at, ordinal, value))) AS sorted
            SELECT sensor_id, sorted.1 AS times, sorted.3 AS counts
            FROM {Tier.Raw.Table}
            WHERE sensor_id IN {sensors} AND {Aggregates.IsGoodAndFinite}
              AND {lookBack.TimeCondition}
              AND (time < fromUnixTimestamp64Nano({window.From}) OR {inWindow}
                OR (sensor_id, toStartOfInterval(time, toIntervalSecond({finestSeconds}))) IN (
                  SELECT span.1, toDateTime(arrayJoin(range(span.2, span.3, {finestSeconds})), 'UTC')
                  FROM (SELECT arrayJoin(rollup_spans) AS span) WHERE span.8))
            GROUP BY sensor_id, at < {window.From}, {QuestionSql.BucketOf("at", spanWidth)}
            """;
        return $"""
            SELECT sensor_id, times[1] AS first_at, counts[1] AS first, times[-1] AS last_at, counts[-1] AS last,
              arraySum((rise, count) -> multiIf(rise >= 0, rise, {startsAtZero}, 0, count), arrayDifference(counts), counts) AS growth,
              arraySum((rise, wait) -> if(rise < 0 AND {startsAtZero}, 0, wait), arrayDifference(counts), arrayDifference(times)) AS duration
            FROM {SqlText.Subquery(readings)}
            """;
    }
}
