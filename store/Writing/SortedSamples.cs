using System.Numerics;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Buffers;

namespace SciTS.Store.Writing;

/// <summary>
/// The rows [First, End) of <see cref="SortedSamples"/>, which all lie in one partition of the tables.
/// </summary>
/// <param name="Number">The partition: its year and month as one number.</param>
/// <param name="Newest">Its latest time, which is also the time of its commit marker.</param>
internal sealed record Month(int Number, int First, int End, long Newest)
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

    public List<Month> Months { get; } = [];

    public void Load(SampleBatch batch, ulong markerSensor, double markerValue)
    {
        Batch = batch;
        HasStatuses = batch.HasStatuses;
        HasKinds = batch.HasKinds;
        FindMonths();
        foreach (Month month in Months)
        {
            batch.Add(markerSensor, month.Newest, SampleValue.Of(markerValue));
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
    }

    public uint StatusAt(int sortedRow) => HasStatuses ? Batch.Statuses[order[sortedRow]] : Status.Good;

    public long OldestTimeOf(Month month)
    {
        long oldest = month.Newest;
        foreach (long time in Batch.Times[month.First..month.End])
        {
            oldest = Math.Min(oldest, time);
        }

        return oldest;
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
        SortedDictionary<int, (int Rows, long Newest)> found = [];
        ReadOnlySpan<long> times = Batch.Times;
        int row = 0;
        while (row < times.Length)
        {
            int number = MonthOf(times[row]);
            (int count, long newest) = found.GetValueOrDefault(number, (0, long.MinValue));
            for (; row < times.Length && MonthOf(times[row]) == number; row++)
            {
                count++;
                newest = Math.Max(newest, times[row]);
            }

            found[number] = (count, newest);
        }

        Months.Clear();
        int first = 0;
        foreach ((int number, (int count, long newest)) in found)
        {
            int end = first + count + 1;
            Months.Add(new Month(number, first, end, newest));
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
