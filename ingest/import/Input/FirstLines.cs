using System.Text;

namespace SciTS.Ingest.Import.Input;

/// <summary>The beginning of a text, in which its format and its table are looked for.</summary>
/// <param name="IsWholeFile">Whether the text ends with them.</param>
internal sealed record FirstLines(List<string> Lines, bool IsWholeFile, Encoding Encoding)
{
    // Even a very wide table needs this many lines, for a header, units and a row.
    private const int MinLines = 8;

    public static FirstLines Read(InputFile file, Encoding? encoding, int maxLines = 500, int maxCharacters = 256 << 10)
    {
        using var reader = new LineReader(file, encoding);
        List<string> lines = [];
        long characters = 0;
        while (lines.Count < maxLines && (characters < maxCharacters || lines.Count < MinLines))
        {
            if (!reader.MoveNext())
            {
                return new FirstLines(lines, IsWholeFile: true, reader.Encoding);
            }

            lines.Add(reader.Current.TrimStart('\0').ToString());
            characters += reader.Current.Length;
        }

        return new FirstLines(lines, IsWholeFile: false, reader.Encoding);
    }
}
