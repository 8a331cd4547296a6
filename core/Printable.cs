using System.Buffers;
using System.Text;

namespace SciTS.Core;

/// <summary>
/// Makes names and texts safe to show. Anyone who may write to the store can choose their characters.
/// </summary>
public static class Printable
{
    private const int MaxQuotedLength = 200;
    private const int MaxListedNames = 3;

    private static readonly SearchValues<char> UnsafeCharacters = SearchValues.Create([
        .. Enumerable.Range(0, char.MaxValue + 1).Select(code => (char)code).Where(IsUnsafe),
    ]);

    public static string Escape(string text)
    {
        if (!text.AsSpan().ContainsAny(UnsafeCharacters))
        {
            return text;
        }

        return string.Concat(text.Select(Escape));
    }

    /// <summary>Keeps the start and the end, because that is where names differ.</summary>
    public static string Shorten(string text, int maxLength)
    {
        Rune[] runes = [.. text.EnumerateRunes()];
        if (runes.Length <= maxLength)
        {
            return Escape(text);
        }

        int half = maxLength / 2;
        return Escape($"{string.Concat(runes[..half])}…{string.Concat(runes[^half..])}");
    }

    public static string Quote(string text) => $"'{Shorten(text, MaxQuotedLength)}'";

    /// <param name="noun">A noun whose plural takes an s.</param>
    public static string Count(long count, string noun) => count == 1 ? $"1 {noun}" : $"{count} {noun}s";

    /// <summary>Quotes the first few names, and says how many more there are.</summary>
    public static string List(IReadOnlyList<string> names)
    {
        string listed = string.Join(", ", names.Take(MaxListedNames).Select(Quote));
        if (names.Count <= MaxListedNames)
        {
            return listed;
        }

        return $"{listed} and {names.Count - MaxListedNames} more";
    }

    private static bool IsUnsafe(char character)
    {
        bool changesWritingDirection = character is (>= '\u202A' and <= '\u202E') or (>= '\u2066' and <= '\u2069');
        bool isForbiddenInXml = character >= '\uFFFE';
        return char.IsControl(character) || changesWritingDirection || isForbiddenInXml;
    }

    private static string Escape(char character) =>
        character switch
        {
            '\n' => @"\n",
            '\r' => @"\r",
            '\t' => @"\t",
            _ when UnsafeCharacters.Contains(character) => $@"\u{(int)character:x4}",
            _ => character.ToString(),
        };
}
