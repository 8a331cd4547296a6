using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using SciTS.Core;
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

    // A dictionary's entry, with its share of free room and the header of a text's array.
    private const int DetailsBytes = 120;

    private static readonly int EntryBytes = Unsafe.SizeOf<Entry>();

    private readonly Entry[]?[] chunks = new Entry[(maxBytes / EntryBytes / ChunkLength) + 3][];
    private readonly Stack<Entry[]> spareChunks = [];

    // Few samples have a status, a text or a remainder.
    private readonly Dictionary<long, Reading> details = [];
    private long bytesOfDetails;

    public long Start { get; private set; }

    public long End { get; private set; }

    public long Bytes => ((End - Start) * EntryBytes) + bytesOfDetails;

    public ref readonly Entry this[long position] => ref ChunkOf(position)![position & (ChunkLength - 1)];

    /// <param name="previous">The position of the sensor's entry before, or a negative number.</param>
    public void Append(int sensor, in Reading reading, long previous, bool isInOrder)
    {
        bool hasDetails = reading.Status != Status.Good || reading.Value is not { Remainder: 0, Utf8: null };
        if (hasDetails)
        {
            details.Add(End, reading);
            bytesOfDetails += BytesOf(reading);
        }

        ref Entry[]? chunk = ref ChunkOf(End);
        chunk ??= spareChunks.TryPop(out Entry[]? spare) ? spare : new Entry[ChunkLength];
        chunk[End & (ChunkLength - 1)] = new Entry
        {
            Time = reading.Time,
            Number = reading.Value.Number,
            Sensor = sensor,
            Distance = previous < Start ? 0 : (uint)(End - previous),
            Kind = reading.Value.Kind,
            IsInOrder = isInOrder,
            HasDetails = hasDetails,
        };
        End++;
    }

    public void RemoveOldest()
    {
        if (this[Start].HasDetails && details.Remove(Start, out Reading reading))
        {
            bytesOfDetails -= BytesOf(reading);
        }

        Start++;
        if (Start % ChunkLength == 0)
        {
            ref Entry[]? chunk = ref ChunkOf(Start - 1);
            spareChunks.Push(chunk!);
            chunk = null;
        }
    }

    public Reading ReadingAt(long position)
    {
        ref readonly Entry entry = ref this[position];
        return entry.HasDetails
            ? details[position]
            : new Reading(entry.Time, new SampleValue(entry.Kind, entry.Number), Status.Good);
    }

    /// <returns>The position of the same sensor's entry before. It is below <see cref="Start"/> if there is none.</returns>
    public long PreviousOf(long position) => this[position].Distance is > 0 and var distance ? position - distance : -1;

    private static long BytesOf(in Reading reading) => DetailsBytes + (reading.Value.Utf8?.Length ?? 0);

    private ref Entry[]? ChunkOf(long position) => ref chunks[(position >> ChunkBits) % chunks.Length];

    /// <param name="IsInOrder">Whether it is later than every sample of its sensor that came before it.</param>
    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    internal readonly record struct Entry(
        long Time,
        double Number,
        int Sensor,
        uint Distance,
        ValueKind Kind,
        bool IsInOrder,
        bool HasDetails
    );
}
