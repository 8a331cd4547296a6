using System.IO.Hashing;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Import.Scanning;

/// <summary>Hashes of samples. They do not depend on how a file spells them, or on how it is split into batches.</summary>
internal static class SampleHash
{
    public static UInt128 Of(SampleBatch samples, int row) =>
        XxHash128.HashToUInt128(BytesOf(samples, row, stackalloc ulong[4]));

    /// <summary>Takes a row into the hash of the rows before it. Origins are made of this, so it must not change.</summary>
    public static ulong Chain(ulong before, SampleBatch samples, int row) =>
        XxHash3.HashToUInt64(BytesOf(samples, row, stackalloc ulong[4]), seed: (long)before);

    public static ulong Chain(ulong before, SampleBatch samples)
    {
        ulong hash = before;
        for (int row = 0; row < samples.Count; row++)
        {
            hash = Chain(hash, samples, row);
        }

        return hash;
    }

    private static ReadOnlySpan<byte> BytesOf(SampleBatch samples, int row, Span<ulong> words)
    {
        var content = SampleContent.Of(samples.ValueAt(row), samples.Statuses[row]);
        words[0] = samples.Sensors[row];
        words[1] = (ulong)samples.Times[row];
        words[2] = content.Bits;
        words[3] = ((ulong)content.Status << 32) | ((ulong)content.Kind << 16) | (ushort)content.Remainder;
        return MemoryMarshal.AsBytes(words);
    }
}
