using System.Text;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the table in a text's first lines, below any preamble, by trying each header and separator.</summary>
internal sealed class TableFinder(ImportOptions options, char separator, List<HeadRow> rows)
{
    // Units, statistics and a ruler may stand between a header and its first row.
    private const int MaxHeaderDistance = 8;
    private const int MaxCandidates = 40;
    private const int MaxSampleRows = 500;

    public static TableHead? Find(InputFile file, ImportOptions options, FirstLines head)
    {
        TableCandidate? best = Best(options, head.Lines);

        // A table that ends early in these lines may be part of a long preamble, so look further.
        bool reachesSecondHalf =
            best is not null && best.Rows.Length > 1 && best.Rows[^1].LastLine * 2 > head.Lines.Count;
        if (!reachesSecondHalf && !head.IsWholeFile)
        {
            head = FirstLines.Read(file, options.Encoding, ImportLimits.HeadLines, ImportLimits.HeadCharacters);
            best = Best(options, head.Lines);
        }

        if (best is null)
        {
            return null;
        }

        return (best with { Rows = [.. best.Rows.Take(MaxSampleRows)] }).ToHead(head.Lines);
    }

    private static TableCandidate? Best(ImportOptions options, List<string> lines)
    {
        char[] separators = ['\t', ';', ',', '|', ' '];
        if ((options.Separator ?? StatedSeparator(lines)) is { } stated)
        {
            separators = [stated];
        }

        List<TableCandidate> all = [];
        foreach (char separator in separators)
        {
            var finder = new TableFinder(options, separator, HeadRow.Split(lines, separator));
            all.AddRange(finder.Candidates());
        }

        // Blanks rank below other separators, because they also split every title, and every date from its time.
        return all.Where(candidate => !all.Any(later => IsPreambleOf(candidate, later)))
            .OrderByDescending(candidate => candidate.Rows.Length > 0)
            .ThenByDescending(candidate => candidate.Separator != ' ')
            .ThenByDescending(candidate => candidate.NamesTime)
            .ThenByDescending(candidate => candidate.Rows.Length)
            .ThenByDescending(candidate => candidate.Fit)
            .FirstOrDefault();
    }

    // Excel's convention is a first line such as "sep=;".
    private static char? StatedSeparator(List<string> lines)
    {
        const string Prefix = "sep=";
        string first = lines.FirstOrDefault("").Trim('"', ' ');
        if (first.Length > Prefix.Length && Ascii.EqualsIgnoreCase(first.AsSpan(0, Prefix.Length), Prefix))
        {
            return first[Prefix.Length];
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
            int rowsToOutweigh = later.NamesTime ? 1 : 10;
            return one.Rows.Length == 1 && later.Rows.Length > rowsToOutweigh;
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

    private bool HasTimeHeading(HeadRow row) =>
        !row.HasClockOrDate && row.Cells.Length > 1 && TimeHeadings(row).Length > 0;

    private bool IsHeaderWithTime(int at)
    {
        HeadRow row = rows[at];
        if (!HasTimeHeading(row))
        {
            return false;
        }

        if (at == 0)
        {
            return true;
        }

        // A row of units below the header, such as "TS,RN", names a time too.
        HeadRow above = rows[at - 1];
        bool isBelowHeader =
            !above.IsComment
            && above.LastLine + 1 == row.Line
            && above.Cells.Length >= row.Cells.Length
            && HasTimeHeading(above);
        bool continuesData = above.IsData && row.Shapes.Contains(Shape.Count);
        return !isBelowHeader && !continuesData;
    }

    /// <summary>The table below a header.</summary>
    private TableCandidate Below(int at)
    {
        HeadRow header = rows[at];
        int[] timeColumns = TimeHeadings(header);
        bool namesTime = timeColumns.Length > 0;
        int width = TableCandidate.HeadingsOf(header, separator).Length;
        int reach = Math.Min(MaxHeaderDistance, rows.Count - at - 1);
        int first = rows.FindIndex(at + 1, reach, row => HasTime(row, timeColumns, width));
        if (first < 0)
        {
            return new TableCandidate(separator, header, Between: [], Rows: [], namesTime);
        }

        HeadRow[] body = [];
        if (options.HeaderLine is not null || FitsHeader(rows[first], header, width, isAdjacent: first == at + 1))
        {
            body = RowsLike(first, TimeColumnOf(rows[first], timeColumns));
        }

        return new TableCandidate(separator, header, [.. rows[(at + 1)..first]], body, namesTime);
    }

    private static bool HasTime(HeadRow row, int[] timeColumns, int headerWidth)
    {
        if (row.IsComment || row.Cells.Length < 2)
        {
            return false;
        }

        if (row.HasDate)
        {
            return true;
        }

        if (timeColumns.Length == 0)
        {
            return row.IsData;
        }

        foreach (int column in timeColumns)
        {
            bool isShiftedByRowName = row.Cells.Length == headerWidth + 1 && row[column + 1] >= Shape.Count;
            if (
                row[column] >= Shape.Number
                || isShiftedByRowName
                || ElapsedTimeParser.IsDuration(row.Cells.ElementAtOrDefault(column))
            )
            {
                return true;
            }
        }

        return false;
    }

    private static int TimeColumnOf(HeadRow row, int[] timeColumns)
    {
        if (row.HasDate)
        {
            return row.TimeColumn;
        }

        return timeColumns.FirstOrDefault(column => row[column] >= Shape.Number, row.TimeColumn);
    }

    private bool FitsHeader(HeadRow row, HeadRow header, int headerWidth, bool isAdjacent)
    {
        int extraCells = row.Cells.Length - headerWidth;
        bool headerIsSetting = extraCells > 1 && (!isAdjacent || header.NumberCells > 0);
        if (headerIsSetting)
        {
            return false;
        }

        if (separator != ' ')
        {
            return true;
        }

        // Blanks also split a sentence such as "Time since the start", so the widths must be close.
        return extraCells is >= 0 and <= 2 || (extraCells < 0 && isAdjacent);
    }

    private HeadRow[] RowsLike(int first, int time) =>
        [.. rows.Skip(first).Where(row => row.Cells.Length > 1 && row.IsLike(rows[first], time))];

    /// <summary>Tables whose header names no time, or that have none, are found by their rows.</summary>
    private IEnumerable<TableCandidate> FromRows()
    {
        // Rows with the same layout form a group. The largest groups are the likeliest tables.
        IEnumerable<int> dataRows = Enumerable.Range(0, rows.Count).Where(at => rows[at].IsData);
        var groups = dataRows
            .GroupBy(at => (rows[at].TimeColumn, rows[at].HasDate, rows[at].Cells.Length))
            .OrderByDescending(group => group.Count())
            .Take(MaxCandidates)
            .ToList();
        IEnumerable<int> firsts = groups.Select(group => TopOfRun(group.First())).Distinct();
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
        if (at == 0 || header.Cells[0] != "")
        {
            return header;
        }

        HeadRow above = rows[at - 1];
        bool isLevel =
            above.IsWords
            && above.LastLine + 1 == header.Line
            && above.Cells.Length == header.Cells.Length
            && above.Cells[0] == ""
            && !above.Cells.Skip(1).Contains("");
        if (!isLevel)
        {
            return header;
        }

        string[] joined = [.. header.Cells];
        for (int column = 1; column < joined.Length; column++)
        {
            joined[column] = $"{above.Cells[column]}.{header.Cells[column]}";
        }

        return header with
        {
            Cells = joined,
        };
    }

    // A line of the preamble can be all numbers too, such as one with a site's coordinates.
    private static bool IsMuchNarrower(HeadRow first, HeadRow[] body) =>
        body.Count(row => row.Cells.Length > 2 * first.Cells.Length) * 2 > body.Length;

    // Rows that lack their last cells belong to the table too, unless blanks separate the cells.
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
        int found = -1;
        for (int at = first - 1; at >= Math.Max(0, first - MaxHeaderDistance); at--)
        {
            HeadRow row = rows[at];
            if (row.IsData || row.IsSetting)
            {
                break;
            }

            string[] headings = TableCandidate.HeadingsOf(row, separator);
            if (!MayBeHeader(row, headings.Length, rows[first]))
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

    private bool MayBeHeader(HeadRow row, int width, HeadRow data)
    {
        bool hasWords = row.Cells.Any(cell => cell.Any(char.IsLetter));
        if (!hasWords || width < 2 || row.NumberCells * 2 >= width)
        {
            return false;
        }

        int lacking = data.Cells.Length - width;
        if (separator == ' ')
        {
            return lacking == 0 || (lacking == 1 && data.HasDate);
        }

        return lacking <= 1;
    }
}
