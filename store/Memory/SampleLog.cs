using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using SciTS.Core.Buffers;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>
/// Samples of all sensors in their order of arrival. New ones are appended, and the oldest are removed. A position
/// counts all that were ever appended. Each entry points to its sensor's one before, so appending touches little memory.
/// </summary>
internal sealed class SampleLog(long maxBytes)
{
    private const int ChunkBits = 14;
    private const int ChunkLength = 1 << ChunkBits;

    private const int StepsAhead = 8;

    private static readonly int EntryBytes = Unsafe.SizeOf<Entry>();

    private readonly Entry[]?[] chunks = new Entry[
        BitOperations.RoundUpToPowerOf2((ulong)(maxBytes / EntryBytes / ChunkLength) + 3)
    ][];
    private readonly Stack<Entry[]> spareChunks = [];

    private readonly Dictionary<long, SampleDetails> detailsAt = [];
    private long bytesOfDetails;

    public long Start { get; private set; }

    public long End { get; private set; }

    public long Bytes => ((End - Start) * EntryBytes) + bytesOfDetails;

    public ref readonly Entry this[long position]
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => ref ChunkOf(position)![position & (ChunkLength - 1)];
    }

    /// <param name="previous">The position of the sensor's entry before, or a negative number.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Append(int sensor, PackedSample sample, SampleDetails? details, long previous, bool isInOrder)
    {
        if (details is not null)
        {
            detailsAt.Add(End, details);
            bytesOfDetails += details.Bytes;
        }

        ref Entry[]? chunk = ref ChunkOf(End);
        chunk ??= NextChunk();
        chunk[End & (ChunkLength - 1)] = new Entry(
            sample,
            sensor,
            Distance: previous < Start ? 0 : (uint)(End - previous),
            isInOrder,
            HasDetails: details is not null
        );
        End++;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void RemoveOldest()
    {
        if (this[Start].HasDetails && detailsAt.Remove(Start, out SampleDetails? details))
        {
            bytesOfDetails -= details.Bytes;
        }

        Start++;
        if (Start % ChunkLength == 0)
        {
            ref Entry[]? chunk = ref ChunkOf(Start - 1);
            spareChunks.Push(chunk!);
            chunk = null;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public SampleDetails? DetailsAt(long position) => this[position].HasDetails ? detailsAt[position] : null;

    public Reading ReadingAt(long position) => this[position].Sample.With(DetailsAt(position));

    /// <returns>The position of the same sensor's entry before. It is below <see cref="Start"/> if there is none.</returns>
    public long PreviousOf(long position)
    {
        long distance = this[position].Distance;

        // Each step misses the processor's cache. A sensor's entries mostly lie evenly apart, so later ones can be guessed.
        long guess = position - (StepsAhead * distance);
        if (guess >= Start)
        {
            Prefetcher.Prefetch(ref ChunkOf(guess)![guess & (ChunkLength - 1)]);
        }

        return distance > 0 ? position - distance : -1;
    }

    // Chunks are never freed, so the collector is spared moving them.
    private Entry[] NextChunk() =>
        spareChunks.TryPop(out Entry[]? spare)
            ? spare
            : GC.AllocateUninitializedArray<Entry>(ChunkLength, pinned: true);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref Entry[]? ChunkOf(long position) => ref chunks[(position >> ChunkBits) & (chunks.Length - 1)];

    /// <param name="IsInOrder">Whether it is later than every sample of its sensor that came before it.</param>
    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal readonly record struct Entry(
        PackedSample Sample,
        int Sensor,
        uint Distance,
        bool IsInOrder,
        bool HasDetails
    )
    {
        public long Time => Sample.Time;
    }
}
