using System.Data.Common;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>The statement that answers a query, and how its rows become those of the answer.</summary>
/// <param name="Cells">What it selects.</param>
/// <param name="From">Its FROM clause, with any WHERE.</param>
/// <param name="MaxRows">The most rows that it can give.</param>
internal sealed record RowQuery(
    string Cells,
    string From,
    string Order,
    Func<DbDataReader, object?[]> Decode,
    Int128 MaxRows
)
{
    public string Select => $"SELECT {Cells}, {ReadSession.RowTerminator} {From} ORDER BY {Order}";

    /// <summary>Its rows have the columns that <see cref="AnswerColumns.Of(Query)"/> gives.</summary>
    public static RowQuery Of(QueryScope scope)
    {
        if (scope.Query.ListsExcursions)
        {
            return Excursions(scope);
        }

        if (scope.Query.Functions.Contains(QueryFunction.TimeInState))
        {
            return TimeInState(scope);
        }

        return scope.Query.Kind switch
        {
            QuestionKind.Raw => Raw(scope),
            QuestionKind.OutOfRange => OutOfRange(scope),
            _ => Functions(scope),
        };
    }

    /// <summary>Gives the start, the end, the sensor and the value of each step of the held sensors.</summary>
    public static RowQuery Steps(QueryScope scope) =>
        new(
            $"start, end, {scope.SensorIndex}, value",
            $"FROM ({WeightedSteps.OfSamples(scope.Selection.Held!)})",
            "start, end",
            row => [row.GetInt64(0), row.GetInt64(1), scope.Sensors[row.GetInt32(2)], row.GetDouble(3)],
            Int128.MaxValue
        );

    private static RowQuery Raw(QueryScope scope) =>
        new(
            $"toUnixTimestamp64Nano(time), {scope.SensorIndex}, status, value, toUInt8(kind), remainder, text",
            $"FROM ({new QuestionSql(scope.Selection).Raw()})",
            "time, sensor_index, ordinal",
            row => [row.GetValue(0), scope.Sensors[row.GetInt32(1)], SampleAt(row, 3), row.GetValue(2)],
            Int128.MaxValue
        );

    private static RowQuery OutOfRange(QueryScope scope)
    {
        string min = SqlText.Exactly(scope.Query.Min);
        string max = SqlText.Exactly(scope.Query.Max);
        return new RowQuery(
            "bucket, min, max",
            $"FROM ({new QuestionSql(scope.Selection).OutOfRange(min, max)})",
            "bucket",
            row => [scope.Buckets.StartOf(row.GetInt64(0)), row.GetValue(1), row.GetValue(2)],
            MaxBuckets(scope)
        );
    }

    private static RowQuery Functions(QueryScope scope)
    {
        Query query = scope.Query;
        var question = new QuestionSql(scope.Selection);
        string results = string.Join(", ", query.Functions.Select(function => function.Name));

        // The standard deviation of a single sample, for one, is NULL, and gives no row.
        string From(string rows) => $"FROM ({rows}) WHERE coalesce({results}) IS NOT NULL";
        object?[] Results(DbDataReader row) => ReadSession.CellsOf(row, query.Functions.Count);
        long TimeOf(DbDataReader row) => scope.Buckets.StartOf(row.GetInt64(query.Functions.Count));
        string SensorOf(DbDataReader row) => scope.Sensors[row.GetInt32(row.FieldCount - 2)];

        return query.Kind switch
        {
            QuestionKind.Aggregate when query.IsWide => new RowQuery(
                $"{results}, {scope.SensorIndex}",
                From(question.Downsample(query.Functions)),
                "sensor_index",
                row => [SensorOf(row), .. Results(row)],
                scope.Sensors.Count
            ),
            QuestionKind.Aggregate => new RowQuery(
                results,
                From(question.Aggregate(query.Functions)),
                "tuple()",
                Results,
                1
            ),
            QuestionKind.Downsample => new RowQuery(
                $"{results}, bucket, {scope.SensorIndex}",
                From(question.Downsample(query.Functions)),
                "bucket, sensor_index",
                row => [TimeOf(row), SensorOf(row), .. Results(row)],
                MaxBuckets(scope) * scope.Sensors.Count
            ),
            _ => new RowQuery(
                $"{results}, bucket",
                From(question.Compare(query.Operation, query.Functions)),
                "bucket",
                row => [TimeOf(row), .. Results(row)],
                MaxBuckets(scope)
            ),
        };
    }

    private static RowQuery Excursions(QueryScope scope)
    {
        string min = SqlText.Exactly(scope.Query.Min);
        string max = SqlText.Exactly(scope.Query.Max);
        return new RowQuery(
            $"{scope.SensorIndex}, first_at, last_at, worst",
            $"FROM ({ExcursionSql.Of(scope.Selection.Stepped!, min, max)})",
            "first_at, sensor_index",
            row => [scope.Sensors[row.GetInt32(0)], row.GetValue(1), row.GetValue(2), row.GetValue(3)],
            Int128.MaxValue
        );
    }

    private static RowQuery TimeInState(QueryScope scope)
    {
        object?[] Decode(DbDataReader row)
        {
            object?[] cells = [scope.Sensors[row.GetInt32(1)], SampleAt(row, 3), row.GetValue(2)];
            return scope.Buckets.IsWholeWindow ? cells : [scope.Buckets.StartOf(row.GetInt64(0)), .. cells];
        }

        return new RowQuery(
            $"bucket, {scope.SensorIndex}, seconds, value, kind, remainder, text",
            $"FROM ({TimeInStateSql.Of(scope.Selection.Stepped!, scope.Buckets)})",
            "bucket, sensor_index, value, remainder, kind, text",
            Decode,
            Int128.MaxValue
        );
    }

    private static Int128 MaxBuckets(QueryScope scope) =>
        (scope.Query.Window.Length / scope.Query.Every.Nanoseconds()) + 3;

    // The cells are the value, the kind, the remainder and the text.
    private static SampleValue SampleAt(DbDataReader row, int first)
    {
        var kind = (ValueKind)row.GetByte(first + 1);
        if (kind == ValueKind.Text)
        {
            return SampleValue.Of(row.GetString(first + 3));
        }

        return new SampleValue(kind, row.GetDouble(first), row.GetInt16(first + 2));
    }
}
