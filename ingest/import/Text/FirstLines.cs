using System.Text;

namespace SciTS.Ingest.Import.Text;

/// <summary>The beginning of a text, in which its format and its table are looked for.</summary>
/// <param name="AreAll">Whether the text ends with them.</param>
internal sealed record FirstLines(List<string> Lines, bool AreAll, Encoding Encoding)
{
    // However wide the table, enough lines for a header, units and a row.
    private const int MinLines = 8;

    public static FirstLines Read(InputFile file, Encoding? encoding, int maxLines = 500, int maxCharacters = 256 << 10)
    {
        using var reader = new Lines(file, encoding);
        List<string> lines = [];
        long characters = 0;
        while (lines.Count < maxLines && (characters < maxCharacters || lines.Count < MinLines))
        {
            if (!reader.MoveNext())
            {
                return new FirstLines(lines, AreAll: true, reader.Encoding);
            }

            lines.Add(reader.Current.TrimStart('\0').ToString());
            characters += reader.Current.Length;
        }

        return new FirstLines(lines, AreAll: false, reader.Encoding);
    }
}
