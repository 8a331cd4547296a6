using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>
/// The one definition of Q1 to Q5 on the store's tables. The API runs these statements, and the dashboards run them as
/// the views of <see cref="QueryViews"/>. A bucket comes out as its number, counted from the Unix epoch, and each
/// function as a column of its name.
/// </summary>
/// <param name="sensors">An SQL array of the sensors' ids.</param>
/// <param name="every">The width of a bucket in nanoseconds, or zero for one bucket over the whole window.</param>
internal sealed class QuestionSql(string sensors, SqlInteger every, IReadOnlyList<TierPart> plan)
{
    /// <summary>Q1, for a plan that has only raw samples.</summary>
    public string Raw() => $"SELECT sensor_id, time, ordinal, value, status, kind, remainder, text\n{From(plan.Single())}";

    /// <summary>Q2: the buckets with a sample below <paramref name="min"/> or above <paramref name="max"/>.</summary>
    /// <param name="min">SQL for a limit. If that is NULL, nothing is below it.</param>
    /// <param name="groups">The columns that tell one row of the answer from another.</param>
    public string OutOfRange(string min, string max, string groups = "bucket")
    {
        string extremes = Select(groups, [AggregateFunction.Min, AggregateFunction.Max]);
        return $"{extremes}\nGROUP BY {groups}\nHAVING min < {min} OR max > {max}";
    }

    /// <summary>Q3 over all sensors together. It has no row if there is no sample.</summary>
    public string Aggregate(params AggregateFunction[] functions) =>
        $"{Select("toUInt64(0) AS all_sensors", functions)}\nHAVING count() > 0";

    /// <summary>Q3 for each sensor, and with the id 0 for all of them together.</summary>
    public string AggregateBySensor(params AggregateFunction[] functions) =>
        $"{Select("sensor_id", functions)}\nGROUP BY sensor_id WITH ROLLUP\nHAVING count() > 0";

    /// <summary>Q4.</summary>
    public string Downsample(params AggregateFunction[] functions) =>
        $"{Select("bucket, sensor_id", functions)}\nGROUP BY bucket, sensor_id";

    /// <summary>Q5 of the first and the last of the sensors, for the buckets that both have.</summary>
    public string Compare(CompareOperation operation, params AggregateFunction[] functions)
    {
        string isFirst = $"sensor_id = {sensors}[1]";
        string isSecond = $"sensor_id = {sensors}[-1]";
        IEnumerable<string> results = functions
            .Select(Aggregates.NameOf)
            .Select(name =>
                $"anyIf(each.{name}, {isFirst}) {OperatorOf(operation)} anyIf(each.{name}, {isSecond}) AS {name}"
            );
        return $"""
            SELECT bucket,
            {SqlText.Indent(string.Join(",\n", results))}
            FROM {SqlText.Subquery(Downsample(functions))} AS each
            GROUP BY bucket
            HAVING countIf({isFirst}) > 0 AND countIf({isSecond}) > 0
            """;
    }

    // PREWHERE is said outright, because choosing it takes the planner a quarter of a small query's time.
    public string From(TierPart part) =>
        $"FROM {part.Tier.Table}\nPREWHERE sensor_id IN {sensors} AND {part.TimeCondition}";

    /// <summary>Gives the number of the bucket that holds a time.</summary>
    public static string BucketOf(string time, SqlInteger width)
    {
        if (width.Value == 0)
        {
            return "0";
        }

        // Division rounds towards zero, which before 1970 is upwards.
        string divisor = $"toInt64({SqlInteger.Max(width, 1)})";
        return $"intDiv({time}, {divisor}) - ({time} % {divisor} < 0)";
    }

    private static char OperatorOf(CompareOperation operation) =>
        operation switch
        {
            CompareOperation.Difference => '-',
            CompareOperation.Sum => '+',
            CompareOperation.Product => '*',
            _ => '/',
        };

    // Every tier gives rows in the shape of a rollup, and they are aggregated together.
    private string Select(string groups, AggregateFunction[] functions)
    {
        string[] columns = [.. functions.SelectMany(function => Aggregates.Of(function).Columns).Distinct()];
        IEnumerable<string> results = functions.Select(function =>
            $"{Aggregates.Of(function).Sql} AS {Aggregates.NameOf(function)}"
        );
        string tiers = string.Join("\nUNION ALL\n", plan.Select(part => RollupRows(part, columns)));
        return $"SELECT {groups},\n{SqlText.Indent(string.Join(",\n", results))}\nFROM {SqlText.Subquery(tiers)}";
    }

    private string RollupRows(TierPart part, string[] columns)
    {
        if (part.Tier != Tier.Raw)
        {
            string bucket = BucketOf("toUnixTimestamp64Second(time)", every.InSeconds());
            return $"SELECT {bucket} AS bucket,\n  sensor_id, {string.Join(", ", columns)}\n{From(part)} AND samples > 0";
        }

        IEnumerable<string> computed = columns.Select(column => $"{Aggregates.RollupFromSamples[column]} AS {column}");
        // With shards, a constant in GROUP BY is taken for the position of a column.
        string groups = every.Value == 0 ? "sensor_id" : "bucket, sensor_id";
        return $"""
            SELECT {BucketOf("toUnixTimestamp64Nano(time)", every)} AS bucket,
              sensor_id, {string.Join(", ", computed)}
            {From(part)}
              AND {Aggregates.IsGoodAndFinite}
            GROUP BY {groups}
            """;
    }
}
