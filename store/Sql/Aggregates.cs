using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>The one definition of each aggregate function, in terms of the columns of a rollup.</summary>
internal static class Aggregates
{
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
        ["earliest"] = "min((toUnixTimestamp64Nano(time), value))",
        ["latest"] = "max((toUnixTimestamp64Nano(time), value))",
    };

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
            AggregateFunction.First => ("min(earliest).2", ["earliest"]),
            AggregateFunction.Last => ("max(latest).2", ["latest"]),
            // Merging rounds the means, which would give a constant signal a spread.
            AggregateFunction.Stddev => (
                "multiIf(sum(samples) < 2, NULL, min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread)))",
                ["samples", "lowest", "highest", "spread"]
            ),
            _ => throw new ArgumentOutOfRangeException(nameof(function)),
        };
}
