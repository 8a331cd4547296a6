using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Where a text's table begins, and how its cells are separated.</summary>
/// <param name="HeaderLine">0 if the table has no header.</param>
/// <param name="Headings">One for each column. Empty where a column has none.</param>
/// <param name="Units">The row of units, or nothing.</param>
/// <param name="Rows">The cells of its first rows.</param>
/// <param name="Preamble">All lines before its first row.</param>
internal sealed record TableHead(
    char Separator,
    long HeaderLine,
    string[] Headings,
    string[] Units,
    IReadOnlyList<string[]> Rows,
    Preamble Preamble
)
{
    /// <summary>Whether its rows have dates, or its header names a time.</summary>
    public bool HasTimes { get; init; }

    /// <summary>Whether it is a Campbell Scientific logger's table.</summary>
    public bool IsToa5
    {
        get
        {
            if (Units is ["TS", "RN", ..])
            {
                return true;
            }

            if (HeaderLine <= 1)
            {
                return false;
            }

            string lineAboveHeader = Preamble.Lines[(int)HeaderLine - 2];
            return lineAboveHeader.AsSpan().TrimStart("\" ").StartsWith("TOA5");
        }
    }

    public TableColumn[] Columns(ImportOptions options)
    {
        int widestRow = Rows.Select(row => row.Length).DefaultIfEmpty().Max();
        int width = Math.Max(Headings.Length, Math.Min(ColumnOptions.Count(options), widestRow));
        return [.. Enumerable.Range(0, width).Select(Column)];
    }

    private TableColumn Column(int index)
    {
        string heading = Headings.ElementAtOrDefault(index) ?? "";
        string unit = Units.ElementAtOrDefault(index) ?? "";
        string[] cells = [.. Rows.Select(row => row.ElementAtOrDefault(index) ?? "")];
        return new TableColumn(index, heading, cells) { Unit = Tables.Headings.AsUnit(unit) };
    }
}
