namespace SciTS.Ingest.Import.Text;

/// <summary>
/// A row's cells. A quote counts only at the start of a cell, so an inch mark is an ordinary character.
/// </summary>
/// <param name="separator">A space stands for any run of blanks.</param>
internal sealed class Cells(char separator) : IRowCells
{
    private readonly List<(int Start, int Length, bool Quoted)> cells = [];
    private char[] text = new char[256];

    public enum Quotes
    {
        Fine,
        Unclosed,
        Stray,
    }

    public int Count => cells.Count;

    /// <summary>Without the blanks around it. Past the row's end, cells are empty.</summary>
    public ReadOnlySpan<char> this[int column]
    {
        get
        {
            if (Untrimmed(column) is var cell && cell is [> ' ' and <= '~', .., > ' ' and <= '~'])
            {
                return cell;
            }

            return Trim(cell);
        }
    }

    public ReadOnlySpan<char> Untrimmed(int column)
    {
        if ((uint)column < cells.Count && cells[column] is var cell)
        {
            return text.AsSpan(cell.Start, cell.Length);
        }

        return [];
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
    public Quotes Split(Lines lines)
    {
        Quotes quotes = Split(lines.Current);
        if (quotes != Quotes.Unclosed)
        {
            return quotes;
        }

        for (int seen = lines.Current.Length; quotes == Quotes.Unclosed && lines.Join(); seen = lines.Current.Length)
        {
            // Splitting anew at each line would take quadratic time. An even number of quotes leaves one open.
            if (lines.Current[seen..].Count('"') % 2 == 1)
            {
                quotes = Split(lines.Current);
            }
        }

        if (quotes == Quotes.Fine)
        {
            return quotes;
        }

        lines.Unjoin();
        return Split(lines.Current);
    }

    public Quotes Split(ReadOnlySpan<char> line)
    {
        cells.Clear();
        if (text.Length < line.Length)
        {
            text = new char[2 * line.Length];
        }

        line.CopyTo(text);
        for (int at = 0; at <= line.Length; at++)
        {
            int first = SkipBlanks(line, at);
            if (first < line.Length && line[first] == '"')
            {
                int after = Unquote(line, first);
                at = after < 0 ? after : SkipBlanks(line, after);
                if (after < 0 || (at < line.Length && (separator == ' ' ? at == after : line[at] != separator)))
                {
                    return after < 0 ? Quotes.Unclosed : Quotes.Stray;
                }

                if (separator == ' ' && at < line.Length)
                {
                    at -= 1;
                }
            }
            else if (separator != ' ' || first < line.Length)
            {
                int length = separator == ' ' ? line[first..].IndexOfAny(' ', '\t') : line[first..].IndexOf(separator);
                int end = length < 0 ? line.Length : first + length;
                cells.Add((at, end - at, false));
                at = end;
            }
            else
            {
                break;
            }
        }

        return Quotes.Fine;
    }

    // Joined files leave byte-order marks inside, and DOS programs and power cuts leave control characters at the end.
    private static bool IsPadding(char one) => char.IsWhiteSpace(one) || one is '\0' or '\x1A' or '\uFEFF';

    private static ReadOnlySpan<char> Trim(ReadOnlySpan<char> cell)
    {
        while (cell is [var first, ..] && IsPadding(first))
        {
            cell = cell[1..];
        }

        while (cell is [.., var last] && IsPadding(last))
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

    /// <returns>The place after the closing quote, or -1.</returns>
    private int Unquote(ReadOnlySpan<char> line, int open)
    {
        int length = 0;
        for (int at = open + 1; at < line.Length; at++)
        {
            if (line[at] == '"' && (++at == line.Length || line[at] != '"'))
            {
                cells.Add((open, length, true));
                return at;
            }

            text[open + length++] = line[at];
        }

        return -1;
    }
}
