using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>
/// The one definition of Q1 to Q5 on the store's tables. The API runs these statements, and the dashboards run them as
/// the views of <see cref="QueryViews"/>. A bucket comes out as its number, and each function as a column of its name,
/// which is NULL where it has no value.
/// </summary>
internal sealed class QuestionSql(Selection selection)
{
    /// <summary>Q1, for a plan that has only raw samples.</summary>
    public string Raw() =>
        $"SELECT sensor_id, time, ordinal, value, status, kind, remainder, text\n{selection.From(selection.Plan.Single())}";

    /// <summary>Q2: the buckets with a value below <paramref name="min"/> or above <paramref name="max"/>.</summary>
    /// <param name="min">SQL for a limit. If that is NULL, nothing is below it.</param>
    /// <param name="groups">The columns that tell one row of the answer from another.</param>
    public string OutOfRange(string min, string max, string groups = "bucket")
    {
        string extremes = Select(
            groups,
            [QueryFunction.Of(AggregateFunction.Min), QueryFunction.Of(AggregateFunction.Max)]
        );
        return $"{extremes}\nGROUP BY {groups}\nHAVING min < {min} OR max > {max}";
    }

    /// <summary>Q3 over all sensors together. It has no row if there is no value.</summary>
    public string Aggregate(IReadOnlyList<QueryFunction> functions) =>
        $"{Select("toUInt64(0) AS all_sensors", functions)}\nHAVING count() > 0";

    /// <summary>Q3 for each sensor, and with the id 0 for all of them together.</summary>
    public string AggregateBySensor(IReadOnlyList<QueryFunction> functions) =>
        $"{Select("sensor_id", functions)}\nGROUP BY sensor_id WITH ROLLUP\nHAVING count() > 0";

    /// <summary>Q4.</summary>
    public string Downsample(IReadOnlyList<QueryFunction> functions) =>
        $"{Select("bucket, sensor_id", functions)}\nGROUP BY bucket, sensor_id";

    /// <summary>Q5 of the first and the last of the sensors, for the buckets that both have.</summary>
    public string Compare(CompareOperation operation, IReadOnlyList<QueryFunction> functions)
    {
        string isFirst = $"sensor_id = {selection.Sensors}[1]";
        string isSecond = $"sensor_id = {selection.Sensors}[-1]";
        IEnumerable<string> results = functions
            .Select(function => function.Name)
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

    /// <summary>Gives the number of the bucket that holds a time, counted from the Unix epoch.</summary>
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

    private string Select(string groups, IReadOnlyList<QueryFunction> functions)
    {
        List<Formula> formulas = [.. functions.Select(function => Aggregates.Of(function, selection.Held?.Sensors))];
        if (formulas.Exists(formula => formula.IsStatistic) && formulas.Exists(formula => formula.HasRowsOfItsOwn))
        {
            formulas = formulas.ConvertAll(Aggregates.OnlyWithValues);
        }

        string[] columns = [.. formulas.SelectMany(formula => formula.Columns).Distinct()];
        IEnumerable<string> results = functions.Zip(formulas, (function, formula) =>
            $"{formula.Sql} AS {function.Name}"
        );
        string rows = new PartialRows(selection, columns).All();
        return $"SELECT {groups},\n{SqlText.Indent(string.Join(",\n", results))}\nFROM {SqlText.Subquery(rows)}";
    }
}
