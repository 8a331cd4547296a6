using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Store.Queries;

/// <summary>Turns an answer with a row for each sensor into one with a column for each.</summary>
internal sealed class WideAnswer
{
    private readonly Query query;
    private readonly Dictionary<string, int> firstColumnOf = [];
    private readonly List<AnswerColumn> columns = [];
    private readonly int timeColumns;

    public WideAnswer(Query query, List<string> sensors)
    {
        this.query = query;
        if (query.Kind != QuestionKind.Aggregate)
        {
            columns.Add(new AnswerColumn("time", ColumnType.Time));
            timeColumns = 1;
        }

        foreach (string sensor in sensors)
        {
            firstColumnOf[sensor] = columns.Count;
            columns.AddRange(ColumnsOf(sensor));
        }

        if (columns.Count > QueryLimits.WideColumns)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"A wide answer has at most {QueryLimits.WideColumns} columns, and this would have {columns.Count}.",
                "Choose fewer sensors, or leave 'wide' out."
            );
        }

        if (columns.CountBy(column => column.Name).FirstOrDefault(name => name.Value > 1).Key is { } repeated)
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"A wide answer would have two columns that are called {Printable.Quote(repeated)}.",
                "Leave 'wide' out."
            );
        }
    }

    public Answer Of(IAsyncEnumerable<object?[]> rows) => new(columns, WidenAsync(rows));

    private IEnumerable<AnswerColumn> ColumnsOf(string sensor)
    {
        if (query.Kind == QuestionKind.Raw)
        {
            return [new AnswerColumn(sensor, ColumnType.Reading)];
        }

        return query.Functions.Select(function => new AnswerColumn(
            query.Functions.Count == 1 ? sensor : $"{sensor} {function.Name}",
            ColumnType.Number
        ));
    }

    // A sensor's second sample of one time begins another row.
    private async IAsyncEnumerable<object?[]> WidenAsync(IAsyncEnumerable<object?[]> rows)
    {
        object?[]? wide = null;
        int previousColumn = -1;
        await foreach (object?[] row in rows)
        {
            int column = firstColumnOf[(string)row[timeColumns]!];
            if (wide is not null && (column == previousColumn || (timeColumns > 0 && !Equals(wide[0], row[0]))))
            {
                yield return wide;
                wide = null;
            }

            wide ??= new object?[columns.Count];
            Array.Copy(row, wide, timeColumns);
            CellsOf(row).CopyTo(wide, column);
            previousColumn = column;
        }

        if (wide is not null)
        {
            yield return wide;
        }
    }

    // With no column for the status, a sample that is not Good must not look like a reading.
    private object?[] CellsOf(object?[] row) =>
        row switch
        {
            [_, _, SampleValue sample, uint status] => [Status.IsGood(status) ? sample : SampleValue.Of(double.NaN)],
            _ => row[(timeColumns + 1)..],
        };
}
