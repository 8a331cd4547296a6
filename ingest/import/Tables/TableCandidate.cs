namespace SciTS.Ingest.Import.Tables;

/// <summary>One way to read a text's first lines as a table.</summary>
/// <param name="Header">Null if it has none.</param>
/// <param name="Between">The rows between the header and the first of <paramref name="Rows"/>.</param>
/// <param name="Rows">Those that have a time where the first has one.</param>
/// <param name="NamesTime">Whether the header names a time column.</param>
internal sealed record TableCandidate(
    char Separator,
    HeadRow? Header,
    HeadRow[] Between,
    HeadRow[] Rows,
    bool NamesTime
)
{
    /// <summary>How well the header covers the first row, from 0 to 2.</summary>
    public int Fit
    {
        get
        {
            if (Rows is not [var first, ..])
            {
                return 0;
            }

            return Math.Clamp(Names().Length - first.Cells.Length + 2, 0, 2);
        }
    }

    /// <summary>
    /// The header's cells, without a leading # or %. Between blanks, a unit in brackets joins its name.
    /// </summary>
    public static string[] HeadingsOf(HeadRow header, char separator)
    {
        string[] headings = header.Cells;
        string first = headings[0];
        if (first.Length > 1 && first[0] is '#' or '%')
        {
            headings = [first.TrimStart('#', '%', ' '), .. headings[1..]];
        }

        if (separator != ' ')
        {
            return headings;
        }

        List<string> joined = [];
        foreach (string word in headings.SkipWhile(word => word is "#" or "%" or ""))
        {
            if (word is ['[' or '(', ..] && joined.Count > 0)
            {
                joined[^1] += $" {word}";
            }
            else
            {
                joined.Add(word);
            }
        }

        return [.. joined];
    }

    public static bool IsUnits(HeadRow row) =>
        row.IsWords && row.Cells.All(cell => cell is "" or "-" or ['[' or '(', ..] || Headings.IsUnit(cell));

    public TableHead ToHead(IReadOnlyList<string> lines)
    {
        string[] headings = Names();
        HeadRow[] words = [.. Between.TakeWhile(BelongsToHeader)];
        string[] units = Units(words, headings.Length);
        if (HasRowNames(headings))
        {
            headings = ["", .. headings];
        }

        int lastLine = Header is null ? Rows[0].Line - 1 : words.LastOrDefault(Header).LastLine;
        var preamble = new Preamble([.. lines.Take(lastLine)]);
        return new TableHead(
            Separator,
            Header?.Line ?? 0,
            headings,
            units,
            [.. Rows.Select(row => row.Cells)],
            preamble
        )
        {
            HasTimes = NamesTime || Rows is [{ HasDate: true }, ..],
        };
    }

    private string[] Names()
    {
        if (Header is null)
        {
            return [.. Enumerable.Repeat("", Rows.Max(row => row.Cells.Length))];
        }

        // Blanks split a date from its time of day in the rows, while the header has one heading for both.
        List<string> headings = [.. HeadingsOf(Header, Separator)];
        HeadRow? first = Rows.FirstOrDefault();
        if (Separator == ' ' && first is { HasDate: true } && first.Cells.Length > headings.Count)
        {
            int clock = Array.IndexOf(first.Shapes, Shape.Clock);
            bool hasRowNumbers = first.Cells.Length > headings.Count + 1 && first.Cells[0] == "1";
            if (clock > 0 && clock <= headings.Count && !hasRowNumbers)
            {
                headings.Insert(clock, "time of day");
            }
        }

        return [.. headings];
    }

    // A row with numbers may be a row of samples with a bad time, so it must not be skipped as part of the header.
    private static bool BelongsToHeader(HeadRow row)
    {
        if (row.IsComment)
        {
            return true;
        }

        if (row.IsWords && !row.Cells.Any(MayBeBadTime))
        {
            return true;
        }

        return !row.HasClockOrDate && row.Cells.Count(Headings.IsUnit) > row.NumberCells;
    }

    private static bool MayBeBadTime(string cell) => StartsWithDigit(cell) && cell.Count(char.IsAsciiDigit) > 3;

    private static bool StartsWithDigit(string cell) => cell.Length > 0 && char.IsAsciiDigit(cell[0]);

    private static int CountUnits(HeadRow row) => row.Cells.Count(cell => Headings.IsUnit(Headings.AsUnit(cell) ?? ""));

    private bool MayHoldUnits(HeadRow row, int width)
    {
        bool isRuler = row.Cells.Any(cell => cell.Contains("--", StringComparison.Ordinal));
        if (row.Cells.Length < 2 || isRuler || row.Cells.All(StartsWithDigit))
        {
            return false;
        }

        bool followsHeader = row.Line == Header!.LastLine + 1 && !row.IsComment;
        return followsHeader || row.Cells.Count(Headings.IsUnit) * 3 > width;
    }

    private string[] Units(HeadRow[] words, int width)
    {
        HeadRow? best = words.Where(row => MayHoldUnits(row, width)).MaxBy(CountUnits);
        if (best is null)
        {
            return [];
        }

        // Between blanks, the time column's empty unit makes no cell, so the units are aligned to the right.
        int lacking = Math.Max(0, width - best.Cells.Length);
        if (Separator == ' ')
        {
            return [.. Enumerable.Repeat("", lacking), .. best.Cells.TakeLast(width)];
        }

        return best.Cells;
    }

    // R writes no heading above its row names, so each heading stands one column too far to the left.
    private bool HasRowNames(string[] headings)
    {
        if (Header is null || Rows.Length == 0 || Rows.Max(row => row.Cells.Length) != headings.Length + 1)
        {
            return false;
        }

        int named = Array.FindIndex(headings, heading => Headings.RoleOf(heading) == Role.Time);
        bool timeIsShifted = named >= 0 && Rows[0][named] < Shape.Count && Rows[0][named + 1] >= Shape.Count;
        bool timeIsRowName = !headings.Any(Headings.MayNameTime) && Rows[0][0] >= Shape.Date && Separator != ',';
        bool isNumbered = Rows.Length > 1 && Rows.Index().All(row => row.Item.Cells[0] == $"{row.Index + 1}");
        return timeIsShifted || timeIsRowName || (isNumbered && named != 0);
    }
}
