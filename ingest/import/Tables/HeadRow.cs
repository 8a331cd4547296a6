using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>One of a text's first lines, split at a separator that may or may not be the table's.</summary>
/// <param name="LastLine">Later than <paramref name="Line"/> if a quoted cell goes on.</param>
/// <param name="Cells">Up to the last that is not empty.</param>
internal sealed record HeadRow(int Line, int LastLine, string[] Cells, Shape[] Shapes)
{
    private const int MaxJoinedLines = 20;

    /// <summary>Whether it begins with #. A row such as "#1,2026-03-24,4.2" is data all the same.</summary>
    public bool IsComment
    {
        get
        {
            string first = Cells[0];
            if (!first.StartsWith('#'))
            {
                return false;
            }

            return first.Length == 1 || first[1] is ' ' or '#' || !HasDate;
        }
    }

    public bool HasDate { get; } = Shapes.Any(shape => shape >= Shape.Date);

    public bool HasClockOrDate { get; } = Shapes.Any(shape => shape >= Shape.Clock);

    public int NumberCells { get; } = Shapes.Count(shape => shape is Shape.Number or Shape.Count);

    public bool IsWords => !HasClockOrDate && NumberCells == 0;

    /// <summary>Whether it is a line of settings, such as "[Data]" or "Range = 120 K".</summary>
    public bool IsSetting => IsSectionTitle() || Cells.Any(IsAssignment);

    /// <summary>Whether it may be a row of samples, whatever stands above it.</summary>
    public bool IsData
    {
        get
        {
            if (Cells.Length < 2 || IsComment)
            {
                return false;
            }

            if (HasClockOrDate)
            {
                return true;
            }

            return NumberCells > 1 && (Shapes.Contains(Shape.Count) || NumberCells >= Shapes.Count(Shape.Text));
        }
    }

    /// <summary>The column that is most like a time.</summary>
    public int TimeColumn
    {
        get
        {
            if (HasDate)
            {
                return Array.FindIndex(Shapes, shape => shape >= Shape.Date);
            }

            if (HasClockOrDate)
            {
                return Array.IndexOf(Shapes, Shape.Clock);
            }

            return Array.FindIndex(Shapes, shape => shape >= Shape.Number);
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
        var cells = new DelimitedRow(separator);
        List<HeadRow> rows = [];
        for (int at = 0; at < lines.Count; at++)
        {
            int spanned = Split(cells, lines, at);
            if (spanned == 0 || cells.Width() == 0)
            {
                continue;
            }

            string[] texts = cells.ToArray();
            Shape[] shapes = Array.ConvertAll(texts, text => Tables.Shapes.Of(text));
            rows.Add(new HeadRow(at + 1, at + spanned, texts, shapes));
            at += spanned - 1;
        }

        return rows;
    }

    /// <returns>The number of lines that the row takes, or 0.</returns>
    private static int Split(DelimitedRow cells, IReadOnlyList<string> lines, int first)
    {
        string text = lines[first];
        for (int count = 1; ; count++)
        {
            Quoting quotes = cells.Split(text);
            if (quotes == Quoting.Fine)
            {
                return count;
            }

            if (quotes == Quoting.Stray || count == MaxJoinedLines || first + count == lines.Count)
            {
                return 0;
            }

            text += $"\n{lines[first + count]}";
        }
    }

    private bool IsSectionTitle()
    {
        string first = Cells[0];
        return Cells.Length == 1 && first.StartsWith('[') && first.EndsWith(']') && !Headings.IsUnit(first[1..^1]);
    }

    // A cell that begins with == is part of a ruler.
    private static bool IsAssignment(string cell) =>
        cell.StartsWith('=') && !cell.StartsWith("==", StringComparison.Ordinal);

    private static Shape KindOf(Shape shape) =>
        shape switch
        {
            Shape.Count => Shape.Number,
            Shape.DateAndTime => Shape.Date,
            _ => shape,
        };
}
