using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>The one definition of each aggregate function, in terms of the columns of a rollup.</summary>
internal static class Aggregates
{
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
                min(if(counts, {Sample}, (toInt64({long.MaxValue}), 0, inf))) AS first_sample,
                max(if(counts, {Sample}, (toInt64({long.MinValue}), 0, -inf))) AS last_sample
              {from}
              GROUP BY sensor_id, bucket
            )
            """;
    }

    public static string NameOf(AggregateFunction function) => $"{function}".ToLowerInvariant();

    /// <summary>Gives the function over a group of rollup rows, and the columns that it reads.</summary>
    public static (string Sql, string[] Columns) Of(AggregateFunction function) =>
        function switch
        {
            AggregateFunction.Avg => ("sum(total) / sum(samples)", ["total", "samples"]),
            AggregateFunction.Min => ("min(lowest)", ["lowest"]),
            AggregateFunction.Max => ("max(highest)", ["highest"]),
            AggregateFunction.Sum => ("sum(total)", ["total"]),
            AggregateFunction.Count => ("toFloat64(sum(samples))", ["samples"]),
            AggregateFunction.First => ("min(first_sample).3", ["first_sample"]),
            AggregateFunction.Last => ("max(last_sample).3", ["last_sample"]),
            // Merging rounds the means, which would give a constant signal a spread.
            AggregateFunction.Stddev => (
                "multiIf(sum(samples) < 2, NULL, min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread)))",
                ["samples", "lowest", "highest", "spread"]
            ),
            _ => throw new ArgumentOutOfRangeException(nameof(function)),
        };
}
