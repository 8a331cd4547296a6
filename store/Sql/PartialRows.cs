namespace SciTS.Store.Sql;

/// <summary>
/// The rows that a question aggregates. Each tier and the steps give rows of one shape, for a bucket and
/// a sensor. A column that a source does not have gets a value that changes no aggregate.
/// </summary>
/// <param name="columns">Those that the question's formulas read.</param>
internal sealed class PartialRows(Selection selection, string[] columns)
{
    private static readonly Dictionary<string, string> Neutral = new()
    {
        ["samples"] = "toUInt64(0)",
        ["total"] = "0.",
        ["lowest"] = "inf",
        ["highest"] = "-inf",
        ["spread"] = "arrayReduce('varSampStableState', emptyArrayFloat64())",
        ["first_sample"] = Aggregates.NoFirstSample,
        ["last_sample"] = Aggregates.NoLastSample,
        ["known"] = "0.",
        ["area"] = "0.",
        ["squares"] = "0.",
    };

    public string All()
    {
        List<string> sources = [.. selection.Plan.Select(TierRows)];
        if (selection.Held is { } held)
        {
            sources.Add(StepRows(held));
        }

        return string.Join("\nUNION ALL\n", sources);
    }

    private string Rows(Dictionary<string, string> given, string from, string bucket = "bucket")
    {
        IEnumerable<string> cells = columns.Select(column =>
        {
            string sql = given.GetValueOrDefault(column) ?? Neutral[column];
            return sql == column ? column : $"{sql} AS {column}";
        });
        return $"SELECT {bucket},\n  sensor_id, {string.Join(", ", cells)}\n{from}";
    }

    private string PiecesOf(Timeline timeline) =>
        $"FROM {SqlText.Subquery(new WeightedSteps(timeline, selection.Buckets).Pieces())} AS pieces";

    private string TierRows(TierPart part)
    {
        Buckets buckets = selection.Buckets;
        if (part.Tier != Tier.Raw)
        {
            Dictionary<string, string> stored = Aggregates.RollupFromSamples.Keys.ToDictionary(column => column);

            return Rows(
                stored,
                $"{selection.From(part)} AND samples > 0",
                $"{buckets.NumberAtSecond("toUnixTimestamp64Second(time)")} AS bucket"
            );
        }

        // With shards, a constant in GROUP BY is taken for the position of a column.
        string groups = buckets.IsWholeWindow ? "sensor_id" : "bucket, sensor_id";
        return Rows(
            new(Aggregates.RollupFromSamples),
            $"{selection.From(part)}\n  AND {Aggregates.IsGoodAndFinite}\nGROUP BY {groups}",
            $"{buckets.NumberAt("toUnixTimestamp64Nano(time)")} AS bucket"
        );
    }

    // A step ranks after the samples of its start. The extremes and ends of a summary are in the rollup's own row.
    private string StepRows(Timeline held)
    {
        string sample = $"(piece_start, {uint.MaxValue}, value)";
        Dictionary<string, string> given = new()
        {
            ["lowest"] = "if(is_sample, value, inf)",
            ["highest"] = "if(is_sample, value, -inf)",
            ["first_sample"] = $"if(is_sample, {sample}, {Aggregates.NoFirstSample})",
            ["last_sample"] = $"if(is_sample, {sample}, {Aggregates.NoLastSample})",
            ["known"] = "known",
            ["area"] = "area",
            ["squares"] = "squares",
        };
        return Rows(given, PiecesOf(held));
    }
}
