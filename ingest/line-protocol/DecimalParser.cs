using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// Parses common numbers eight digits at a time. Digit by digit, this took a third of a plain line's time.
/// </summary>
internal static class DecimalParser
{
    /// <summary>More digits may not fit into 64 bits.</summary>
    public const int MaxDigits = 19;

    private const int ExactDigits = 15;

    private static ReadOnlySpan<uint> Shifts => [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

    private static ReadOnlySpan<double> Powers =>
        [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];

    /// <summary>Appends the digits from <paramref name="at"/> on to the number.</summary>
    /// <returns>The position after the digits.</returns>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static int Append(ReadOnlySpan<byte> text, int at, ref ulong number)
    {
        for (; at + sizeof(ulong) <= text.Length; at += sizeof(ulong))
        {
            // After the XOR and the addition, any byte that is not a digit has a bit set in its upper half. A carry can
            // only affect the bytes after the first such byte.
            ulong digits = BinaryPrimitives.ReadUInt64LittleEndian(text[at..]) ^ 0x3030_3030_3030_3030;
            ulong nonDigits = ((digits + 0x0606_0606_0606_0606) | digits) & 0xF0F0_F0F0_F0F0_F0F0;
            int count = BitOperations.TrailingZeroCount(nonDigits) / 8;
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

        while (at < text.Length)
        {
            uint digit = (uint)(text[at] - '0');
            if (digit > 9)
            {
                break;
            }

            number = (10 * number) + digit;
            at++;
        }

        return at;
    }

    /// <summary>
    /// Parses up to 15 digits without an exponent. The digits and their power of ten are both exact as doubles, so one
    /// division rounds correctly.
    /// </summary>
    /// <param name="text">Begins with a digit, or with a minus and a digit.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryReadShort(ReadOnlySpan<byte> text, out int used, out double value)
    {
        ulong number = 0;
        int sign = text[0] == '-' ? 1 : 0;
        int decimals = 0;
        int point = Append(text, sign, ref number);
        used = point;
        if (point < text.Length && text[point] == '.')
        {
            used = Append(text, point + 1, ref number);
            decimals = used - point - 1;
        }

        bool isShort = point - sign + decimals <= ExactDigits && used < text.Length && (text[used] | 0x20) != 'e';
        if (!isShort)
        {
            value = 0;
            return false;
        }

        // Multiplying by 1 or -1 avoids a branch on the sign, which the processor cannot predict.
        value = (1 - (2 * sign)) * ((long)number / Powers[decimals]);
        return true;
    }
}
