using System.IO.Hashing;

namespace SciTS.Core.Recording;

/// <summary>What two samples of one sensor and time must share to be the same sample.</summary>
/// <param name="Bits">Those of the number, or the XXH3 of a text.</param>
public readonly record struct SampleContent(ValueKind Kind, ulong Bits, short Remainder, uint Status)
{
    /// <summary>An integer counts as the double of its value, because a table cannot say which of the two 5 is.</summary>
    public ValueKind Kind { get; } = Kind == ValueKind.Integer ? ValueKind.Real : Kind;

    public static SampleContent Of(SampleValue value, uint status)
    {
        ulong bits = value.Kind == ValueKind.Text ? XxHash3.HashToUInt64(value.Utf8) : BitsOf(value.Number);
        return new SampleContent(value.Kind, bits, value.Remainder, status);
    }

    /// <summary>NaN has many bit patterns, which all stand for the same value.</summary>
    public static ulong BitsOf(double number) =>
        double.IsNaN(number) ? ulong.MaxValue : BitConverter.DoubleToUInt64Bits(number);
}
