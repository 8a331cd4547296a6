using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Rejects a row whose cells do not line up with the table's columns.</summary>
internal sealed class RowWidths(Reading reading, Columns columns, char separator)
{
    // A row that ends before this column may have lost a cell further left, and shifted its numbers.
    private readonly int lastNumberColumn = Array.FindLastIndex(columns.All, column =>
        column.HoldsNumbers && !IsFilledOnce(column)
    );
    private int previousCount = columns.All.Length;
    private long shortRows;
    private long firstShortLine;

    public bool Accepts(Cells cells)
    {
        int expected = columns.All.Length;
        if (cells.Width() > expected)
        {
            string flag = NamedColumns.Flag(
                reading.Options,
                Enumerable.Range(expected, Math.Min(cells.Width() - expected, 50)).Select(at => (at, $"column{at + 1}"))
            );
            string commas = separator == ',' ? " Between commas, a number with a comma in it needs quotes." : "";
            return reading.Reject(Problem(cells), $"If the header lacks its last names, pass {flag}.{commas}");
        }

        if (cells.Count < expected && !AcceptsShort(cells))
        {
            return false;
        }

        foreach (TableColumn column in columns.Unnamed)
        {
            if (!cells[column.Index].IsEmpty)
            {
                IEnumerable<TableColumn> filled = columns.Unnamed.Where(one => one == column || one.First != "");
                string flag = NamedColumns.Flag(
                    reading.Options,
                    filled.Select(one => (one.Index, NamedColumns.SensorEntry(one)))
                );
                return reading.Reject(
                    $"{Words.Quote(cells[column.Index])} stands in {column.Label}, which has no heading",
                    $"To name that column, pass {flag}."
                );
            }
        }

        previousCount = cells.Count;
        return true;
    }

    public void Finish()
    {
        if (shortRows > 0)
        {
            reading.Note(
                $"{Words.Count(shortRows, "row")} with fewer cells than the header, "
                    + $"the first in line {firstShortLine}: "
                    + "the last cells are taken as empty"
            );
        }
    }

    // Some loggers give their serial number in the first row only.
    private static bool IsFilledOnce(TableColumn column) =>
        column.Cells is [_, "", "", ..] && column.Cells[1..].All(cell => cell == "");

    private string Problem(Cells cells) =>
        $"it has {Words.Count(cells.Count, "cell")} where the table has {columns.All.Length}";

    private bool AcceptsShort(Cells cells)
    {
        if (reading.LineIsOpen && cells.Count < previousCount)
        {
            return reading.Reject(Problem(cells));
        }

        bool hasValues = cells.Width() > columns.Values[0].Index;
        bool mayBeShifted = separator == ' ' || (cells.Count <= lastNumberColumn && hasValues);
        if (mayBeShifted && !reading.Options.AllowShortRows)
        {
            return reading.Reject(
                Problem(cells),
                "If the cells that such rows lack are their last, pass --allow-short-rows."
            );
        }

        if (shortRows++ == 0)
        {
            firstShortLine = reading.Line;
        }

        return true;
    }
}
