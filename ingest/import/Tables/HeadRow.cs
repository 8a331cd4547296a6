using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>One of a text's first lines, split at a separator that may or may not be the table's.</summary>
/// <param name="LastLine">Later than <paramref name="Line"/> if a quoted cell goes on.</param>
/// <param name="Cells">Up to the last that is not empty.</param>
internal sealed record HeadRow(int Line, int LastLine, string[] Cells, Shape[] Shapes)
{
    private const int JoinedLines = 20;

    public bool IsComment => Cells[0] is "#" or ['#', ' ' or '#', ..] || (Cells[0] is ['#', ..] && !HasDate);

    public bool HasDate { get; } = Shapes.Any(shape => shape >= Shape.Date);

    public bool HasClockOrDate { get; } = Shapes.Any(shape => shape >= Shape.Clock);

    public int NumberCells { get; } = Shapes.Count(shape => shape is Shape.Number or Shape.Count);

    public bool IsWords => !HasClockOrDate && NumberCells == 0;

    /// <summary>Whether it is such as "[Data]" or "Range = 120 K", which settings are made of.</summary>
    public bool IsSetting =>
        (Cells is [['[', .. var inside, ']']] && !Headings.IsUnit(inside))
        || Cells.Any(cell => cell is ['=', ..] and not ['=', '=', ..]);

    /// <summary>Whether it may be a row of samples, whatever stands above it.</summary>
    public bool IsData =>
        Cells.Length > 1
        && !IsComment
        && (
            HasClockOrDate
            || (NumberCells > 1 && (Shapes.Contains(Shape.Count) || NumberCells >= Shapes.Count(Shape.Text)))
        );

    /// <summary>The column that is most like a time.</summary>
    public int TimeColumn
    {
        get
        {
            if (HasDate)
            {
                return Array.FindIndex(Shapes, shape => shape >= Shape.Date);
            }

            return Array.FindIndex(Shapes, shape => HasClockOrDate ? shape == Shape.Clock : shape >= Shape.Number);
        }
    }

    public Shape this[int column] => Shapes.ElementAtOrDefault(column);

    /// <summary>
    /// Whether a cell here and one in the other row are both dates, both times of day or both numbers.
    /// </summary>
    public bool IsLike(HeadRow other, int column) => KindOf(this[column]) == KindOf(other[column]) && !IsComment;

    /// <summary>Empty lines, and those with stray quotes, give no row.</summary>
    public static List<HeadRow> Split(IReadOnlyList<string> lines, char separator)
    {
        var cells = new Cells(separator);
        List<HeadRow> rows = [];
        for (int at = 0; at < lines.Count; at++)
        {
            int spanned = Split(cells, lines, at);
            if (spanned > 0 && cells.ToArray() is { Length: > 0 } texts)
            {
                rows.Add(
                    new HeadRow(at + 1, at + spanned, texts, Array.ConvertAll(texts, text => Tables.Shapes.Of(text)))
                );
                at += spanned - 1;
            }
        }

        return rows;
    }

    /// <returns>The number of lines that the row takes, or 0.</returns>
    private static int Split(Cells cells, IReadOnlyList<string> lines, int first)
    {
        string text = lines[first];
        for (int count = 1; ; count++)
        {
            Text.Cells.Quotes quotes = cells.Split(text);
            if (quotes != Text.Cells.Quotes.Unclosed || count == JoinedLines || first + count == lines.Count)
            {
                return quotes == Text.Cells.Quotes.Fine ? count : 0;
            }

            text += $"\n{lines[first + count]}";
        }
    }

    private static Shape KindOf(Shape shape) =>
        shape switch
        {
            Shape.Count => Shape.Number,
            Shape.DateAndTime => Shape.Date,
            _ => shape,
        };
}
