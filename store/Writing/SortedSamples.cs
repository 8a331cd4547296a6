using System.Numerics;
using System.Numerics.Tensors;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// The rows [First, End) of <see cref="SortedSamples"/>, which all lie in one partition of the tables.
/// </summary>
/// <param name="Number">The partition: its year and month as one number.</param>
/// <param name="Newest">Its latest time, which is also the time of its commit marker.</param>
internal sealed record Month(int Number, int First, int End, long Oldest, long Newest)
{
    /// <summary>The number of its rows without the commit marker.</summary>
    public int Samples => End - First - 1;
}

/// <summary>
/// A block's samples, sorted by month, sensor and time. That spares ClickHouse the sorting, and makes each rollup one
/// pass. Every month gets one more row, the block's commit marker. The arrays serve one block after another.
/// </summary>
internal sealed class SortedSamples
{
    private const int MaxBinBits = 18;
    private const int MaxInsertionSortRows = 64;

    private readonly int[] binPositions = new int[1 << MaxBinBits];
    private Row[] rows = [];
    private int[] order = [];
    private uint[] ordinals = [];
    private List<ImportedRows> imports = [];
    private (long From, long To, int Number) lastMonth;

    /// <summary>
    /// Its sensors, times and values are sorted. For other columns, look the row up in <see cref="Order"/>.
    /// </summary>
    public SampleBatch Batch { get; private set; } = new();

    /// <summary>For each sorted row, the index that it had before.</summary>
    public ReadOnlySpan<int> Order => order.AsSpan(0, Batch.Count);

    /// <inheritdoc cref="SampleBatch.HasStatuses"/>
    public bool HasStatuses { get; private set; }

    /// <inheritdoc cref="SampleBatch.HasKinds"/>
    public bool HasKinds { get; private set; }

    /// <summary>Whether any ordinal is not zero.</summary>
    public bool HasOrdinals { get; private set; }

    /// <inheritdoc cref="SampleBatch.HasOccurrences"/>
    public bool HasOccurrences { get; private set; }

    public bool HasImports => imports.Count > 0;

    public List<Month> Months { get; } = [];

    public void Load(Block block)
    {
        SampleBatch batch = block.Delivery.Samples;
        Batch = batch;
        imports = block.Imports;
        HasOccurrences = batch.HasOccurrences;
        HasStatuses = batch.HasStatuses;
        HasKinds = batch.HasKinds;
        FindMonths();
        foreach (Month month in Months)
        {
            batch.Add(block.WriterId, month.Newest, SampleValue.Of((double)block.Number));
        }

        if (order.Length < batch.Count)
        {
            order = new int[batch.Capacity];
            rows = new Row[batch.Capacity];
        }

        GroupByMonth();
        foreach (Month month in Months)
        {
            SortMonth(month);
        }

        CopyRowsBack();
        NumberEqualTimes();
    }

    public uint StatusAt(int sortedRow) => HasStatuses ? Batch.Statuses[order[sortedRow]] : Status.Good;

    /// <summary>Counts the samples of one sensor and time from 0, in their order of arrival.</summary>
    public uint OrdinalAt(int sortedRow) => HasOrdinals ? ordinals[sortedRow] : 0;

    public uint OccurrenceAt(int sortedRow) => HasOccurrences ? Batch.OccurrenceAt(order[sortedRow]) : 0;

    public SampleValue ValueAt(int sortedRow)
    {
        double number = Batch.Values[sortedRow];
        return HasKinds ? Batch.ValueAt(order[sortedRow]) with { Number = number } : SampleValue.Of(number);
    }

    /// <returns>Null if the row comes from no file.</returns>
    public ImportId? ImportAt(int sortedRow)
    {
        int row = order[sortedRow];
        int low = 0;
        int high = imports.Count;
        while (low < high)
        {
            int middle = (low + high) / 2;
            if (imports[middle].End <= row)
            {
                low = middle + 1;
            }
            else
            {
                high = middle;
            }
        }

        return low < imports.Count && imports[low].First <= row ? imports[low].Import : null;
    }

    /// <summary>
    /// Keeps only the rows that a <see cref="Verdict"/> stores, with its ordinals, and replaces the month in
    /// <see cref="Months"/>. An empty verdict changes nothing.
    /// </summary>
    public void Apply(Month month, ReadOnlySpan<int> verdict)
    {
        if (KeepsAsTheyAre(month, verdict))
        {
            return;
        }

        Span<ulong> sensors = Batch.Sensors;
        Span<long> times = Batch.Times;
        Span<double> values = Batch.Values;
        int end = month.First;
        for (int row = month.First; row < month.End; row++)
        {
            int ordinal = verdict[row - month.First];
            if (ordinal >= 0)
            {
                sensors[end] = sensors[row];
                times[end] = times[row];
                values[end] = values[row];
                order[end] = order[row];
                SetOrdinal(end, (uint)ordinal);
                end++;
            }
        }

        Months[Months.IndexOf(month)] = month with
        {
            End = end,
            Oldest = TensorPrimitives.Min<long>(times[month.First..end]),
        };
        if (end > month.First + 1)
        {
            // The commit marker has the lowest id, and so comes first.
            Batch.Kinds[order[month.First]] = ValueKind.Text;
            Batch.SetText(order[month.First], Verdict.ToText(verdict));
            HasKinds = true;
        }
    }

    // Samples mostly arrive in order and most bins hold one sensor, so an insertion sort usually has nothing to do.
    private static void SortBin(Span<Row> bin)
    {
        for (int index = 1; index < bin.Length; index++)
        {
            if (!bin[index].IsBefore(bin[index - 1]))
            {
                continue;
            }

            if (bin.Length > MaxInsertionSortRows)
            {
                bin.Sort();
                return;
            }

            Row row = bin[index];
            int free = index;
            while (free > 0 && row.IsBefore(bin[free - 1]))
            {
                bin[free] = bin[free - 1];
                free--;
            }

            bin[free] = row;
        }
    }

    // A run of rows in one month is counted before the dictionary is touched, here and in GroupByMonth.
    private void FindMonths()
    {
        SortedDictionary<int, (int Rows, long Oldest, long Newest)> found = [];
        ReadOnlySpan<long> times = Batch.Times;
        int row = 0;
        while (row < times.Length)
        {
            int number = MonthOf(times[row]);
            (int count, long oldest, long newest) = found.GetValueOrDefault(number, (0, long.MaxValue, long.MinValue));
            for (; row < times.Length && MonthOf(times[row]) == number; row++)
            {
                count++;
                oldest = Math.Min(oldest, times[row]);
                newest = Math.Max(newest, times[row]);
            }

            found[number] = (count, oldest, newest);
        }

        Months.Clear();
        int first = 0;
        foreach ((int number, (int count, long oldest, long newest)) in found)
        {
            int end = first + count + 1;
            Months.Add(new Month(number, first, end, oldest, newest));
            first = end;
        }
    }

    private void GroupByMonth()
    {
        Dictionary<int, int> nextPositions = Months.ToDictionary(month => month.Number, month => month.First);
        ReadOnlySpan<long> times = Batch.Times;
        int row = 0;
        while (row < times.Length)
        {
            int number = MonthOf(times[row]);
            int position = nextPositions[number];
            for (; row < times.Length && MonthOf(times[row]) == number; row++)
            {
                order[position++] = row;
            }

            nextPositions[number] = position;
        }
    }

    // This is a counting sort by the top bits of the ids, which spread evenly because they are hashes.
    private void SortMonth(Month month)
    {
        ReadOnlySpan<int> unsorted = order.AsSpan(month.First..month.End);
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        ReadOnlySpan<long> times = Batch.Times;
        ReadOnlySpan<double> values = Batch.Values;
        int bits = Math.Min(MaxBinBits, BitOperations.Log2((uint)unsorted.Length));
        int shift = 64 - bits;

        Span<int> positions = binPositions.AsSpan(0, 1 << bits);
        positions.Clear();
        foreach (int row in unsorted)
        {
            positions[(int)(sensors[row] >> shift)]++;
        }

        TurnCountsIntoStarts(positions, month.First);
        for (int index = 0; index < unsorted.Length; index++)
        {
            int rowAhead = unsorted[Math.Min(index + Prefetcher.LookAhead, unsorted.Length - 1)];
            Prefetcher.Prefetch(ref rows[positions[(int)(sensors[rowAhead] >> shift)]]);

            int row = unsorted[index];
            int bin = (int)(sensors[row] >> shift);
            rows[positions[bin]++] = new Row(sensors[row], times[row], values[row], row);
        }

        // Each position is now the end of its bin.
        int binStart = month.First;
        foreach (int binEnd in positions)
        {
            SortBin(rows.AsSpan(binStart..binEnd));
            binStart = binEnd;
        }
    }

    private static void TurnCountsIntoStarts(Span<int> bins, int start)
    {
        for (int bin = 0; bin < bins.Length; bin++)
        {
            int count = bins[bin];
            bins[bin] = start;
            start += count;
        }
    }

    private void CopyRowsBack()
    {
        Span<ulong> sensors = Batch.Sensors;
        Span<long> times = Batch.Times;
        Span<double> values = Batch.Values;
        for (int index = 0; index < sensors.Length; index++)
        {
            ref Row row = ref rows[index];
            sensors[index] = row.Sensor;
            times[index] = row.Time;
            values[index] = row.Value;
            order[index] = row.OriginalIndex;
        }
    }

    private void NumberEqualTimes()
    {
        HasOrdinals = false;
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        ReadOnlySpan<long> times = Batch.Times;
        for (int row = 1; row < times.Length; row++)
        {
            if (times[row] == times[row - 1] && sensors[row] == sensors[row - 1])
            {
                SetOrdinal(row, OrdinalAt(row - 1) + 1);
            }
        }
    }

    private void SetOrdinal(int row, uint ordinal)
    {
        if (!HasOrdinals)
        {
            if (ordinal == 0)
            {
                return;
            }

            HasOrdinals = true;
            Array.Resize(ref ordinals, order.Length);
            Array.Clear(ordinals);
        }

        ordinals[row] = ordinal;
    }

    private bool KeepsAsTheyAre(Month month, ReadOnlySpan<int> verdict)
    {
        for (int index = 0; index < verdict.Length; index++)
        {
            if (verdict[index] != OrdinalAt(month.First + index))
            {
                return false;
            }
        }

        return true;
    }

    private int MonthOf(long time)
    {
        if (time < lastMonth.From || time >= lastMonth.To)
        {
            RememberMonthOf(time);
        }

        return lastMonth.Number;
    }

    private void RememberMonthOf(long time)
    {
        DateTime day = Timestamps.ToDateTime(time);
        var start = new DateTime(day.Year, day.Month, 1, 0, 0, 0, DateTimeKind.Utc);
        lastMonth = (ClampedNanoseconds(start), ClampedNanoseconds(start.AddMonths(1)), (100 * day.Year) + day.Month);
    }

    private static long ClampedNanoseconds(DateTime time) =>
        long.CreateSaturating((Int128)(time - DateTime.UnixEpoch).Ticks * TimeSpan.NanosecondsPerTick);

    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    private readonly record struct Row(ulong Sensor, long Time, double Value, int OriginalIndex) : IComparable<Row>
    {
        public bool IsBefore(in Row other) => Sensor < other.Sensor || (Sensor == other.Sensor && Time < other.Time);

        public int CompareTo(Row other)
        {
            if (Sensor != other.Sensor)
            {
                return Sensor.CompareTo(other.Sensor);
            }

            if (Time != other.Time)
            {
                return Time.CompareTo(other.Time);
            }

            return OriginalIndex.CompareTo(other.OriginalIndex);
        }
    }
}
