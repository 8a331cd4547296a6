using System.Text.RegularExpressions;
using SciTS.Ingest.Import.Tables;

namespace SciTS.Ingest.Import.Formats;

/// <summary>The lines among a table's rows that are no rows: comments, repeated headers, totals and footers.</summary>
internal sealed partial class OtherLines(Reading reading)
{
    // Lines of words are a footer only if no row follows them.
    private readonly List<(long Line, string Text)> footer = [];

    /// <returns>False if the line is to be read as a row.</returns>
    public bool PassOver(TableHead head, ReadOnlySpan<char> line, string[] cells, int timeColumn)
    {
        string time = cells.ElementAtOrDefault(timeColumn) ?? "";
        bool isRepeated = head.Preamble.Has(line.Trim('\uFEFF')) || cells.SequenceEqual(head.Headings);
        if (!isRepeated && NamesOtherColumns(head, cells, timeColumn) && !reading.LineIsOpen)
        {
            reading.Stop(
                "a second header names other columns",
                $"If the table begins here, pass --header-line {reading.Line}. Or split the file, and import each part."
            );
            return true;
        }

        if (!isRepeated && cells is ["name:" or "tags:", _, ..] && !reading.LineIsOpen)
        {
            reading.Stop("another of InfluxDB's series begins", "Export it again, with influx -format csv.");
            return true;
        }

        if ((isRepeated ? "repeated header line" : KindOf(cells, time, timeColumn)) is { } kind)
        {
            reading.PassOver(kind);
            return true;
        }

        bool isWords =
            cells.Any(cell => cell.Any(char.IsLetter))
            && cells.All(cell => Shapes.Of(cell) <= Shape.Text)
            && footer.Count < ImportLimits.HeadLines;
        if (isWords)
        {
            footer.Add((reading.Line, Words.Quote(cells[^1])));
        }

        return isWords;
    }

    /// <summary>To be called before each row.</summary>
    public void RejectFooter()
    {
        if (footer.Count == 0)
        {
            return;
        }

        long rowLine = reading.Line;
        bool rowIsOpen = reading.LineIsOpen;
        foreach ((long line, string text) in footer)
        {
            reading.StartLine(line, isOpen: false);
            reading.Reject($"{text} stands between the rows, and has no time");
        }

        footer.Clear();
        reading.StartLine(rowLine, rowIsOpen);
    }

    public void Finish()
    {
        if (footer is [var first, ..])
        {
            reading.Line = first.Line;
            reading.PassOver("footer line", footer.Count);
        }
    }

    // A header may be written as a comment.
    private static bool NamesOtherColumns(TableHead head, string[] cells, int timeColumn)
    {
        string[] names =
        [
            .. cells.SkipWhile(cell => cell == "#").Select((cell, at) => at == 0 ? cell.TrimStart('#', ' ') : cell),
        ];
        string heading = head.Headings.ElementAtOrDefault(timeColumn) ?? "";
        bool isSentence = head.Separator == ' ' && cells[0] is ['#', ..] && names.Length != head.Headings.Length;
        return names.Length > 1
            && heading != ""
            && !isSentence
            && heading.Equals(names.ElementAtOrDefault(timeColumn), StringComparison.OrdinalIgnoreCase)
            && !names.SequenceEqual(head.Headings);
    }

    private static string? KindOf(string[] cells, string time, int timeColumn)
    {
        bool isComment = cells is [['#', ..] or ['/', '/', ..] or ['`', '`', '`', ..], ..];
        if (isComment && (timeColumn == 0 || Shapes.Of(time) < Shape.Date))
        {
            return "comment line";
        }

        if (time.Any(char.IsAsciiDigit))
        {
            return null;
        }

        if (cells.Any(Summary().IsMatch))
        {
            return "summary row";
        }

        return cells.All(cell => !cell.AsSpan().ContainsAnyExcept("-=+ ")) ? "ruler" : null;
    }

    [GeneratedRegex(
        "^((grand |sub)?total|sum|summe|gesamt|mean|average|avg|mittel(wert)?|min(imum)?|max(imum)?|count|std "
            + "?dev|median)s?:?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex Summary();
}
