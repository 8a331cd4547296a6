using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace SciTS.Core;

/// <summary>Samples in columns. The arrays are kept and refilled, so that no row costs an allocation.</summary>
public sealed class SampleBatch(int capacity = 0)
{
    private const int MaxKeptTextCapacity = 1 << 14;

    private long[] times = new long[capacity];
    private ulong[] sensors = new ulong[capacity];
    private double[] values = new double[capacity];
    private uint[] statuses = new uint[capacity];
    private ValueKind[] kinds = new ValueKind[capacity];
    private short[] remainders = new short[capacity];

    // The texts are kept by row, because few samples have one.
    private readonly Dictionary<int, byte[]> texts = [];

    // It is only as long as is needed, because only some files have equal rows.
    private uint[] occurrences = [];

    public int Count { get; private set; }

    public int Capacity => times.Length;

    /// <summary>Nanoseconds since the Unix epoch, UTC.</summary>
    public Span<long> Times => times.AsSpan(0, Count);

    public Span<ulong> Sensors => sensors.AsSpan(0, Count);

    /// <summary>Each sample's <see cref="SampleValue.Number"/>.</summary>
    public Span<double> Values => values.AsSpan(0, Count);

    /// <summary>OPC UA status codes.</summary>
    public Span<uint> Statuses => statuses.AsSpan(0, Count);

    public Span<ValueKind> Kinds => kinds.AsSpan(0, Count);

    public Span<short> Remainders => remainders.AsSpan(0, Count);

    /// <summary>Whether any status is not zero.</summary>
    public bool HasStatuses => Statuses.ContainsAnyExcept(Status.Good);

    /// <summary>Whether any value is not a double.</summary>
    public bool HasKinds => MemoryMarshal.AsBytes(Kinds).ContainsAnyExcept((byte)ValueKind.Real);

    /// <summary>Whether any row has an occurrence other than zero.</summary>
    public bool HasOccurrences => occurrences.AsSpan(0, Math.Min(Count, occurrences.Length)).ContainsAnyExcept(0u);

    public int TextCount => texts.Count;

    /// <summary>The length of all texts together.</summary>
    public long TextBytes { get; private set; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(ulong sensor, long time, SampleValue value, uint status = Status.Good)
    {
        int row = Count;
        Reserve(row + 1);
        sensors[row] = sensor;
        times[row] = time;
        values[row] = value.Number;
        statuses[row] = status;
        kinds[row] = value.Kind;
        remainders[row] = value.Remainder;
        Count++;
        if (value.Kind == ValueKind.Text)
        {
            SetText(row, value.Utf8 ?? []);
        }
    }

    public SampleValue ValueAt(int row) =>
        new(Kinds[row], values[row], remainders[row], kinds[row] == ValueKind.Text ? texts[row] : null);

    /// <summary>
    /// How many equal rows come before this one in its file. That tells a row which counts again from a repeat.
    /// </summary>
    public uint OccurrenceAt(int row) => row < occurrences.Length ? occurrences[row] : 0;

    public void SetOccurrence(int row, uint occurrence)
    {
        if (row >= occurrences.Length)
        {
            if (occurrence == 0)
            {
                return;
            }

            Array.Resize(ref occurrences, Capacity);
        }

        occurrences[row] = occurrence;
    }

    /// <summary>Gives a row whose kind is <see cref="ValueKind.Text"/> its bytes, once.</summary>
    public void SetText(int row, byte[] utf8)
    {
        texts.Add(row, utf8);
        TextBytes += utf8.Length;
    }

    /// <summary>
    /// Drops rows from the end, or adds Good, real ones whose sensor, time and value the caller then fills.
    /// </summary>
    public void Resize(int count)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(count);
        Reserve(count);
        for (int row = count; row < Count && texts.Count > 0; row++)
        {
            RemoveText(row);
        }

        if (count == 0 && texts.Capacity > MaxKeptTextCapacity)
        {
            texts.TrimExcess();
        }

        ClearOccurrencesFrom(count);
        if (count > Count)
        {
            statuses.AsSpan(Count..count).Clear();
            kinds.AsSpan(Count..count).Clear();
            remainders.AsSpan(Count..count).Clear();
        }

        Count = count;
    }

    /// <summary>
    /// Of the rows from <paramref name="first"/> on, keeps those that are wanted, in their order.
    /// </summary>
    /// <param name="isWanted">Is asked with a row's sensor and time.</param>
    public void Keep(int first, Func<ulong, long, bool> isWanted)
    {
        int kept = first;
        for (int row = first; row < Count; row++)
        {
            byte[]? text = RemoveText(row);
            if (isWanted(sensors[row], times[row]))
            {
                sensors[kept] = sensors[row];
                times[kept] = times[row];
                values[kept] = values[row];
                statuses[kept] = statuses[row];
                kinds[kept] = kinds[row];
                remainders[kept] = remainders[row];
                SetOccurrence(kept, OccurrenceAt(row));
                if (text is not null)
                {
                    SetText(kept, text);
                }

                kept++;
            }
        }

        ClearOccurrencesFrom(kept);
        Count = kept;
    }

    private void ClearOccurrencesFrom(int row)
    {
        int end = Math.Min(Count, occurrences.Length);
        if (row < end)
        {
            occurrences.AsSpan(row..end).Clear();
        }
    }

    private byte[]? RemoveText(int row)
    {
        if (kinds[row] != ValueKind.Text || !texts.Remove(row, out byte[]? text))
        {
            return null;
        }

        TextBytes -= text.Length;
        return text;
    }

    private void Reserve(int count)
    {
        if (count > times.Length)
        {
            Grow(count);
        }
    }

    private void Grow(int count)
    {
        int size = Math.Max(count, Math.Max(256, 2 * times.Length));
        Array.Resize(ref times, size);
        Array.Resize(ref sensors, size);
        Array.Resize(ref values, size);
        Array.Resize(ref statuses, size);
        Array.Resize(ref kinds, size);
        Array.Resize(ref remainders, size);
    }
}
