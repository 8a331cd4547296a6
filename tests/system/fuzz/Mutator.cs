using System.Text;

namespace SciTS.SystemTests.Fuzz;

/// <summary>
/// Damages good input in the ways that find faults: by its own syntax, at numbers' limits, and with long repeats.
/// </summary>
internal sealed class Mutator(Random random, byte[][] samples)
{
    private static readonly byte[][] Tokens =
    [
        .. "\n|\r|\r\n|\0|\t| |,|;|=|\"|\\|#|-|+|.|:|/|[|(|{|e|i|u|T|Z|PM|NaN|inf|1e999|1e-999|00|24|60|9999|0001|-1|2147483648|9223372036854775807|18446744073709551616|sep=|***End_of_Header***|\uFEFF|°"
            .Split('|')
            .Select(Encoding.UTF8.GetBytes),
        [0xFF],
        [0xC3],
        [0xFF, 0xFF, 0xFF, 0x7F],
        [0xFF, 0xFF, 0xFF, 0xFF, 0x07],
        [0xFF, 0xFF, 0xFF, 0xFF, 0x0F],
        [0, 0, 0, 0x80],
    ];

    public byte[] Next()
    {
        byte[] bytes = samples[random.Next(samples.Length)];
        for (int changes = 1 << random.Next(3); changes > 0 && bytes.Length is > 0 and < 100_000; changes--)
        {
            int at = random.Next(bytes.Length);
            int end = Math.Min(bytes.Length, at + 1 + random.Next(1 << random.Next(7)));
            byte[] token = Tokens[random.Next(Tokens.Length)];
            byte[] other = samples[random.Next(samples.Length)];
            bytes = random.Next(16) switch
            {
                < 3 => [.. bytes[..at], (byte)(bytes[at] ^ (1 << random.Next(8))), .. bytes[(at + 1)..]],
                < 6 => [.. bytes[..at], .. token, .. bytes[Math.Min(bytes.Length, at + token.Length)..]],
                < 9 => [.. bytes[..at], .. token, .. bytes[at..]],
                < 11 => [.. bytes[..at], .. token, .. bytes[end..]],
                < 13 => [.. bytes[..at], .. bytes[end..]],
                13 =>
                [
                    .. bytes[..at],
                    .. Enumerable.Repeat(bytes[at..end], 1 << random.Next(1, 13)).SelectMany(piece => piece),
                    .. bytes[end..],
                ],
                14 => [.. bytes[..at], .. other[random.Next(other.Length)..]],
                _ => bytes[..at],
            };
        }

        return bytes;
    }
}
