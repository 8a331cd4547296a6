using System.Text;

namespace SciTS.Core;

/// <summary>The numbers are part of the spool's format and of the store's schema.</summary>
public enum ValueKind : byte
{
    Real = 0,
    Integer = 1,
    Boolean = 2,
    Text = 3,
}

/// <summary>A double, a 64-bit integer, a boolean or a text, held exactly.</summary>
/// <param name="Number">The nearest double, which aggregates use: 0 or 1 for a boolean, NaN for a text.</param>
/// <param name="Remainder">What an integer beyond 2^53 has over <paramref name="Number"/>.</param>
/// <param name="Utf8">A text's bytes, as they came.</param>
public readonly record struct SampleValue(ValueKind Kind, double Number, short Remainder = 0, byte[]? Utf8 = null)
{
    private const long MaxExactInteger = 1L << 53;

    /// <summary>The exact value of an integer, signed or not.</summary>
    public Int128 Integer => (Int128)Number + Remainder;

    public string Text => Encoding.UTF8.GetString(Utf8 ?? []);

    public static SampleValue Of(double value) => new(ValueKind.Real, value);

    public static SampleValue Of(long value)
    {
        if (Math.Abs((double)value) < MaxExactInteger)
        {
            return new(ValueKind.Integer, value);
        }

        return OfLarge(value, value);
    }

    public static SampleValue Of(ulong value) => value <= long.MaxValue ? Of((long)value) : OfLarge(value, value);

    public static SampleValue Of(bool value) => new(ValueKind.Boolean, value ? 1 : 0);

    public static SampleValue Of(string value) => OfUtf8(Encoding.UTF8.GetBytes(value));

    public static SampleValue OfUtf8(byte[] value) => new(ValueKind.Text, double.NaN, Utf8: value);

    private static SampleValue OfLarge(Int128 exact, double nearest) =>
        new(ValueKind.Integer, nearest, (short)(exact - (Int128)nearest));
}
