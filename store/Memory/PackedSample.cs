using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>What every sample has. The head moves millions of these a second, so it is small and holds no reference.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal readonly record struct PackedSample(long Time, double Number, ValueKind Kind)
{
    public Reading With(SampleDetails? details) =>
        new(
            Time,
            new SampleValue(Kind, Number, details?.Remainder ?? 0, details?.Utf8),
            details?.Status ?? Status.Good
        );
}

/// <summary>What few samples have: a status other than Good, a text, or the remainder of a large integer.</summary>
internal sealed record SampleDetails(uint Status, short Remainder, byte[]? Utf8)
{
    // The object, its entry in a dictionary with that entry's share of free room, and the header of a text's array.
    private const int FixedBytes = 120;

    public long Bytes => FixedBytes + (Utf8?.Length ?? 0);

    public static SampleDetails? Of(SampleValue value, uint status)
    {
        if (status == Core.Status.Good && value is { Remainder: 0, Utf8: null })
        {
            return null;
        }

        // ClickHouse's driver replaces the bytes that are not UTF-8, and the two copies of a sample must be equal.
        bool isReadBackAsItIs = value.Utf8 is null || System.Text.Unicode.Utf8.IsValid(value.Utf8);
        return new SampleDetails(
            status,
            value.Remainder,
            isReadBackAsItIs ? value.Utf8 : SampleValue.Of(value.Text).Utf8
        );
    }
}
