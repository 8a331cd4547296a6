using System.Buffers.Text;
using System.Globalization;
using System.Text;
using SciTS.Core;

namespace SciTS.Benchmark.Targets;

/// <summary>Writes batches as line protocol, with times in milliseconds, into a buffer that it keeps.</summary>
internal sealed class LineEncoder(string measurement, int values)
{
    // The longest id and time, with the separators around them.
    private const int MaxFrame = 44;

    // The longest double with its key.
    private const int MaxField = 40;

    private readonly byte[] opening = Encoding.ASCII.GetBytes($"{measurement},sensor_id=");
    private readonly byte[][] keys =
    [
        .. Enumerable
            .Range(0, values)
            .Select(column => Encoding.ASCII.GetBytes($"{(column == 0 ? ' ' : ',')}{Table.Column(column)}=")),
    ];
    private byte[] buffer = [];
    private int length;

    public void Encode(SampleBatch batch)
    {
        int rows = batch.Count / values;
        int longestLine = opening.Length + MaxFrame + (values * MaxField);
        length = 0;
        for (int row = 0; row < rows; row++)
        {
            if (buffer.Length - length < longestLine)
            {
                // Most lines take little over half of that.
                Array.Resize(ref buffer, length + longestLine + (int)((rows - row) * 0.6 * longestLine));
            }

            Append(opening);
            Append(batch.Sensors[row]);
            for (int column = 0; column < keys.Length; column++)
            {
                Append(keys[column]);
                AppendValue(batch.Values[(column * rows) + row]);
            }

            Append(" "u8);
            Append((ulong)(batch.Times[row] / Timestamps.NanosecondsPerMillisecond));
            Append("\n"u8);
        }
    }

    /// <summary>Cuts the last batch at line ends into request bodies of at most this size.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> Bodies(int largest)
    {
        ReadOnlyMemory<byte> rest = buffer.AsMemory(0, length);
        while (!rest.IsEmpty)
        {
            int cut = rest.Span[..Math.Min(rest.Length, largest)].LastIndexOf((byte)'\n') + 1;
            yield return rest[..cut];
            rest = rest[cut..];
        }
    }

    // Whole numbers print several times faster, and without a suffix they are still floats.
    private void AppendValue(double value)
    {
        if (value == (uint)value)
        {
            Append((uint)value);
        }
        else
        {
            _ = value.TryFormat(buffer.AsSpan(length), out int written, "R", CultureInfo.InvariantCulture);
            length += written;
        }
    }

    private void Append(ReadOnlySpan<byte> text)
    {
        text.CopyTo(buffer.AsSpan(length));
        length += text.Length;
    }

    private void Append(ulong number)
    {
        _ = Utf8Formatter.TryFormat(number, buffer.AsSpan(length), out int written);
        length += written;
    }
}
