using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the table in a text's first lines: of all headers under all separators, one that names a time column, and then the one with the most rows.</summary>
internal sealed class TableFinder(ImportOptions options, IReadOnlyList<string> lines)
{
    // Units, statistics and a ruler may stand between a header and its first row.
    private const int HeaderReach = 5;
    private const int JoinedLines = 20;

    private sealed record Row(int Line, int LastLine, string[] Cells, Shape[] Shapes)
    {
        public bool IsComment => Cells[0].StartsWith('#');

        public bool HasDate { get; } = Shapes.Any(shape => shape >= Shape.Date);

        public bool HasNumber { get; } = Shapes.Any(shape => shape is Shape.Number or Shape.Count);

        public Shape this[int column] => Shapes.ElementAtOrDefault(column);
    }

    public TableHead? Find()
    {
        char? stated = options.Separator
            ?? (lines is [var first, ..] && first.Trim('"', ' ') is ['s' or 'S', 'e' or 'E', 'p' or 'P', '=', var one, ..] ? one : null);
        char[] separators = stated is { } only ? [only] : ['\t', ';', ',', '|', ' '];

        // Blanks split any title and any date from its time, so they come last.
        return separators
            .SelectMany(Candidates)
            .OrderByDescending(candidate => (candidate.Rows > 0, candidate.Head.Separator != ' ', candidate.IsNamed, candidate.Rows))
            .Select(candidate => candidate.Head)
            .FirstOrDefault();
    }

    private IEnumerable<(TableHead Head, int Rows, bool IsNamed)> Candidates(char separator)
    {
        List<Row> rows = Split(separator);
        for (int at = 0; at < rows.Count; at++)
        {
            Row header = rows[at];
            if (options.HeaderLine is { } line ? header.Line != line : header.Shapes.Any(shape => shape >= Shape.Clock) || header.Cells.Length < 2)
            {
                continue;
            }

            string[] headings = Clean(header.Cells, separator);
            int[] named = [.. Enumerable.Range(0, headings.Length).Where(column => NamesTime(headings[column]))];
            Row[] below = [.. rows.Skip(at + 1).Take(HeaderReach)];
            bool HasTime(Row row) =>
                row.HasDate || named.Any(column => row[column] is Shape.Count or Shape.Number) || (named is [] && row[0] == Shape.Count);
            if (named is [] && options.HeaderLine is null && !IsPlainHeader(rows, at, HasTime))
            {
                continue;
            }

            // Blanks part a date from its time in the rows, but not in the header.
            Row? first = below.FirstOrDefault(row => HasTime(row) && !(row.IsComment && row.Cells[0].StartsWith("# ", StringComparison.Ordinal)));
            int clock = separator == ' ' && first?.Cells.Length > headings.Length ? Array.IndexOf(first.Shapes, Shape.Clock) : -1;
            headings = clock > 0 && clock <= headings.Length ? [.. headings[..clock], "time of day", .. headings[clock..]] : headings;

            int timeColumn = first is null ? -1 : Array.IndexOf(first.Shapes, first.Shapes.Max());
            int count = first is null ? 0 : rows.Skip(at + 1).Count(row => row[timeColumn] == first[timeColumn] && row.Cells.Length > 1);
            yield return (Head(separator, header, headings, below, first), count, named is not []);
        }

        if (options.HeaderLine is null && Headless(separator, rows) is { } headless)
        {
            yield return (headless, rows.Count(row => row.HasDate || row[0] == Shape.Count), false);
        }
    }

    /// <summary>With no heading that says "time", a header is the words just above the rows, or above their units.</summary>
    private static bool IsPlainHeader(List<Row> rows, int at, Func<Row, bool> hasTime)
    {
        bool IsWords(Row? row) => row is { HasDate: false, HasNumber: false, IsComment: false };
        Row? next = rows.ElementAtOrDefault(at + 1);
        bool isUnits = IsWords(next) && next!.Cells.All(cell => cell is "" or "-" or ['[' or '(', ..] || Headings.IsUnit(cell));
        return IsWords(rows[at]) && rows.ElementAtOrDefault(at + (isUnits ? 2 : 1)) is { } first && hasTime(first);
    }

    private static string[] Clean(string[] cells, char separator)
    {
        string[] headings = cells[0] is ['#' or '%', _, ..] ? [cells[0].TrimStart('#', '%', ' '), .. cells[1..]] : cells;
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

    private bool NamesTime(string heading) =>
        options.TimeColumn is { } named ? heading.Equals(named, StringComparison.OrdinalIgnoreCase) : Headings.RoleOf(heading) == Role.Time;

    private TableHead Head(char separator, Row header, string[] headings, Row[] below, Row? first)
    {
        bool isToa5 =
            below is [{ Cells: ["TS", "RN", ..] }, ..] || (header.Line > 1 && lines[header.Line - 2].AsSpan().TrimStart("\" ").StartsWith("TOA5"));
        Row[] words = [.. below.TakeWhile(row => row != first && !row.HasDate && row.Line - header.LastLine <= (isToa5 ? 2 : 1))];
        words =
            isToa5 || words.All(row => !row.HasNumber && row.Cells.Length > 1 && !row.Cells.Any(cell => cell.Count(char.IsAsciiDigit) > 2))
                ? words
                : [];
        string[] units = words is [var row, ..] && !row.Cells.Any(cell => cell.Contains("--", StringComparison.Ordinal)) ? row.Cells : [];
        if (separator == ' ' && units is not [])
        {
            // Blanks leave no empty cell under the time.
            units = [.. Enumerable.Repeat("", Math.Max(0, headings.Length - units.Length)), .. units.TakeLast(headings.Length)];
        }

        int last = words.LastOrDefault(header).LastLine;
        Shape[] shapes = [.. Enumerable.Range(0, headings.Length).Select(column => first?[column] ?? Shape.Empty)];
        return new TableHead(separator, header.Line, last, headings, units, shapes, [.. lines.Take(last)])
        {
            IsToa5 = isToa5,
            FirstRow = first?.Cells ?? [],
        };
    }

    private static TableHead? Headless(char separator, List<Row> rows)
    {
        Row? first = rows.Find(row => !row.IsComment);
        string[]? headings = first?.Shapes switch
        {
            [Shape.Date, Shape.Clock, _] => ["date", "time", "value"],
            [Shape.Date, Shape.Clock, Shape.Text, Shape.Number or Shape.Count] => ["date", "time", "sensor", "value"],
            [Shape.DateAndTime or Shape.Date or Shape.Count, Shape.Number or Shape.Count] => ["time", "value"],
            [Shape.DateAndTime or Shape.Date or Shape.Count, Shape.Text, Shape.Number or Shape.Count] => ["time", "sensor", "value"],
            _ => null,
        };
        return headings is null ? null : new TableHead(separator, 0, first!.Line - 1, headings, [], first.Shapes, []);
    }

    private List<Row> Split(char separator)
    {
        var cells = new Cells(separator);
        List<Row> rows = [];
        for (int at = 0; at < lines.Count; at++)
        {
            // A quoted cell may go on in the next lines.
            int Spanned() =>
                Enumerable
                    .Range(1, Math.Min(JoinedLines, lines.Count - at))
                    .FirstOrDefault(count => cells.Split(string.Join('\n', lines.Skip(at).Take(count))) == Cells.Quotes.Fine);
            int spanned = cells.Split(lines[at]) switch
            {
                Cells.Quotes.Fine => 1,
                Cells.Quotes.Unclosed => Spanned(),
                _ => 0,
            };
            if (spanned > 0 && cells.ToArray() is { Length: > 0 } texts)
            {
                rows.Add(new Row(at + 1, at + spanned, texts, Array.ConvertAll(texts, text => Shapes.Of(text))));
                at += spanned - 1;
            }
        }

        return rows;
    }
}
