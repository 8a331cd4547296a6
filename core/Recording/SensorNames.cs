using System.IO.Hashing;
using System.Text;

namespace SciTS.Core.Recording;

public static class SensorNames
{
    /// <summary>The longest name, in bytes of UTF-8. It is InfluxDB's limit too.</summary>
    public const int MaxBytes = 65_535;

    /// <summary>The same as ClickHouse's <c>xxHash64(name)</c>.</summary>
    public static ulong IdOf(ReadOnlySpan<byte> utf8Name) => XxHash64.HashToUInt64(utf8Name);

    public static ulong IdOf(string name) => IdOf(Encoding.UTF8.GetBytes(name));

    /// <summary>
    /// <c>metric{key=value,...}</c>, as line protocol would name it. A tag with no value is left out.
    /// </summary>
    public static string Tagged(string metric, params IEnumerable<(string Key, string Value)> tags)
    {
        static string Escape(string text) =>
            string.Concat(text.Select(letter => letter is '\\' or ',' or '=' ? $@"\{letter}" : $"{letter}"));

        IEnumerable<(string Key, string Value)> sorted = tags.Where(tag => tag.Value.Length > 0)
            .OrderBy(tag => tag.Key, StringComparer.Ordinal);
        return $"{metric}{{{string.Join(',', sorted.Select(tag => $"{tag.Key}={Escape(tag.Value)}"))}}}";
    }
}
