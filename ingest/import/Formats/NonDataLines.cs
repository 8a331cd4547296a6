using System.Text.RegularExpressions;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Recognises the lines of a table that hold no samples: comments, repeated headers, totals and footers.
/// </summary>
internal sealed partial class NonDataLines(ReadContext context)
{
    // Lines of words are a footer only if no row follows them.
    private readonly List<(long Line, string Text)> footer = [];

    /// <returns>False if the line is to be read as a row.</returns>
    public bool TrySkip(TableHead head, ReadOnlySpan<char> line, string[] cells, int timeColumn)
    {
        if (head.Preamble.Has(line.Trim('\uFEFF')) || cells.SequenceEqual(head.Headings))
        {
            context.CountSkipped("repeated header line");
            return true;
        }

        if (NamesOtherColumns(head, cells, timeColumn) && !context.LineMayBeCut)
        {
            context.Stop(
                "a second header names other columns",
                $"If the table begins here, pass --header-line {context.Line}. Or split the file, and import each part."
            );
            return true;
        }

        if (cells.Length > 1 && cells[0] is "name:" or "tags:" && !context.LineMayBeCut)
        {
            context.Stop("another of InfluxDB's series begins", "Export it again, with influx -format csv.");
            return true;
        }

        if (KindOf(cells, timeColumn) is { } kind)
        {
            context.CountSkipped(kind);
            return true;
        }

        bool isWords = cells.Any(cell => cell.Any(char.IsLetter)) && cells.All(cell => Shapes.Of(cell) <= Shape.Text);
        if (!isWords || footer.Count >= ImportLimits.HeadLines)
        {
            return false;
        }

        footer.Add((context.Line, MessageText.Quote(cells[^1])));
        return true;
    }

    /// <summary>
    /// Call before each row. The row shows that the lines of words before it were not a footer, but bad rows.
    /// </summary>
    public void RejectFooter()
    {
        if (footer.Count == 0)
        {
            return;
        }

        long rowLine = context.Line;
        bool rowMayBeCut = context.LineMayBeCut;
        foreach ((long line, string text) in footer)
        {
            context.StartLine(line, lacksLineBreak: false);
            context.Reject($"{text} stands between the rows, and has no time");
        }

        footer.Clear();
        context.StartLine(rowLine, rowMayBeCut);
    }

    public void Finish()
    {
        if (footer.Count > 0)
        {
            context.Line = footer[0].Line;
            context.CountSkipped("footer line", footer.Count);
        }
    }

    // A header may be written as a comment.
    private static bool NamesOtherColumns(TableHead head, string[] cells, int timeColumn)
    {
        string[] names = [.. cells.SkipWhile(cell => cell == "#")];
        string timeHeading = head.Headings.ElementAtOrDefault(timeColumn) ?? "";
        if (names.Length < 2 || timeHeading == "")
        {
            return false;
        }

        names[0] = names[0].TrimStart('#', ' ');
        bool isSentence = head.Separator == ' ' && cells[0].StartsWith('#') && names.Length != head.Headings.Length;
        bool namesTime = timeHeading.Equals(names.ElementAtOrDefault(timeColumn), StringComparison.OrdinalIgnoreCase);
        return namesTime && !isSentence && !names.SequenceEqual(head.Headings);
    }

    private static string? KindOf(string[] cells, int timeColumn)
    {
        string time = cells.ElementAtOrDefault(timeColumn) ?? "";
        ReadOnlySpan<char> first = cells.FirstOrDefault();
        bool isComment = first.StartsWith('#') || first.StartsWith("//") || first.StartsWith("```");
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

        if (cells.All(cell => !cell.AsSpan().ContainsAnyExcept("-=+ ")))
        {
            return "ruler";
        }

        return null;
    }

    [GeneratedRegex(
        "^((grand |sub)?total|sum|summe|gesamt|mean|average|avg|mittel(wert)?"
            + "|min(imum)?|max(imum)?|count|std ?dev|median)s?:?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex Summary();
}
