using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>
/// Q1 to Q5 in SQL, for the views of <see cref="QueryViews"/>. A bucket comes out as its number, and each function as a
/// column of its name, which is NULL where it has no value.
/// </summary>
internal sealed class QuestionSql(Selection selection)
{
    /// <summary>Q1, for a plan that has only raw samples.</summary>
    public string Raw() =>
        $"SELECT sensor_id, time, ordinal, value, status, kind, remainder, text\n{selection.From(selection.Plan.Single())}";

    /// <summary>Q2: each sensor's buckets with a value below <paramref name="min"/> or above <paramref name="max"/>.</summary>
    /// <param name="min">SQL for a limit. If that is NULL, nothing is below it.</param>
    public string OutOfRange(string min, string max)
    {
        const string Groups = "bucket, sensor_id";
        string extremes = Select(
            Groups,
            [QueryFunction.Of(AggregateFunction.Min), QueryFunction.Of(AggregateFunction.Max)]
        );
        return $"{extremes}\nGROUP BY {Groups}\nHAVING min < {min} OR max > {max}";
    }

    /// <summary>Q3 for each sensor, and with the id 0 for all of them together.</summary>
    public string AggregateBySensor(IReadOnlyList<QueryFunction> functions) =>
        $"{Select("sensor_id", functions)}\nGROUP BY sensor_id WITH ROLLUP\nHAVING count() > 0";

    /// <summary>Q4.</summary>
    public string Downsample(IReadOnlyList<QueryFunction> functions) =>
        $"{Select("bucket, sensor_id", functions)}\nGROUP BY bucket, sensor_id";

    /// <summary>Q5: the first of the sensors minus the last, for the buckets that both have.</summary>
    public string Compare(IReadOnlyList<QueryFunction> functions)
    {
        string isFirst = $"sensor_id = {selection.Sensors}[1]";
        string isSecond = $"sensor_id = {selection.Sensors}[-1]";
        IEnumerable<string> results = functions
            .Select(function => function.Name)
            .Select(name => $"anyIf(each.{name}, {isFirst}) - anyIf(each.{name}, {isSecond}) AS {name}");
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

    private string Select(string groups, IReadOnlyList<QueryFunction> functions)
    {
        List<Formula> formulas = [.. functions.Select(function => Aggregates.Of(function, selection.Held?.Sensors))];
        string[] columns = [.. formulas.SelectMany(formula => formula.Columns).Distinct()];
        IEnumerable<string> results = functions.Zip(formulas, (function, formula) =>
            $"{formula.Sql} AS {function.Name}"
        );
        string rows = new PartialRows(selection, columns).All();
        return $"SELECT {groups},\n{SqlText.Indent(string.Join(",\n", results))}\nFROM {SqlText.Subquery(rows)}";
    }
}
