using System.Text;
using System.Text.RegularExpressions;
using SciTS.Ingest.LineProtocol;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Names a table's series as line protocol does, so that a file and a live feed fill the same sensors.
/// </summary>
internal static partial class TaggedNames
{
    /// <param name="field">Empty for a series that has only its measurement.</param>
    /// <param name="tags">An empty value is no tag.</param>
    public static string OfSeries(string measurement, string field, List<(string Key, string Value)> tags)
    {
        // SeriesName takes the parts as ranges of one line, so they are laid out as one.
        List<byte> line = [];
        Range Add(string part)
        {
            int start = line.Count;
            line.AddRange(Encoding.UTF8.GetBytes(part));
            line.Add((byte)' ');
            return start..(line.Count - 1);
        }

        Range measurementPart = Add(measurement);
        List<(Range, Range)> tagParts = [];
        foreach ((string key, string value) in tags.OrderBy(tag => tag.Key, StringComparer.Ordinal))
        {
            if (value != "")
            {
                tagParts.Add((Add(key), Add(value)));
            }
        }

        Range fieldPart = Add(field == "" ? "value" : field);
        return Encoding.UTF8.GetString(new SeriesName().Of([.. line], measurementPart, [.. tagParts], fieldPart));
    }

    /// <summary>Takes cell=1,hall=a apart.</summary>
    public static IEnumerable<(string Key, string Value)> Parse(string list) =>
        Pair().Matches(list).Select(pair => (Unescape(pair.Groups["key"].Value), Unescape(pair.Groups["value"].Value)));

    private static string Unescape(string text) => text.Replace(@"\ ", " ").Replace(@"\,", ",").Replace(@"\=", "=");

    [GeneratedRegex(@"(?<key>(\\.|[^,=\\])+)=(?<value>(\\.|[^,\\])*)", RegexOptions.NonBacktracking)]
    private static partial Regex Pair();
}
