using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Rejects a row whose cells do not line up with the table's columns.</summary>
internal sealed class RowWidthCheck(ReadContext context, TableSchema columns, char separator)
{
    // A row that ends before this column may have lost a cell further left, and shifted its numbers.
    private readonly int lastNumberColumn = Array.FindLastIndex(columns.All, column =>
        column.HoldsNumbers && !IsFilledOnce(column)
    );
    private int previousCount = columns.All.Length;
    private long shortRows;
    private long firstShortLine;

    public bool Accepts(DelimitedRow cells)
    {
        int expected = columns.All.Length;
        if (cells.Width() > expected)
        {
            return RejectLong(cells);
        }

        if (cells.Count < expected && !AcceptsShort(cells))
        {
            return false;
        }

        foreach (TableColumn column in columns.Unnamed)
        {
            if (!cells[column.Index].IsEmpty)
            {
                return RejectUnnamed(column, cells[column.Index]);
            }
        }

        previousCount = cells.Count;
        return true;
    }

    public void Finish()
    {
        if (shortRows > 0)
        {
            context.Note(
                $"{MessageText.Count(shortRows, "row")} with fewer cells than the header, "
                    + $"the first in line {firstShortLine}: "
                    + "the last cells are taken as empty"
            );
        }
    }

    // Some loggers give their serial number in the first row only.
    private static bool IsFilledOnce(TableColumn column) =>
        column.Cells.Length >= 3 && column.Cells.Skip(1).All(cell => cell == "");

    private bool RejectLong(DelimitedRow cells)
    {
        const int MaxSuggested = 50;
        int expected = columns.All.Length;
        IEnumerable<int> extra = Enumerable.Range(expected, Math.Min(cells.Width() - expected, MaxSuggested));
        string flag = ColumnOptions.Flag(context.Options, extra.Select(at => (at, $"column{at + 1}")));
        string remedy = $"If the header lacks its last names, pass {flag}.";
        if (separator == ',')
        {
            remedy += " Between commas, a number with a comma in it needs quotes.";
        }

        return context.Reject(Problem(cells), remedy);
    }

    private bool RejectUnnamed(TableColumn column, ReadOnlySpan<char> cell)
    {
        IEnumerable<TableColumn> filled = columns.Unnamed.Where(one => one == column || one.First != "");
        string flag = ColumnOptions.Flag(
            context.Options,
            filled.Select(one => (one.Index, ColumnOptions.SensorEntry(one)))
        );
        return context.Reject(
            $"{MessageText.Quote(cell)} stands in {column.Label}, which has no heading",
            $"To name that column, pass {flag}."
        );
    }

    private string Problem(DelimitedRow cells) =>
        $"it has {MessageText.Count(cells.Count, "cell")} where the table has {columns.All.Length}";

    private bool AcceptsShort(DelimitedRow cells)
    {
        if (context.LineMayBeCut && cells.Count < previousCount)
        {
            return context.Reject(Problem(cells));
        }

        bool hasValues = cells.Width() > columns.Values[0].Index;
        bool mayBeShifted = separator == ' ' || (cells.Count <= lastNumberColumn && hasValues);
        if (mayBeShifted && !context.Options.AllowShortRows)
        {
            return context.Reject(
                Problem(cells),
                "If the cells that such rows lack are their last, pass --allow-short-rows."
            );
        }

        if (shortRows++ == 0)
        {
            firstShortLine = context.Line;
        }

        return true;
    }
}
