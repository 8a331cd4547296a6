using System.Buffers;
using System.Text.Unicode;
using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>
/// A text's lines, whatever their line breaks. A byte that is not UTF-8 is read as Windows-1252, so a file that
/// two programs added to is read too, and a file's beginning keeps its meaning whatever is added later.
/// </summary>
internal sealed class Lines(Stream utf8, Reading reading) : IDisposable
{
    private const int Chunk = 1 << 16;

    private readonly byte[] bytes = new byte[Chunk];
    private char[] text = new char[2 * Chunk];
    private int undecoded;
    private int filled;
    private bool ended;

    // The current line is text[start..end], and the next begins at next.
    private int start;
    private int end;
    private int next;
    private int joined;

    public ReadOnlySpan<char> Current => text.AsSpan(start, end - start);

    /// <summary>Of the current line, or of the first of those joined.</summary>
    public long Number { get; private set; }

    /// <summary>Whether the file ends here without a line break.</summary>
    public bool IsOpen => next == end;

    public bool SawWindows1252 { get; private set; }

    public bool MoveNext()
    {
        (start, Number, joined) = (next, Number + joined + 1, 0);
        bool found = FindEnd();
        return end - start <= ImportLimits.RowCharacters
            ? found
            : throw new InputException(
                $"{reading.File.Name}, line {Number}: it is longer than {ImportLimits.RowCharacters:N0} characters.",
                "Check that this is a text file with one row a line."
            );
    }

    /// <summary>Adds the next line to the current one, for a quoted cell that goes on there.</summary>
    /// <returns>False if there is none, or no room for it.</returns>
    public bool Join()
    {
        joined++;
        return FindEnd() && end - start <= ImportLimits.RowCharacters;
    }

    /// <summary>Gives back the lines that were joined.</summary>
    public void Unjoin()
    {
        (next, joined) = (start, 0);
        _ = FindEnd();
    }

    public void Dispose() => utf8.Dispose();

    private bool FindEnd()
    {
        for (int searched = 0; ; Fill())
        {
            int found = text.AsSpan((next + searched)..filled).IndexOfAny('\r', '\n');
            end = found < 0 ? filled : next + searched + found;
            searched = end - next;

            // Only the character after a carriage return shows whether the line break has two.
            if (found >= 0 && (ended || end + 1 < filled || text[end] == '\n'))
            {
                next = end + (text.AsSpan(end..filled) is ['\r', '\n', ..] ? 2 : 1);
                return true;
            }

            if (ended || end - start > ImportLimits.RowCharacters)
            {
                next = end;
                return searched > 0;
            }
        }
    }

    private void Fill()
    {
        char[] target = filled - start + Chunk > text.Length ? new char[2 * text.Length] : text;
        text.AsSpan(start..filled).CopyTo(target);
        (text, filled, next, start) = (target, filled - start, next - start, 0);

        int count = utf8.Read(bytes.AsSpan(undecoded));
        ended = count == 0;
        Span<byte> rest = bytes.AsSpan(0, undecoded + count);
        while (true)
        {
            OperationStatus status = Utf8.ToUtf16(
                rest,
                text.AsSpan(filled),
                out int used,
                out int written,
                replaceInvalidSequences: false,
                isFinalBlock: ended
            );
            rest = rest[used..];
            filled += written;
            if (status != OperationStatus.InvalidData)
            {
                break;
            }

            SawWindows1252 = true;
            filled += TextEncodings.Windows1252.GetChars(rest[..1], text.AsSpan(filled));
            rest = rest[1..];
        }

        rest.CopyTo(bytes);
        undecoded = rest.Length;
    }
}
