using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// Reads the usual numbers eight digits at a time. A digit at a time, they took a third of a plain line's time.
/// </summary>
internal static class Decimals
{
    /// <summary>More may not fit 64 bits.</summary>
    public const int MostDigits = 19;

    private const int ExactDigits = 15;

    private static ReadOnlySpan<uint> Shifts => [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

    private static ReadOnlySpan<double> Powers =>
        [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];

    /// <summary>Appends the digits from <paramref name="at"/> on to the number.</summary>
    /// <returns>The place after them.</returns>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Append(ReadOnlySpan<byte> text, int at, ref ulong number)
    {
        for (; at + sizeof(ulong) <= text.Length; at += sizeof(ulong))
        {
            // A byte that is no digit gets a bit in its upper half. A carry spoils only the bytes after the first such
            // one.
            ulong digits = BinaryPrimitives.ReadUInt64LittleEndian(text[at..]) ^ 0x3030_3030_3030_3030;
            int count =
                BitOperations.TrailingZeroCount(((digits + 0x0606_0606_0606_0606) | digits) & 0xF0F0_F0F0_F0F0_F0F0)
                / 8;
            if (count == 0)
            {
                return at;
            }

            // Neighbours are joined to pairs, then to fours, and then to the whole.
            digits <<= 64 - (8 * count);
            digits = ((digits * 10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
            digits = ((digits * 100) + (digits >> 16)) & 0x0000_FFFF_0000_FFFF;
            number = (number * Shifts[count]) + (uint)((digits * 10_000) + (digits >> 32));
            if (count < sizeof(ulong))
            {
                return at + count;
            }
        }

        for (; at < text.Length && (uint)(text[at] - '0') is <= 9 and var digit; at++)
        {
            number = (10 * number) + digit;
        }

        return at;
    }

    /// <summary>
    /// For up to 15 digits with no exponent. They and their power of ten are exact doubles, so one division rounds
    /// rightly.
    /// </summary>
    /// <param name="text">Begins with a digit, or with a minus and a digit.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryReadShort(ReadOnlySpan<byte> text, out int used, out double value)
    {
        ulong number = 0;
        int sign = text[0] == '-' ? 1 : 0;
        int places = 0;
        int point = used = Append(text, sign, ref number);
        if (point < text.Length && text[point] == '.')
        {
            used = Append(text, point + 1, ref number);
            places = used - point - 1;
        }

        bool isShort = point - sign + places <= ExactDigits && used < text.Length && (text[used] | 0x20) != 'e';
        value = isShort ? (1 - (2 * sign)) * ((long)number / Powers[places]) : 0;
        return isShort;
    }
}
