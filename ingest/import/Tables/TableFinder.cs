using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the table in a text's first lines, below any preamble, by trying each header and separator.</summary>
internal sealed class TableFinder(ImportOptions options, char separator, List<HeadRow> rows)
{
    // Units, statistics and a ruler may stand between a header and its first row.
    private const int HeaderReach = 8;
    private const int MaxCandidates = 40;
    private const int RowsKept = 500;

    public static TableHead? Find(InputFile file, ImportOptions options, FirstLines head)
    {
        TableCandidate? best = Best(options, head.Lines);
        bool goesOn = best is { Rows: [.., var last] } && last.LastLine * 2 > head.Lines.Count && best.Rows.Length > 1;
        if (!goesOn && !head.AreAll)
        {
            head = FirstLines.Read(file, options.Encoding, ImportLimits.HeadLines, ImportLimits.HeadCharacters);
            best = Best(options, head.Lines);
        }

        if (best is null)
        {
            return null;
        }

        return (best with { Rows = [.. best.Rows.Take(RowsKept)] }).ToHead(head.Lines);
    }

    private static TableCandidate? Best(ImportOptions options, List<string> lines)
    {
        char? stated = options.Separator ?? StatedSeparator(lines);
        char[] separators = stated is { } only ? [only] : ['\t', ';', ',', '|', ' '];
        TableCandidate[] all =
        [
            .. separators.SelectMany(one => new TableFinder(options, one, HeadRow.Split(lines, one)).Candidates()),
        ];

        // Blanks split any title and any date from its time, so they come last.
        return all.Where(one => !all.Any(later => IsPreambleOf(one, later)))
            .OrderByDescending(one =>
                (one.Rows.Length > 0, one.Separator != ' ', one.NamesTime, one.Rows.Length, one.Fit)
            )
            .FirstOrDefault();
    }

    private static char? StatedSeparator(List<string> lines)
    {
        if (lines is [var first, ..] && first.Trim('"', ' ') is ['s' or 'S', 'e' or 'E', 'p' or 'P', '=', var one, ..])
        {
            return one;
        }

        return null;
    }

    // Settings and calibrations look like small tables too.
    private static bool IsPreambleOf(TableCandidate one, TableCandidate later)
    {
        if (one.Rows.Length == 0 || later.Rows.Length == 0 || one.Rows[^1].Line >= later.Rows[0].Line)
        {
            return false;
        }

        if (one.NamesTime)
        {
            return one.Rows.Length == 1 && later.Rows.Length > (later.NamesTime ? 1 : 10);
        }

        return later.NamesTime || later.Rows.Length > one.Rows.Length;
    }

    private IEnumerable<TableCandidate> Candidates()
    {
        if (options.HeaderLine is { } line)
        {
            int at = rows.FindIndex(row => row.Line == line);
            if (at < 0 || (rows[at].Cells.Length < 2 && options.Columns is null))
            {
                return [];
            }

            return [Below(at)];
        }

        // Of two headers with the same rows, the lower one is the table's.
        IEnumerable<int> headers = Enumerable
            .Range(0, rows.Count)
            .Where(IsHeaderWithTime)
            .Take(MaxCandidates)
            .Reverse();
        return headers.Select(Below).Concat(FromRows());
    }

    private int[] TimeHeadings(HeadRow row)
    {
        string[] headings = TableCandidate.HeadingsOf(row, separator);
        return [.. Enumerable.Range(0, headings.Length).Where(column => NamesTime(headings[column]))];
    }

    private bool NamesTime(string heading)
    {
        if (options.TimeColumn is { } named)
        {
            return heading.Equals(named, StringComparison.OrdinalIgnoreCase) || Headings.Split(heading).Name == named;
        }

        return Headings.RoleOf(heading) == Role.Time;
    }

    // A row of units such as "TS,RN" names a time too.
    private bool IsHeaderWithTime(int at)
    {
        bool Names(HeadRow row) => !row.HasClockOrDate && row.Cells.Length > 1 && TimeHeadings(row).Length > 0;
        HeadRow row = rows[at];
        bool isSecondRow =
            at > 0
            && rows[at - 1] is { IsComment: false } above
            && above.LastLine + 1 == row.Line
            && above.Cells.Length >= row.Cells.Length
            && Names(above);
        return !isSecondRow
            && Names(row)
            && !(row.NumberCells > 0 && at > 0 && rows[at - 1].IsData && row.Shapes.Contains(Shape.Count));
    }

    /// <summary>The table below a header.</summary>
    private TableCandidate Below(int at)
    {
        HeadRow header = rows[at];
        int[] named = TimeHeadings(header);
        int width = TableCandidate.HeadingsOf(header, separator).Length;
        bool HasTime(HeadRow row) =>
            !row.IsComment
            && row.Cells.Length > 1
            && (row.HasDate || (named is [] ? row.IsData : named.Any(column => HasTimeIn(row, column))));
        bool HasTimeIn(HeadRow row, int column) =>
            row[column] >= Shape.Number
            || IsShifted(row, column)
            || ElapsedTimes.IsDuration(row.Cells.ElementAtOrDefault(column));
        bool IsShifted(HeadRow row, int column) => row.Cells.Length == width + 1 && row[column + 1] >= Shape.Count;

        int first = rows.FindIndex(at + 1, Math.Min(HeaderReach, rows.Count - at - 1), HasTime);
        if (first < 0)
        {
            return new TableCandidate(separator, header, [], [], named is not []);
        }

        HeadRow row = rows[first];
        int time = row.HasDate
            ? row.TimeColumn
            : named.FirstOrDefault(column => row[column] >= Shape.Number, row.TimeColumn);
        HeadRow[] body = RowsLike(first, time);

        // A sentence such as "Time since the start" names no column of wider or narrower rows.
        bool fits =
            separator != ' '
            || row.Cells.Length - width is >= 0 and <= 2
            || (width > row.Cells.Length && first == at + 1);
        bool isSetting = width + 1 < row.Cells.Length && (first > at + 1 || header.NumberCells > 0);
        bool isHeader = options.HeaderLine is not null || (fits && !isSetting);
        return new TableCandidate(separator, header, [.. rows[(at + 1)..first]], isHeader ? body : [], named is not []);
    }

    private HeadRow[] RowsLike(int first, int time) =>
        [.. rows.Skip(first).Where(row => row.Cells.Length > 1 && row.IsLike(rows[first], time))];

    /// <summary>Tables whose header names no time, or that have none, are found by their rows.</summary>
    private IEnumerable<TableCandidate> FromRows()
    {
        IEnumerable<int> firsts = Enumerable
            .Range(0, rows.Count)
            .Where(at => rows[at].IsData)
            .GroupBy(at => (rows[at].TimeColumn, rows[at].HasDate, rows[at].Cells.Length))
            .OrderByDescending(alike => alike.Count())
            .Take(MaxCandidates)
            .Select(alike => TopOfRun(alike.First()))
            .Distinct();
        foreach (int first in firsts)
        {
            HeadRow[] body = RowsLike(first, rows[first].TimeColumn);
            int header = HeaderAbove(first);
            if (header >= 0)
            {
                yield return new TableCandidate(
                    separator,
                    WithLevelAbove(header),
                    [.. rows[(header + 1)..first]],
                    body,
                    NamesTime: false
                );
            }
            else if ((rows[first].NumberCells > 0 || separator != ' ') && !IsMuchNarrower(rows[first], body))
            {
                yield return new TableCandidate(separator, Header: null, [], body, NamesTime: false);
            }
        }
    }

    // Pandas writes a header of two levels in two lines, each with an empty first cell.
    private HeadRow WithLevelAbove(int at)
    {
        HeadRow header = rows[at];
        if (at == 0 || header.Cells[0] != "" || rows[at - 1] is not { Cells: ["", ..], IsWords: true } above)
        {
            return header;
        }

        bool isLevel =
            above.LastLine + 1 == header.Line
            && above.Cells.Length == header.Cells.Length
            && !above.Cells.Skip(1).Contains("");
        if (isLevel)
        {
            return header with
            {
                Cells = ["", .. above.Cells.Zip(header.Cells, (first, second) => $"{first}.{second}").Skip(1)],
            };
        }

        return header;
    }

    // A line with a site's coordinates is numbers too.
    private static bool IsMuchNarrower(HeadRow first, HeadRow[] body) =>
        body.Count(row => row.Cells.Length > 2 * first.Cells.Length) * 2 > body.Length;

    // Rows that lack their last cells belong to the table too. Between blanks no row may.
    private int TopOfRun(int at)
    {
        int time = rows[at].TimeColumn;
        while (separator != ' ' && at > 0 && rows[at - 1].IsData && rows[at - 1].IsLike(rows[at], time))
        {
            at--;
        }

        return at;
    }

    /// <returns>The nearest row of words that is as wide as the table and no row of units, or -1.</returns>
    private int HeaderAbove(int first)
    {
        HeadRow data = rows[first];
        int found = -1;
        for (
            int at = first - 1;
            at >= Math.Max(0, first - HeaderReach) && !rows[at].IsData && !rows[at].IsSetting;
            at--
        )
        {
            HeadRow row = rows[at];
            string[] headings = TableCandidate.HeadingsOf(row, separator);
            int lacking = data.Cells.Length - headings.Length;
            bool fits = separator == ' ' ? lacking == 0 || (lacking == 1 && data.HasDate) : lacking <= 1;
            bool hasWords = row.Cells.Any(cell => cell.Any(char.IsLetter));
            if (!fits || !hasWords || headings.Length < 2 || row.NumberCells * 2 >= headings.Length)
            {
                if (found >= 0)
                {
                    break;
                }

                continue;
            }

            found = at;
            bool isMostlyUnits = headings.Length > 4 && headings.Count(Headings.IsUnit) * 2 > headings.Length;
            if (!TableCandidate.IsUnits(row) && !isMostlyUnits)
            {
                break;
            }
        }

        return found;
    }
}
