using System.Buffers;
using System.Buffers.Text;
using csFastFloat;
using SciTS.Core;

namespace SciTS.Ingest.LineProtocol;

/// <summary>The spellings of a field's value.</summary>
internal static class FieldValues
{
    private static readonly SearchValues<byte> InFloat = SearchValues.Create("0123456789.eE+-"u8);

    /// <returns>Null, or what is wrong with it.</returns>
    public static string? Parse(ReadOnlySpan<byte> text, out SampleValue value)
    {
        value = default;
        switch (text)
        {
            case []:
                return "has no value";
            case [(byte)'"', .. var inside, (byte)'"']:
                value = SampleValue.OfUtf8(Unescape(inside));
                return null;
            case [(byte)'"', ..]:
                return "has something after its closing quote";
            case [(>= (byte)'0' and <= (byte)'9') or (byte)'-', .., (byte)'i']:
                bool isSigned =
                    Utf8Parser.TryParse(text[..^1], out long signed, out int used) && used == text.Length - 1;
                value = SampleValue.Of(signed);
                return isSigned ? null : "is not an integer from -2^63 to 2^63-1";
            case [(>= (byte)'0' and <= (byte)'9') or (byte)'-', .., (byte)'u']:
                bool isUnsigned =
                    Utf8Parser.TryParse(text[..^1], out ulong unsigned, out used) && used == text.Length - 1;
                value = SampleValue.Of(unsigned);
                return isUnsigned ? null : "is not an integer from 0 to 2^64-1";
            case [(>= (byte)'0' and <= (byte)'9') or (byte)'-' or (byte)'.', ..]:
                double real = 0;
                bool isReal =
                    !text.ContainsAnyExcept(InFloat)
                    && FastDoubleParser.TryParseDouble(text, out used, out real)
                    && used == text.Length;
                value = SampleValue.Of(real);
                if (!isReal)
                {
                    return "is not a number";
                }

                if (double.IsFinite(real))
                {
                    return null;
                }

                return "is too large for a double";
            default:
                bool isTrue = IsOneOf(text, "true"u8, "True"u8, "TRUE"u8);
                value = SampleValue.Of(isTrue);
                if (isTrue || IsOneOf(text, "false"u8, "False"u8, "FALSE"u8))
                {
                    return null;
                }

                return "is not a number or a boolean (text needs double quotes, and there is no NaN, Inf or leading +)";
        }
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
            if (text[at..] is [(byte)'\\', (byte)'\\' or (byte)'"', ..])
            {
                at++;
            }

            plain[length++] = text[at];
        }

        return length == plain.Length ? plain : plain[..length];
    }
}
