using System.Buffers;
using System.Globalization;
using System.Text;
using System.Text.Unicode;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// Builds <c>measurement.field{k=v,k=v}</c> from a line's parts, as the line spells them. No two series get one name: a
/// backslash goes before a backslash, an opening brace outside the tags, a comma or equals sign inside them, and any
/// dot that could be taken for the one before the field. A byte that is not UTF-8 becomes <c>\xNN</c>.
/// </summary>
public sealed class SeriesName
{
    private static readonly SearchValues<byte> InMeasurement = SearchValues.Create(@"\{"u8);
    private static readonly SearchValues<byte> InField = SearchValues.Create(@"\{."u8);
    private static readonly SearchValues<byte> InTag = SearchValues.Create(@"\,="u8);

    private byte[] name = new byte[1024];
    private int length;

    /// <param name="tags">Sorted by key.</param>
    /// <returns>Valid until the next call.</returns>
    public ReadOnlySpan<byte> Of(
        ReadOnlySpan<byte> line,
        Range measurement,
        ReadOnlySpan<(Range Key, Range Value)> tags,
        Range field
    )
    {
        // Escaping at most doubles a part, and each part adds one separator.
        int seriesLength = tags.IsEmpty ? line[measurement].Length : field.Start.Value;
        int maxLength = (2 * (seriesLength + line[field].Length)) + 4;
        if (name.Length < maxLength)
        {
            name = new byte[2 * maxLength];
        }

        length = 0;

        if (line[field].SequenceEqual("value"u8))
        {
            // The default field is left out of the name, so a dot in the measurement must be escaped as in a field.
            Append(line[measurement], ", "u8, InField);
        }
        else
        {
            Append(line[measurement], ", "u8, InMeasurement);
            name[length++] = (byte)'.';
            Append(line[field], ", ="u8, InField);
        }

        for (int tag = 0; tag < tags.Length; tag++)
        {
            name[length++] = (byte)(tag == 0 ? '{' : ',');
            Append(line[tags[tag].Key], ", ="u8, InTag);
            name[length++] = (byte)'=';
            Append(line[tags[tag].Value], ", ="u8, InTag);
        }

        if (!tags.IsEmpty)
        {
            name[length++] = (byte)'}';
        }

        ReadOnlySpan<byte> built = name.AsSpan(0, length);
        return Utf8.IsValid(built) ? built : EscapeInvalidUtf8(built);
    }

    private static byte[] EscapeInvalidUtf8(ReadOnlySpan<byte> bytes)
    {
        var text = new StringBuilder();
        while (!bytes.IsEmpty)
        {
            if (Rune.DecodeFromUtf8(bytes, out Rune rune, out int used) == OperationStatus.Done)
            {
                text.Append(rune.ToString());
                bytes = bytes[used..];
            }
            else
            {
                text.Append(CultureInfo.InvariantCulture, $@"\x{bytes[0]:X2}");
                bytes = bytes[1..];
            }
        }

        return Encoding.UTF8.GetBytes(text.ToString());
    }

    /// <param name="escapedInLine">
    /// The bytes that the line escapes. Before any other, a backslash is an ordinary character.
    /// </param>
    private void Append(ReadOnlySpan<byte> part, ReadOnlySpan<byte> escapedInLine, SearchValues<byte> escapedInName)
    {
        if (!part.ContainsAny(escapedInName))
        {
            part.CopyTo(name.AsSpan(length));
            length += part.Length;
            return;
        }

        for (int at = 0; at < part.Length; at++)
        {
            if (part[at] == '\\' && at + 1 < part.Length && escapedInLine.Contains(part[at + 1]))
            {
                at++;
            }

            if (escapedInName.Contains(part[at]))
            {
                name[length++] = (byte)'\\';
            }

            name[length++] = part[at];
        }
    }
}
