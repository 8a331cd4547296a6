using System.IO.Hashing;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Ingest.Import.Scanning;

/// <summary>
/// A running hash of a file's samples. It does not depend on how they are spelt, compressed or split into batches.
/// </summary>
internal sealed class Fingerprint
{
    private long nextPrefixLength = 1;

    public long Count { get; private set; }

    public ulong Hash { get; private set; }

    public ulong HashBeforeLast { get; private set; }

    public long Latest { get; private set; } = long.MinValue;

    /// <summary>
    /// The low half of the hash at counts that grow by an eighth. They tell a shorter copy from a different file. Up to
    /// the last ninth of such a copy lies past its last prefix hash and cannot be compared, which the import reports.
    /// </summary>
    public List<uint> PrefixHashes { get; } = [];

    /// <summary>The number of samples that the last of <see cref="PrefixHashes"/> covers.</summary>
    public long LastPrefixLength { get; private set; }

    public void Add(SampleBatch samples, int from, int to)
    {
        Span<ulong> words = stackalloc ulong[4];
        for (int row = from; row < to; row++)
        {
            SampleValue value = samples.ValueAt(row);
            long time = samples.Times[row];
            words[0] = samples.Sensors[row];
            words[1] = (ulong)time;
            words[2] = HashOf(value);
            words[3] = ((ulong)samples.Statuses[row] << 32) | (ushort)value.Remainder;

            HashBeforeLast = Hash;
            Hash = XxHash3.HashToUInt64(MemoryMarshal.AsBytes(words), seed: (long)Hash);
            Latest = Math.Max(Latest, time);
            Count++;
            if (Count == nextPrefixLength)
            {
                PrefixHashes.Add((uint)Hash);
                LastPrefixLength = Count;
                nextPrefixLength = Count + Math.Max(1, Count / 8);
            }
        }
    }

    private static ulong HashOf(SampleValue value)
    {
        if (value.Utf8 is { } text)
        {
            return XxHash3.HashToUInt64(text);
        }

        // NaN has many bit patterns, which must all hash alike.
        if (double.IsNaN(value.Number))
        {
            return ulong.MaxValue;
        }

        return BitConverter.DoubleToUInt64Bits(value.Number);
    }
}
