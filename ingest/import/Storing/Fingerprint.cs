using System.IO.Hashing;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// A running hash of a file's samples. How they are spelt, packed or cut into batches makes no difference to it.
/// </summary>
internal sealed class Fingerprint
{
    private long nextMark = 1;

    public long Count { get; private set; }

    public ulong Hash { get; private set; }

    public ulong HashBeforeLast { get; private set; }

    public long Latest { get; private set; } = long.MinValue;

    /// <summary>
    /// The hash's low half at counts that grow by an eighth. By these a shorter copy is told from another file.
    /// </summary>
    public List<uint> Marks { get; } = [];

    /// <summary>The count at the last of <see cref="Marks"/>.</summary>
    public long MarkedCount { get; private set; }

    public void Add(SampleBatch samples, int from, int to)
    {
        Span<ulong> words = stackalloc ulong[4];
        for (int row = from; row < to; row++)
        {
            SampleValue value = samples.ValueAt(row);
            long time = samples.Times[row];
            words[0] = samples.Sensors[row];
            words[1] = (ulong)time;
            words[2] =
                value.Utf8 is { } text ? XxHash3.HashToUInt64(text)
                : double.IsNaN(value.Number) ? ulong.MaxValue
                : BitConverter.DoubleToUInt64Bits(value.Number);
            words[3] = ((ulong)samples.Statuses[row] << 32) | (ushort)value.Remainder;
            (HashBeforeLast, Hash, Latest) = (
                Hash,
                XxHash3.HashToUInt64(MemoryMarshal.AsBytes(words), (long)Hash),
                Math.Max(Latest, time)
            );
            if (++Count == nextMark)
            {
                Marks.Add((uint)Hash);
                (MarkedCount, nextMark) = (Count, Count + Math.Max(1, Count / 8));
            }
        }
    }
}
