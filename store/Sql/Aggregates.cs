using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>A function over a group of <see cref="PartialRows"/>, and the columns that it reads.</summary>
internal sealed record Formula(string Sql, params string[] Columns);

/// <summary>Each function of the views, in terms of the columns of the rollups and the steps tables.</summary>
internal static class Aggregates
{
    /// <summary>It comes after every sample, and so changes no minimum.</summary>
    public const string NoFirstSample = "(toInt64(9223372036854775807), toUInt32(0), inf)";

    public const string NoLastSample = "(toInt64(-9223372036854775808), toUInt32(0), -inf)";

    private const string Sample = "(toUnixTimestamp64Nano(time), ordinal, value)";

    /// <summary>The condition for a raw sample to count.</summary>
    public static readonly string IsGoodAndFinite = $"status < {Status.Uncertain} AND isFinite(value)";

    /// <summary>How a group of raw samples gives each column of a rollup.</summary>
    public static readonly IReadOnlyDictionary<string, string> RollupFromSamples = new Dictionary<string, string>
    {
        ["samples"] = "count()",
        ["total"] = "sum(value)",
        ["lowest"] = "min(value)",
        ["highest"] = "max(value)",
        ["spread"] = "varSampStableState(value)",
        ["first_sample"] = $"min({Sample})",
        ["last_sample"] = $"max({Sample})",
    };

    /// <summary>Gives the rows of a rollup, with the names of its columns.</summary>
    /// <param name="from">The FROM clause of raw samples, with any WHERE. It must have whole buckets.</param>
    public static string RollupOfSamples(Tier tier, string from)
    {
        string bucket = QuestionSql.BucketOf("toUnixTimestamp64Nano(time)", tier.Width.Nanoseconds());
        return $"""
            SELECT sensor_id, fromUnixTimestamp64Second(bucket * {tier.Width.TotalSeconds}, 'UTC') AS time,
              samples, total, lowest, highest, spread, uncounted, first_sample, last_sample
            FROM (
              WITH {IsGoodAndFinite} AS counts
              SELECT sensor_id, {bucket} AS bucket,
                countIf(counts) AS samples, sumIf(value, counts) AS total,
                min(if(counts, value, inf)) AS lowest, max(if(counts, value, -inf)) AS highest,
                varSampStableStateIf(value, counts) AS spread, countIf(NOT counts) AS uncounted,
                min(if(counts, {Sample}, {NoFirstSample})) AS first_sample,
                max(if(counts, {Sample}, {NoLastSample})) AS last_sample
              {from}
              GROUP BY sensor_id, bucket
            )
            """;
    }

    /// <param name="held">What stands after IN for the sensors that are weighted by time, or null if none is.</param>
    public static Formula Of(QueryFunction function, string? held)
    {
        if (function == QueryFunction.KnownSeconds)
        {
            return new Formula("nullIf(sum(known), 0) / 1e9", "known");
        }

        AggregateFunction statistic = function.Statistic ?? throw new ArgumentOutOfRangeException(nameof(function));

        Formula bySamples = BySamples(statistic);
        if (held is null || ByTime(statistic) is not { } byTime)
        {
            return bySamples;
        }

        // Sensors of both kinds have no common weight.
        return new Formula(
            $"multiIf(countIf(sensor_id IN {held}) = 0, {bySamples.Sql},\n"
                + $"  countIf(sensor_id IN {held}) < count() OR sum(known) = 0, NULL,\n  {byTime.Sql})",
            [.. bySamples.Columns, .. byTime.Columns]
        );
    }

    private static Formula BySamples(AggregateFunction function) =>
        function switch
        {
            AggregateFunction.Avg => new("sum(total) / sum(samples)", "total", "samples"),
            AggregateFunction.Min => new("min(lowest)", "lowest"),
            AggregateFunction.Max => new("max(highest)", "highest"),
            AggregateFunction.Sum => new("sum(total)", "total"),
            AggregateFunction.Count => new("toFloat64(sum(samples))", "samples"),
            AggregateFunction.First => new("min(first_sample).3", "first_sample"),
            AggregateFunction.Last => new("max(last_sample).3", "last_sample"),
            // Merging rounds the means, which would give a constant signal a spread.
            AggregateFunction.Stddev => new(
                "multiIf(sum(samples) < 2, NULL, min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread)))",
                "samples",
                "lowest",
                "highest",
                "spread"
            ),
            _ => throw new ArgumentOutOfRangeException(nameof(function)),
        };

    // The spread is taken around the finished mean, because one pass would lose a small spread on a large offset.
    private static Formula? ByTime(AggregateFunction function)
    {
        const string Mean = "sumKahan(area) / sum(known)";
        const string BetweenRows =
            $"arraySum((weight, level, mean) -> weight * pow(level - mean, 2), groupArrayIf(known, known > 0),\n"
            + $"    groupArrayIf(area / known, known > 0), arrayWithConstant(countIf(known > 0), {Mean}))";
        return function switch
        {
            AggregateFunction.Avg => new(
                $"if(min(lowest) = max(highest), min(lowest), {Mean})",
                "area",
                "known",
                "lowest",
                "highest"
            ),
            AggregateFunction.Stddev => new(
                $"if(min(lowest) = max(highest), 0, sqrt((sum(squares) + {BetweenRows}) / sum(known)))",
                "area",
                "known",
                "squares",
                "lowest",
                "highest"
            ),
            _ => null,
        };
    }
}
