using System.Buffers;
using System.Globalization;
using csFastFloat;
using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>Parses numbers as people and instruments write them.</summary>
internal static class Numbers
{
    private const int MaxLength = 64;

    private static readonly SearchValues<char> PlainCharacters = SearchValues.Create("0123456789.,eE+-");

    /// <summary>Reads a number that has no thousands marks. Digits alone make an integer, which stays exact.</summary>
    public static bool TryPlain(ReadOnlySpan<char> text, char mark, out SampleValue value)
    {
        bool negative = text is ['-' or '\u2212', ..];

        // Some loggers pad a number between its sign and its digits.
        ReadOnlySpan<char> digits = text;
        if (negative || text.StartsWith('+'))
        {
            digits = text[1..].TrimStart(' ');
        }

        bool beginsAsNumber =
            !digits.IsEmpty && (char.IsAsciiDigit(digits[0]) || (digits[0] == mark && digits.Length > 1));
        if (!beginsAsNumber || digits.ContainsAnyExcept(PlainCharacters))
        {
            return TryNotFinite(digits, negative, out value);
        }

        if (!digits.ContainsAnyExceptInRange('0', '9') && TryInteger(digits, negative, out value))
        {
            return true;
        }

        bool parsed = FastDoubleParser.TryParseDouble(digits, out int used, out double real, NumberStyles.Float, mark);
        value = SampleValue.Of(negative ? -real : real);
        return parsed && used == digits.Length && double.IsFinite(real);
    }

    /// <summary>Reads a number that has no thousands marks, so that a comma in it is its decimal mark.</summary>
    public static bool TryWithEitherMark(ReadOnlySpan<char> text, out SampleValue value) =>
        TryPlain(text, text.Contains(',') ? ',' : '.', out value);

    /// <summary>Reads a number whose digits before <paramref name="mark"/> stand in groups of three.</summary>
    public static bool TryGrouped(ReadOnlySpan<char> text, char mark, out SampleValue value)
    {
        value = default;
        int sign = text is ['-' or '+' or '\u2212', ..] ? 1 : 0;
        int at = sign + text[sign..].IndexOfAnyExceptInRange('0', '9');
        if (at - sign is < 1 or > 3 || text[sign] == '0' || text.Length > MaxLength)
        {
            return false;
        }

        char group = text[at];
        if (group == mark || group is not ('.' or ',' or ' ' or '\u00A0' or '\u202F' or '\u2009' or '\'' or '\u2019'))
        {
            return false;
        }

        Span<char> plain = stackalloc char[MaxLength];
        text[..at].CopyTo(plain);
        int length = at;
        while (at + 3 < text.Length && text[at] == group)
        {
            ReadOnlySpan<char> three = text.Slice(at + 1, 3);
            if (three.ContainsAnyExceptInRange('0', '9'))
            {
                break;
            }

            three.CopyTo(plain[length..]);
            at += 4;
            length += 3;
        }

        text[at..].CopyTo(plain[length..]);
        return (at == text.Length || text[at] == mark)
            && TryPlain(plain[..(length + text.Length - at)], mark, out value);
    }

    /// <summary>
    /// Reads a count of days or seconds, with either decimal mark. A double would lose its last digits.
    /// </summary>
    public static bool TryExact(ReadOnlySpan<char> text, out decimal number)
    {
        number = 0;
        if (text.Length > MaxLength || text.ContainsAnyExcept(PlainCharacters))
        {
            return false;
        }

        Span<char> plain = stackalloc char[text.Length];
        text.Replace(plain, ',', '.');
        return decimal.TryParse(plain, NumberStyles.Float, CultureInfo.InvariantCulture, out number);
    }

    public static bool IsNumber(ReadOnlySpan<char> text) =>
        TryPlain(text, '.', out _)
        || TryPlain(text, ',', out _)
        || TryGrouped(text, '.', out _)
        || TryGrouped(text, ',', out _);

    /// <summary>The length of what may be a number at the start of "4.20 K" or "1e-3mbar".</summary>
    public static int LengthBeforeUnit(ReadOnlySpan<char> text)
    {
        int length = 0;
        for (int at = 0; at < text.Length && MayBeInNumber(text[at]); at++)
        {
            if (char.IsAsciiDigit(text[at]))
            {
                length = at + 1;
            }
        }

        return length;
    }

    private static bool MayBeInNumber(char character) =>
        PlainCharacters.Contains(character)
        || char.IsWhiteSpace(character)
        || character is '\u2212' or '\'' or '\u2019';

    private static bool TryInteger(ReadOnlySpan<char> digits, bool negative, out SampleValue value)
    {
        bool fits = ulong.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out ulong magnitude);
        if (!negative)
        {
            value = SampleValue.Of(magnitude);
            return fits;
        }

        // Only a double can keep the sign of -0.
        value = SampleValue.Of(unchecked(-(long)magnitude));
        return fits && magnitude is > 0 and <= 1UL << 63;
    }

    private static bool TryNotFinite(ReadOnlySpan<char> word, bool negative, out SampleValue value)
    {
        const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
        if (word.Equals("inf", AnyCase) || word.Equals("infinity", AnyCase) || word is "∞")
        {
            value = SampleValue.Of(negative ? double.NegativeInfinity : double.PositiveInfinity);
            return true;
        }

        value = SampleValue.Of(double.NaN);
        return word.Equals("nan", AnyCase);
    }
}
