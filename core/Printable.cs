using System.Buffers;
using System.Text;

namespace SciTS.Core;

/// <summary>Makes names and texts, which anyone who may write can choose, safe to show.</summary>
public static class Printable
{
    private const int LongestQuoted = 200;
    private const int MostListed = 3;

    // Those that command a terminal, turn the direction of writing, or cannot stand in XML.
    private static readonly SearchValues<char> Unsafe = SearchValues.Create([
        .. Enumerable
            .Range(0, char.MaxValue + 1)
            .Select(code => (char)code)
            .Where(sign =>
                char.IsControl(sign)
                || sign is (>= '\u202A' and <= '\u202E') or (>= '\u2066' and <= '\u2069') or >= '\uFFFE'
            ),
    ]);

    public static string Of(string text)
    {
        if (!text.AsSpan().ContainsAny(Unsafe))
        {
            return text;
        }

        var shown = new StringBuilder();
        foreach (char sign in text)
        {
            shown.Append(
                sign switch
                {
                    '\n' => @"\n",
                    '\r' => @"\r",
                    '\t' => @"\t",
                    _ => Unsafe.Contains(sign) ? $@"\u{(int)sign:x4}" : sign.ToString(),
                }
            );
        }

        return shown.ToString();
    }

    /// <summary>Keeps the start and the end, because that is where names differ.</summary>
    public static string Shorten(string text, int longest)
    {
        Rune[] signs = [.. text.EnumerateRunes()];
        return Of(
            signs.Length <= longest
                ? text
                : $"{string.Concat(signs[..(longest / 2)])}…{string.Concat(signs[^(longest / 2)..])}"
        );
    }

    public static string Quote(string text) => $"'{Shorten(text, LongestQuoted)}'";

    /// <param name="noun">One whose plural takes an s.</param>
    public static string Count(long count, string noun) => $"{count} {noun}{(count == 1 ? "" : "s")}";

    public static string Some(IReadOnlyList<string> names) =>
        string.Join(", ", names.Take(MostListed).Select(Quote))
        + (names.Count > MostListed ? $" and {names.Count - MostListed} more" : "");
}
