using System.Buffers;
using System.Buffers.Text;
using csFastFloat;
using SciTS.Core;

namespace SciTS.Ingest.LineProtocol;

/// <summary>Parses a field's value: a string, an integer, a float or a boolean.</summary>
internal static class FieldValues
{
    private static readonly SearchValues<byte> InFloat = SearchValues.Create("0123456789.eE+-"u8);

    /// <returns>Null, or what is wrong with it.</returns>
    public static string? Parse(ReadOnlySpan<byte> text, out SampleValue value)
    {
        if (text.IsEmpty)
        {
            value = default;
            return "has no value";
        }

        if (text[0] == '"')
        {
            return ParseString(text, out value);
        }

        bool beginsAsInteger = char.IsAsciiDigit((char)text[0]) || text[0] == '-';
        if (beginsAsInteger && text[^1] == 'i')
        {
            return ParseSigned(text[..^1], out value);
        }

        if (beginsAsInteger && text[^1] == 'u')
        {
            return ParseUnsigned(text[..^1], out value);
        }

        if (beginsAsInteger || text[0] == '.')
        {
            return ParseFloat(text, out value);
        }

        return ParseBoolean(text, out value);
    }

    private static string? ParseString(ReadOnlySpan<byte> text, out SampleValue value)
    {
        if (text.Length < 2 || text[^1] != '"')
        {
            value = default;
            return "has something after its closing quote";
        }

        value = SampleValue.OfUtf8(Unescape(text[1..^1]));
        return null;
    }

    private static string? ParseSigned(ReadOnlySpan<byte> digits, out SampleValue value)
    {
        if (!Utf8Parser.TryParse(digits, out long number, out int used) || used != digits.Length)
        {
            value = default;
            return "is not an integer from -2^63 to 2^63-1";
        }

        value = SampleValue.Of(number);
        return null;
    }

    private static string? ParseUnsigned(ReadOnlySpan<byte> digits, out SampleValue value)
    {
        if (!Utf8Parser.TryParse(digits, out ulong number, out int used) || used != digits.Length)
        {
            value = default;
            return "is not an integer from 0 to 2^64-1";
        }

        value = SampleValue.Of(number);
        return null;
    }

    private static string? ParseFloat(ReadOnlySpan<byte> text, out SampleValue value)
    {
        value = default;
        if (
            text.ContainsAnyExcept(InFloat)
            || !FastDoubleParser.TryParseDouble(text, out int used, out double number)
            || used != text.Length
        )
        {
            return "is not a number";
        }

        if (!double.IsFinite(number))
        {
            return "is too large for a double";
        }

        value = SampleValue.Of(number);
        return null;
    }

    private static string? ParseBoolean(ReadOnlySpan<byte> text, out SampleValue value)
    {
        bool isTrue = IsOneOf(text, "true"u8, "True"u8, "TRUE"u8);
        value = SampleValue.Of(isTrue);
        if (isTrue || IsOneOf(text, "false"u8, "False"u8, "FALSE"u8))
        {
            return null;
        }

        return "is not a number or a boolean (text needs double quotes, and there is no NaN, Inf or leading +)";
    }

    private static bool IsOneOf(
        ReadOnlySpan<byte> text,
        ReadOnlySpan<byte> lower,
        ReadOnlySpan<byte> title,
        ReadOnlySpan<byte> upper
    )
    {
        if (text.Length == 1)
        {
            return text[0] == lower[0] || text[0] == upper[0];
        }

        return text.SequenceEqual(lower) || text.SequenceEqual(title) || text.SequenceEqual(upper);
    }

    // As in InfluxDB's servers, \n stays two characters: it is more often part of a Windows path than a line break.
    private static byte[] Unescape(ReadOnlySpan<byte> text)
    {
        byte[] plain = new byte[text.Length];
        int length = 0;
        for (int at = 0; at < text.Length; at++)
        {
            if (text[at] == '\\' && at + 1 < text.Length && text[at + 1] is (byte)'\\' or (byte)'"')
            {
                at++;
            }

            plain[length++] = text[at];
        }

        return length == plain.Length ? plain : plain[..length];
    }
}
