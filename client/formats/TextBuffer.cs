using System.Buffers;
using System.Globalization;
using System.Text;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Client.Formats;

/// <summary>
/// Collects UTF-8 for a stream. It spells cells as <see cref="CellText"/> does, but makes no string of the common ones,
/// since those strings were most of a small query's time.
/// </summary>
internal sealed class TextBuffer(Stream output)
{
    private const int ChunkBytes = 32 << 10;
    private const int MaxNumberBytes = 32;
    private const int FractionDigits = 9;

    private readonly ArrayBufferWriter<byte> bytes = new(ChunkBytes + 1024);

    // Rows come in the order of time, so most have the second of the row before.
    private readonly byte[] spelledSecond = new byte["2026-01-01T00:00:00".Length];
    private long second = long.MinValue;

    public bool IsFull => bytes.WrittenCount >= ChunkBytes;

    public void Append(char ascii)
    {
        bytes.GetSpan(1)[0] = (byte)ascii;
        bytes.Advance(1);
    }

    public void Append(ReadOnlySpan<byte> utf8)
    {
        utf8.CopyTo(bytes.GetSpan(utf8.Length));
        bytes.Advance(utf8.Length);
    }

    public void Append(string text) =>
        bytes.Advance(Encoding.UTF8.GetBytes(text, bytes.GetSpan(Encoding.UTF8.GetMaxByteCount(text.Length))));

    public void AppendCell(object? cell)
    {
        switch (cell)
        {
            case string text:
                Append(text);
                break;
            case long time:
                AppendTime(time);
                break;
            case uint status:
                AppendNumber(status);
                break;
            case double number when !double.IsInteger(number):
                AppendReal(number);
                break;
            case SampleValue { Kind: ValueKind.Real, Number: not 0 } sample:
                AppendReal(sample.Number);
                break;
            default:
                Append(CellText.Of(cell));
                break;
        }
    }

    public async ValueTask SendAsync(CancellationToken cancel)
    {
        await output.WriteAsync(bytes.WrittenMemory, cancel);
        bytes.ResetWrittenCount();
    }

    private void AppendNumber<T>(T number)
        where T : IUtf8SpanFormattable
    {
        number.TryFormat(bytes.GetSpan(MaxNumberBytes), out int length, default, CultureInfo.InvariantCulture);
        bytes.Advance(length);
    }

    // Most readings have a few decimals. Up to 15 digits that read back as the number are its shortest spelling, and
    // trying them is much quicker than the general search.
    private void AppendReal(double number)
    {
        const int Decimals = 6;
        const long Scale = 1_000_000;
        double size = Math.Abs(number);
        long scaled = size is >= 1e-3 and < 1e9 ? (long)Math.Round(size * Scale) : 0;
        if (scaled == 0 || (double)scaled / Scale != size)
        {
            AppendNumber(number);
            return;
        }

        if (number < 0)
        {
            Append('-');
        }

        AppendNumber(scaled / Scale);
        AppendFraction(scaled % Scale, Decimals);
    }

    private void AppendFraction(long fraction, int decimals)
    {
        if (fraction == 0)
        {
            return;
        }

        Span<byte> digits = bytes.GetSpan(1 + decimals)[..(1 + decimals)];
        digits[0] = (byte)'.';
        for (int at = decimals; at > 0; at--, fraction /= 10)
        {
            digits[at] = (byte)('0' + (fraction % 10));
        }

        bytes.Advance(digits.TrimEnd((byte)'0').Length);
    }

    private void AppendTime(long time)
    {
        long whole = Timestamps.FloorDivide(time, Timestamps.NanosecondsPerSecond);
        if (whole != second)
        {
            second = whole;
            DateTime
                .UnixEpoch.AddTicks(whole * TimeSpan.TicksPerSecond)
                .TryFormat(spelledSecond, out _, "s", CultureInfo.InvariantCulture);
        }

        Append(spelledSecond);
        AppendFraction(time - (whole * Timestamps.NanosecondsPerSecond), FractionDigits);
        Append('Z');
    }
}
