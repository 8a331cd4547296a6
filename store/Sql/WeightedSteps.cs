using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>
/// The steps of numbers, from the coarsest tier that gives them exactly.
/// <para>
/// Each row of a rollup gives two events, at its first and its last sample. If it is plain, which means constant or of
/// two samples, they say everything. Otherwise its summary in a steps table stands for the time between them. Where a
/// summary is missing or an edge cuts the row, the next finer tier is read too, and its events outrank the rollup's.
/// </para>
/// </summary>
internal sealed class WeightedSteps(Timeline timeline, Buckets buckets)
{
    /// <summary>The condition on a merged row of a rollup.</summary>
    public const string IsPlain = "uncounted_count = 0 AND (low = high OR counted <= 2)";

    // What a state is based on. An estimate is the mean of a row whose raw samples expired before it had a summary.
    private const int Unknown = 0;
    private const int Sample = 1;
    private const int Summary = 2;
    private const int Estimate = 3;

    // A state is the value, its basis, a summary's known time, area and squares, and the length that they are of.
    private const string NoState = "(nan, 0, 0., 0., 0., toInt64(0))";

    private static readonly string StateOfSample = StateOf($"if({Aggregates.IsGoodAndFinite}, value, nan)");

    /// <summary>
    /// Gives each step in each bucket as <c>bucket</c>, <c>sensor_id</c>, <c>piece_start</c>, <c>piece_end</c>,
    /// <c>value</c>, <c>is_sample</c>, <c>is_estimate</c>, and <c>known</c>, <c>area</c> and <c>squares</c> as in a
    /// steps table.
    /// </summary>
    public string Pieces() =>
        $"""
            SELECT bucket, sensor_id, piece_start, piece_end, state.1 AS value,
              state.2 = {Sample} AS is_sample, state.2 = {Estimate} AS is_estimate,
              if(state.2 = {Summary}, state.3, length) AS known, if(state.2 = {Summary}, state.4, value * length) AS area, state.5 AS squares
            FROM {SqlText.Subquery(Timeline.Pieces(Steps(), buckets))}
            """;

    /// <summary>
    /// Gives each row of a rollup once, with its newest summary. That counts only if it is of as many samples as the row.
    /// </summary>
    /// <param name="from">Gives the FROM clause and the conditions for a table.</param>
    public static string MergedRows(Tier tier, Func<string, string> from)
    {
        string rows = $"""
            SELECT sensor_id, time, samples AS counts, uncounted, total, lowest, highest, first_sample, last_sample,
              (toUInt64(0), toInt64(0), toInt64(0), toUInt32(0), 0., 0., 0., 0.) AS candidate
            {from(tier.Table)}
            UNION ALL
            SELECT sensor_id, time, 0, 0, 0., inf, -inf, {Aggregates.NoFirstSample}, {Aggregates.NoLastSample},
              (samples, first_at, last_at, last_ordinal, last_value, known, area, squares)
            {from(tier.StepsTable)}
            """;
        return $"""
            SELECT sensor_id, toUnixTimestamp64Second(time) AS second, sum(counts) AS counted, sum(uncounted) AS uncounted_count,
              min(lowest) AS low, max(highest) AS high, sum(total) / counted AS mean, min(first_sample) AS first, max(last_sample) AS last,
              argMax(candidate, candidate.1) AS summary,
              {IsPlain} AS is_plain, summary.1 = counted + uncounted_count AS is_summarised
            FROM {SqlText.Subquery(rows)}
            GROUP BY sensor_id, time HAVING counted + uncounted_count > 0
            """;
    }

    private static string StateOf(string value) =>
        $"({value}, if(isNaN({value}), {Unknown}, {Sample}), 0., 0., 0., toInt64(0))";

    private string Steps()
    {
        string[] events =
        [
            RollupEvents(Tier.Hour, HourRows),
            RollupEvents(Tier.Minute, MinuteRows),
            SampleEvents(),
            timeline.NewestEvents(StateOfSample),
        ];
        string definitions = $"{timeline.Definitions},\n{SqlText.Subquery(OpenHours())} AS open_hours";

        // If an edge has cut a row and its finer tiers have expired, the row's time is unknown.
        return $"WITH\n{SqlText.Indent(definitions)}\n{timeline.Steps(events, NoState)}\n"
            + $"  AND (state.2 = {Sample} OR (state.2 != {Unknown} AND end - start = state.6))";
    }

    private string HourRows(string table) =>
        $"{timeline.RowsOf(table)} AND ({timeline.InWindow(Tier.Hour, Tier.Hour)}\n"
        + $"OR {Timeline.Within(Tier.Hour, Tier.Hour, Timeline.EarlierRows)})";

    private string MinuteRows(string table) =>
        $"{timeline.RowsOf(table)} AND ((NOT {buckets.Fit(Tier.Hour)} AND {timeline.InWindow(Tier.Minute, Tier.Minute)})\n"
        + $"OR {Timeline.Within(Tier.Minute, Tier.Hour, "SELECT hour.1, hour.2 FROM system.one ARRAY JOIN open_hours AS hour")})";

    // The hours for which a finer tier is needed, and whether they have a summary. If so, their minutes have one too.
    private string OpenHours() =>
        $"""
            SELECT groupArray((sensor_id, intDiv(second, {Tier.Hour.Width.TotalSeconds}) AS hour, is_summarised))
            FROM {SqlText.Subquery(MergedRows(Tier.Hour, HourRows))}
            WHERE NOT is_plain AND (NOT is_summarised OR (sensor_id, hour) IN ({Timeline.CutRows(Tier.Hour)}))
            """;

    private string RollupEvents(Tier tier, Func<string, string> from)
    {
        string rowEnd = $"(second + {tier.Width.TotalSeconds}) * {Timestamps.NanosecondsPerSecond} - 1";
        string summarised =
            $"(0., if({buckets.Fit(tier)} AND summary.6 > 0, {Summary}, {Unknown}), summary.6, summary.7, summary.8, summary.3 - summary.2)";
        string unsummarised =
            $"(if(is_plain, first.3, mean), multiIf(is_plain, {Sample}, {buckets.Fit(tier)}, {Estimate}, {Unknown}), 0., 0., 0., last.1 - first.1)";
        return $"""
            SELECT sensor_id, event.1 AS at, event.2 AS ordinal, {(
                tier == Tier.Hour ? 0 : 1
            )} AS rank, event.3 AS next, 0 AS gap_change
            FROM {SqlText.Subquery(MergedRows(tier, from))}
            ARRAY JOIN arrayPushBack(
              multiIf(
                is_summarised AND summary.3 > summary.2, [(summary.2, 0, {summarised})],
                last.1 > first.1, [(first.1, first.2, {unsummarised})],
                []),
              multiIf(
                is_summarised, (summary.3, summary.4, {StateOf("summary.5")}),
                counted = 0, ({rowEnd}, 0, {NoState}),
                (last.1, last.2, {StateOf("if(uncounted_count = 0, last.3, nan)")}))) AS event
            """;
    }

    private string SampleEvents()
    {
        long minutes = (long)(Tier.Hour.Width / Tier.Minute.Width);
        string openMinutes = $"""
            SELECT hour.1, hour.2 * {minutes} + arrayJoin(range({minutes})) FROM system.one ARRAY JOIN open_hours AS hour WHERE NOT hour.3
            UNION ALL
            {Timeline.CutRows(Tier.Minute)}
            """;
        return $"""
            SELECT sensor_id, toUnixTimestamp64Nano(time) AS at, ordinal, 2 AS rank, {StateOfSample} AS next, 0 AS gap_change
            {timeline.RowsOf(Tier.Raw.Table)} AND ((NOT {buckets.Fit(Tier.Minute)} AND {timeline.InWindow(
                Tier.Raw,
                Tier.Minute
            )})
            OR {Timeline.Within(Tier.Raw, Tier.Minute, openMinutes)})
            """;
    }
}
