using System.IO.Hashing;
using System.Text;
using System.Text.RegularExpressions;

namespace SciTS.Core.Recording;

public static partial class SensorNames
{
    /// <summary>The longest name, in bytes of UTF-8. InfluxDB has the same limit.</summary>
    public const int MaxBytes = 65_535;

    /// <summary>Gives the same number as ClickHouse's <c>xxHash64(name)</c>.</summary>
    public static ulong IdOf(ReadOnlySpan<byte> utf8Name) => XxHash64.HashToUInt64(utf8Name);

    public static ulong IdOf(string name) => IdOf(Encoding.UTF8.GetBytes(name));

    /// <summary>Gives <c>metric{key=value,...}</c>, as line protocol would. A tag with no value is left out.</summary>
    public static string Tagged(string metric, params IEnumerable<(string Key, string Value)> tags)
    {
        IEnumerable<string> pairs = tags.Where(tag => tag.Value.Length > 0)
            .OrderBy(tag => tag.Key, StringComparer.Ordinal)
            .Select(tag => $"{tag.Key}={EscapeTag(tag.Value)}");
        return $"{metric}{{{string.Join(',', pairs)}}}";
    }

    /// <summary>Escapes the characters that separate tags.</summary>
    public static string EscapeTag(string text) => text.Replace(@"\", @"\\").Replace(",", @"\,").Replace("=", @"\=");

    /// <summary>Gives the tags between a name's braces, as the view <c>sensors</c> does.</summary>
    public static Dictionary<string, string> TagsOf(string name)
    {
        Dictionary<string, string> tags = [];
        if (!name.EndsWith('}'))
        {
            return tags;
        }

        foreach (Match tag in Tag().Matches(Braces().Match(name).Groups[1].Value))
        {
            tags[Escape().Replace(tag.Groups[1].Value, "$1")] = Escape().Replace(tag.Groups[2].Value, "$1");
        }

        return tags;
    }

    [GeneratedRegex(@"^(?>(?:[^\\{]|\\.)*)\{(.*)\}\z", RegexOptions.Singleline)]
    private static partial Regex Braces();

    // A key is tried only from its start, which keeps the time linear.
    [GeneratedRegex(@"(?<=^|[,=])((?>(?:[^\\=,]|\\.)+))=((?>(?:[^\\,]|\\.)+))", RegexOptions.Singleline)]
    private static partial Regex Tag();

    [GeneratedRegex(@"\\([\\,=])")]
    private static partial Regex Escape();
}
