using System.Text;
using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

public static class TextEncodings
{
    internal static readonly Encoding Windows1252 = CodePagesEncodingProvider.Instance.GetEncoding(1252)!;

    public static Encoding Named(string name)
    {
        try
        {
            return CodePagesEncodingProvider.Instance.GetEncoding(name) ?? Encoding.GetEncoding(name);
        }
        catch (Exception error) when (error is ArgumentException or NotSupportedException)
        {
            throw new InputException($"{Words.Quote(name)} is not an encoding.", "Name one such as utf-8, utf-16, windows-1251 or shift_jis.");
        }
    }

    /// <summary>The encoding that a file's first bytes show. Null if they show none, as with UTF-8 and Windows-1252.</summary>
    internal static Encoding? Detect(ReadOnlySpan<byte> head)
    {
        foreach (Encoding marked in (ReadOnlySpan<Encoding>)[Encoding.UTF8, Encoding.UTF32, Encoding.Unicode, Encoding.BigEndianUnicode])
        {
            if (head.StartsWith(marked.Preamble))
            {
                return marked;
            }
        }

        // In UTF-16, every other byte of digits and separators is zero.
        Span<int> zeros = [0, 0];
        for (int at = 0; at < head.Length; at++)
        {
            zeros[at % 2] += head[at] == 0 ? 1 : 0;
        }

        return Math.Abs(zeros[1] - zeros[0]) <= head.Length / 4 ? null
            : zeros[1] > zeros[0] ? Encoding.Unicode
            : Encoding.BigEndianUnicode;
    }

    /// <summary>The file's text as UTF-8, without a byte-order mark. With no encoding, its bytes are left as they are.</summary>
    internal static Stream AsUtf8(InputFile file, ReadOnlySpan<byte> head, Encoding? encoding)
    {
        Stream bytes = file.Read();
        if (encoding is not null && head.StartsWith(encoding.Preamble))
        {
            bytes.ReadExactly(new byte[encoding.Preamble.Length]);
        }

        return encoding is null or UTF8Encoding ? bytes : Encoding.CreateTranscodingStream(bytes, encoding, Encoding.UTF8);
    }
}
