using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>The time spent in each value. Only raw samples have texts, and tell true from 1.</summary>
internal static class TimeInStateSql
{
    private const string NoState = "(0., 0, 0, '', 0)";

    // A text has no number, and NaN would keep equal texts apart.
    private static readonly string StateOfSample =
        "(if(kind = 'text', 0, value), toUInt8(kind), remainder, text, "
        + $"status < {Status.Uncertain} AND (kind = 'text' OR isFinite(value)))";

    /// <summary>Gives the <c>seconds</c> that each sensor spent in each value in each bucket.</summary>
    public static string Of(Timeline timeline, Buckets buckets) =>
        $"""
            SELECT bucket, sensor_id, state.1 AS value, state.2 AS kind, state.3 AS remainder, state.4 AS text, sum(length) / 1e9 AS seconds
            FROM {SqlText.Subquery(Timeline.Pieces(Steps(timeline), buckets))}
            GROUP BY bucket, sensor_id, state
            """;

    private static string Steps(Timeline timeline)
    {
        string samples = $"""
            SELECT sensor_id, toUnixTimestamp64Nano(time) AS at, ordinal, toUInt8(2) AS rank, {StateOfSample} AS next, 0 AS gap_change
            {timeline.RowsOf(Tier.Raw.Table)} AND ({timeline.InWindow(Tier.Raw, Tier.Hour)}
            OR {Timeline.Within(Tier.Raw, Tier.Hour, Timeline.EarlierRows)})
            """;
        string steps = timeline.Steps([samples, timeline.NewestEvents(StateOfSample)], NoState);
        return $"WITH\n{SqlText.Indent(timeline.Definitions)}\n{steps} AND state.5";
    }
}
