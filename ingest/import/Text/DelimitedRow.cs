using SciTS.Ingest.Import.Input;

namespace SciTS.Ingest.Import.Text;

/// <summary>
/// A row's cells. A quote counts only at the start of a cell, so an inch mark is an ordinary character.
/// </summary>
/// <param name="separator">A space stands for any run of blanks.</param>
internal sealed class DelimitedRow(char separator) : IRowCells
{
    private readonly List<(int Start, int Length, bool Quoted)> cells = [];
    private char[] text = new char[256];

    public int Count => cells.Count;

    /// <summary>Without the blanks around it. Past the row's end, cells are empty.</summary>
    public ReadOnlySpan<char> this[int column]
    {
        get
        {
            // Most cells begin and end with visible ASCII, which is quicker to test than to trim.
            ReadOnlySpan<char> cell = Untrimmed(column);
            if (cell.Length >= 2 && cell[0] is > ' ' and <= '~' && cell[^1] is > ' ' and <= '~')
            {
                return cell;
            }

            return Trim(cell);
        }
    }

    public ReadOnlySpan<char> Untrimmed(int column)
    {
        if ((uint)column >= cells.Count)
        {
            return [];
        }

        (int start, int length, _) = cells[column];
        return text.AsSpan(start, length);
    }

    public bool IsQuoted(int column) => (uint)column < cells.Count && cells[column].Quoted;

    /// <summary>The number of cells up to the last that is not empty.</summary>
    public int Width()
    {
        int width = Count;
        while (width > 0 && this[width - 1].IsEmpty)
        {
            width--;
        }

        return width;
    }

    public string[] ToArray() => [.. Enumerable.Range(0, Width()).Select(column => this[column].ToString())];

    /// <summary>Splits the current line, and takes in further lines while a quote is open.</summary>
    public Quoting Split(LineReader lines)
    {
        Quoting quotes = Split(lines.Current);
        if (quotes != Quoting.Unclosed)
        {
            return quotes;
        }

        int seen = lines.Current.Length;
        while (quotes == Quoting.Unclosed && lines.Join())
        {
            // Only a line with an odd number of quotes can close the cell. Splitting at each would take quadratic time.
            if (lines.Current[seen..].Count('"') % 2 == 1)
            {
                quotes = Split(lines.Current);
            }

            seen = lines.Current.Length;
        }

        if (quotes == Quoting.Fine)
        {
            return quotes;
        }

        lines.Unjoin();
        return Split(lines.Current);
    }

    public Quoting Split(ReadOnlySpan<char> line)
    {
        cells.Clear();
        if (text.Length < line.Length)
        {
            text = new char[2 * line.Length];
        }

        line.CopyTo(text);
        if (separator == ' ')
        {
            return SplitAtBlanks(line);
        }

        return SplitAtSeparator(line);
    }

    private Quoting SplitAtSeparator(ReadOnlySpan<char> line)
    {
        int start = 0;
        while (start <= line.Length)
        {
            int first = SkipBlanks(line, start);
            int end;
            if (first < line.Length && line[first] == '"')
            {
                int afterQuote = Unquote(line, first);
                if (afterQuote < 0)
                {
                    return Quoting.Unclosed;
                }

                end = SkipBlanks(line, afterQuote);
                if (end < line.Length && line[end] != separator)
                {
                    return Quoting.Stray;
                }
            }
            else
            {
                int length = line[first..].IndexOf(separator);
                end = length < 0 ? line.Length : first + length;
                cells.Add((start, end - start, false));
            }

            start = end + 1;
        }

        return Quoting.Fine;
    }

    private Quoting SplitAtBlanks(ReadOnlySpan<char> line)
    {
        int start = 0;
        while (start < line.Length)
        {
            int first = SkipBlanks(line, start);
            if (first == line.Length)
            {
                break;
            }

            if (line[first] == '"')
            {
                int afterQuote = Unquote(line, first);
                if (afterQuote < 0)
                {
                    return Quoting.Unclosed;
                }

                start = SkipBlanks(line, afterQuote);
                if (start == afterQuote && start < line.Length)
                {
                    return Quoting.Stray;
                }
            }
            else
            {
                int length = line[first..].IndexOfAny(' ', '\t');
                int end = length < 0 ? line.Length : first + length;
                cells.Add((start, end - start, false));
                start = end + 1;
            }
        }

        return Quoting.Fine;
    }

    // Concatenated files leave byte order marks inside. DOS programs and power cuts leave control characters.
    private static bool IsPadding(char one) => char.IsWhiteSpace(one) || one is '\0' or '\x1A' or '\uFEFF';

    private static ReadOnlySpan<char> Trim(ReadOnlySpan<char> cell)
    {
        while (!cell.IsEmpty && IsPadding(cell[0]))
        {
            cell = cell[1..];
        }

        while (!cell.IsEmpty && IsPadding(cell[^1]))
        {
            cell = cell[..^1];
        }

        return cell;
    }

    private int SkipBlanks(ReadOnlySpan<char> line, int at)
    {
        while (at < line.Length && (line[at] is ' ' or '\0' or '\uFEFF' || (line[at] == '\t' && separator != '\t')))
        {
            at++;
        }

        return at;
    }

    /// <summary>Adds the quoted cell that begins at <paramref name="open"/>.</summary>
    /// <returns>The position after the closing quote, or -1.</returns>
    private int Unquote(ReadOnlySpan<char> line, int open)
    {
        int length = 0;
        for (int at = open + 1; at < line.Length; at++)
        {
            if (line[at] == '"')
            {
                // Two quotes stand for one. A single quote ends the cell.
                at++;
                if (at == line.Length || line[at] != '"')
                {
                    cells.Add((open, length, true));
                    return at;
                }
            }

            text[open + length] = line[at];
            length++;
        }

        return -1;
    }
}
