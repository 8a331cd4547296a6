using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>
/// The one statement that answers a query. Each tier gives rows of the same shape, in which a raw sample is a rollup of
/// one, and they are aggregated together. A sensor comes back as its place in <paramref name="sensors"/>, and a bucket
/// as its number.
/// </summary>
internal sealed class QuerySql(Query query, IReadOnlyList<string> sensors, IReadOnlyList<TierPart> plan)
{
    /// <summary>Each column of a rollup, as one raw sample gives it.</summary>
    private static readonly Dictionary<string, string> FromSample = new()
    {
        ["samples"] = "toUInt64(1)",
        ["total"] = "value",
        ["lowest"] = "value",
        ["highest"] = "value",
        ["spread"] = "initializeAggregation('varSampStableState', value)",
        ["earliest"] = "(toUnixTimestamp64Nano(time), value)",
        ["latest"] = "(toUnixTimestamp64Nano(time), value)",
    };

    /// <summary>The answer's rows in their order.</summary>
    public string Sorted => Sql.WithChosen(sensors, Select);

    /// <summary>How many rows the answer has, as far as that is no more than <paramref name="most"/>.</summary>
    public string Count(long most)
    {
        string rows =
            query.Kind == QuestionKind.Compare
                ? $"FROM (SELECT bucket {Rows}) GROUP BY bucket HAVING count() = {sensors.Count}"
                : Rows;
        return Sql.WithChosen(sensors, $"SELECT count() FROM (SELECT 1 {rows} LIMIT {most})");
    }

    private string Select =>
        query.Kind switch
        {
            QuestionKind.Raw =>
                $"SELECT toUnixTimestamp64Nano(time), {Place}, value, status, toUInt8(kind), remainder, text, "
                    + $"{Sql.RowMark} {Rows} ORDER BY time, place",
            QuestionKind.OutOfRange =>
                $"SELECT bucket, min(lowest), max(highest), {Sql.RowMark} {Rows} ORDER BY bucket",
            QuestionKind.Aggregate => $"SELECT {Function.Value}, {Sql.RowMark} {Rows}",
            _ => $"SELECT bucket, {Place}, {Function.Value}, {Sql.RowMark} {Rows} ORDER BY bucket, place",
        };

    private string Place => $"toInt32(transform(sensor_id, chosen, range({sensors.Count}), 0)) AS place";

    private string Rows =>
        query.Kind switch
        {
            QuestionKind.Raw => From(plan[0]),
            QuestionKind.OutOfRange =>
                $"FROM ({Tiers(["lowest", "highest"])}) GROUP BY bucket HAVING {string.Join(" OR ", Breaches)}",
            QuestionKind.Aggregate =>
                $"FROM ({Tiers(Function.Reads)}) HAVING {(IsStddev ? "sum(samples) > 1" : "count() > 0")}",
            _ => $"FROM ({Tiers(Function.Reads)}) GROUP BY bucket, "
                + $"sensor_id{(IsStddev ? " HAVING sum(samples) > 1" : "")}",
        };

    private bool IsStddev => query.Function == AggregateFunction.Stddev;

    private (string Value, string[] Reads) Function =>
        query.Function switch
        {
            AggregateFunction.Avg => ("sum(total) / sum(samples)", ["total", "samples"]),
            AggregateFunction.Min => ("min(lowest)", ["lowest"]),
            AggregateFunction.Max => ("max(highest)", ["highest"]),
            AggregateFunction.Sum => ("sum(total)", ["total"]),
            AggregateFunction.Count => ("toFloat64(sum(samples))", ["samples"]),
            AggregateFunction.First => ("min(earliest).2", ["earliest"]),
            AggregateFunction.Last => ("max(latest).2", ["latest"]),

            // Merging rounds the means, which would give a constant signal a spread.
            _ => (
                "if(min(lowest) = max(highest), 0, sqrt(varSampStableMerge(spread)))",
                ["samples", "lowest", "highest", "spread"]
            ),
        };

    private IEnumerable<string> Breaches
    {
        get
        {
            // By its bits, because ClickHouse may read a decimal number as the double next to it.
            static string Exactly(double bound) =>
                $"reinterpretAsFloat64(toUInt64({BitConverter.DoubleToUInt64Bits(bound)}))";
            if (query.Min is { } min)
            {
                yield return $"min(lowest) < {Exactly(min)}";
            }

            if (query.Max is { } max)
            {
                yield return $"max(highest) > {Exactly(max)}";
            }
        }
    }

    private string Tiers(string[] columns) =>
        string.Join(
            " UNION ALL ",
            plan.Select(part =>
                part.Tier == Tier.Raw
                    ? $"SELECT {Bucket(part)}, sensor_id, "
                        + $"{string.Join(", ", columns.Select(column => $"{FromSample[column]} AS {column}"))} "
                        + $"{From(part)} AND status < {Status.Uncertain} AND isFinite(value)"
                    : $"SELECT {Bucket(part)}, sensor_id, {string.Join(", ", columns)} {From(part)}"
            )
        );

    // PREWHERE is said outright, because choosing it takes the planner a quarter of a small query's time.
    private static string From(TierPart part)
    {
        IEnumerable<string> times = part.Windows.Select(window =>
            $"{Sql.TimeIs(">=", window.From, part.Tier)} AND {Sql.TimeIs("<", window.To, part.Tier)}"
        );
        return $"FROM {part.Tier.Table} PREWHERE sensor_id IN chosen AND ({string.Join(" OR ", times)})";
    }

    private string Bucket(TierPart part)
    {
        if (query.Every == TimeSpan.Zero)
        {
            return "0 AS bucket";
        }

        (string time, long width) =
            part.Tier == Tier.Raw
                ? ("toUnixTimestamp64Nano(time)", query.Every.Nanoseconds())
                : ("toUnixTimestamp64Second(time)", query.Every.Ticks / TimeSpan.TicksPerSecond);

        // Division rounds towards zero, which before 1970 is upwards.
        if (part.Windows[0].From >= 0)
        {
            return $"intDiv({time}, {width}) AS bucket";
        }

        return $"intDiv({time}, toInt64({width})) - ({time} % toInt64({width}) < 0) AS bucket";
    }
}
