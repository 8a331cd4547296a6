using System.Text;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.Ingest.Import.Input;

/// <summary>Reads a file's lines, which may end in LF, CRLF or CR.</summary>
/// <param name="encoding">The one that the user named.</param>
internal sealed class LineReader(InputFile file, Encoding? encoding) : IDisposable
{
    private const int Chunk = 1 << 16;

    private readonly StreamReader reader = StrictText.Open(file.Read(), encoding);
    private char[] text = new char[2 * Chunk];
    private bool sawUndecodable;
    private int filled;
    private bool ended;

    // The current line is text[start..end], and the next begins at next.
    private int start;
    private int end;
    private int next;
    private int joined;

    public ReadOnlySpan<char> Current => text.AsSpan(start, end - start);

    /// <summary>The number of the current line, or of the first of those that were joined.</summary>
    public long Number { get; private set; }

    /// <summary>Whether the file ends here without a line break.</summary>
    public bool LacksLineBreak => next == end;

    /// <summary>The file's encoding. It is known once a line has been read.</summary>
    public Encoding Encoding => reader.CurrentEncoding;

    public bool MoveNext()
    {
        start = next;
        Number += joined + 1;
        joined = 0;
        bool found = FindEnd();
        if (end - start > ImportLimits.RowCharacters)
        {
            throw new InputException(
                $"{file.Name}, line {Number}: it is longer than {ImportLimits.RowCharacters:N0} characters.",
                "Check that this is a text file with one row a line."
            );
        }

        RefuseUndecodable();
        return found;
    }

    /// <summary>Adds the next line to the current one, for a quoted cell that goes on there.</summary>
    /// <returns>False if there is none, or no room for it.</returns>
    public bool Join()
    {
        joined++;
        bool found = FindEnd() && end - start <= ImportLimits.RowCharacters;
        RefuseUndecodable();
        return found;
    }

    /// <summary>Gives back the lines that were joined.</summary>
    public void Unjoin()
    {
        next = start;
        joined = 0;
        FindEnd();
    }

    public void Dispose() => reader.Dispose();

    private void RefuseUndecodable()
    {
        if (!sawUndecodable)
        {
            return;
        }

        int at = Current.IndexOf(StrictText.Undecodable);

        // A logger may be in the middle of the file's last character.
        if (at >= 0 && !(LacksLineBreak && at == Current.Length - 1))
        {
            throw TextEncodings.Undecodable(file.Name, Number + joined, encoding);
        }
    }

    /// <summary>Finds the end of the next line. False at the end of the file.</summary>
    private bool FindEnd()
    {
        int searched = 0;
        while (true)
        {
            int found = text.AsSpan((next + searched)..filled).IndexOfAny('\r', '\n');
            end = found < 0 ? filled : next + searched + found;
            searched = end - next;

            // A carriage return at the end of the buffer may be followed by a line feed that is not read yet.
            if (found >= 0 && (ended || end + 1 < filled || text[end] == '\n'))
            {
                next = end + 1;
                if (text[end] == '\r' && next < filled && text[next] == '\n')
                {
                    next++;
                }

                return true;
            }

            if (ended || end - start > ImportLimits.RowCharacters)
            {
                next = end;
                return searched > 0;
            }

            Fill();
        }
    }

    private void Fill()
    {
        char[] target = filled - start + Chunk > text.Length ? new char[2 * text.Length] : text;
        text.AsSpan(start..filled).CopyTo(target);
        text = target;
        filled -= start;
        next -= start;
        start = 0;

        int count = reader.Read(text.AsSpan(filled, Chunk));
        sawUndecodable |= text.AsSpan(filled, count).Contains(StrictText.Undecodable);
        ended = count == 0;
        filled += count;
    }
}
