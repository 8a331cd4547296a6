using System.Globalization;
using System.Text;
using SciTS.Ingest.LineProtocol;

namespace SciTS.UnitTests.Ingest.LineProtocol;

public sealed class DecimalParserTests
{
    private readonly Random random = new(9);

    [Fact]
    public void Digits_end_at_any_other_byte_and_at_the_end_of_the_text()
    {
        for (int length = 1; length <= DecimalParser.MaxDigits; length++)
        {
            string digits = Digits(length);
            byte[][] ends =
            [
                [],
                .. Enumerable
                    .Range(0, 256)
                    .Where(next => !char.IsAsciiDigit((char)next))
                    .Select(next => (byte[])[(byte)next, .. "99999999"u8]),
            ];
            foreach (byte[] end in ends)
            {
                ulong number = 0;
                int after = DecimalParser.Append(
                    [(byte)'7', .. Encoding.ASCII.GetBytes(digits), .. end],
                    at: 1,
                    ref number
                );
                Assert.Equal((1 + length, ulong.Parse(digits, CultureInfo.InvariantCulture)), (after, number));
            }
        }
    }

    [Fact]
    public void A_short_number_has_the_bits_that_the_runtime_gives_it_and_a_longer_one_is_left_alone()
    {
        for (int round = 0; round < 100_000; round++)
        {
            int whole = random.Next(1, 18);
            int places = random.Next(18);
            string text = $"{(round % 2 == 0 ? "-" : "")}{Digits(whole)}{(places > 0 ? "." : "")}{Digits(places)}";

            bool isRead = DecimalParser.TryReadShort(
                Encoding.ASCII.GetBytes($"{text} 1767225600"),
                out int used,
                out double value
            );

            Assert.Equal(whole + places <= 15, isRead);
            Assert.True(
                !isRead || (used, Bits(value)) == (text.Length, Bits(double.Parse(text, CultureInfo.InvariantCulture))),
                text
            );
        }
    }

    [Theory]
    [InlineData("1e3 ")]
    [InlineData("1.5E3 ")]
    [InlineData("1.e3 ")]
    public void An_exponent_is_left_alone(string text) =>
        Assert.False(DecimalParser.TryReadShort(Encoding.ASCII.GetBytes(text), out _, out _));

    private static long Bits(double value) => BitConverter.DoubleToInt64Bits(value);

    // Zeros are frequent, for the sake of -0.
    private string Digits(int length) => random.GetString("0000123456789", length);
}
