using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Ingest.Store;

/// <summary>The rows [First, End) of <see cref="SortedSamples"/>, which all lie in one partition.</summary>
/// <param name="Number">The partition: its year and month as one number.</param>
/// <param name="Newest">Its latest time, which is also its mark's.</param>
internal sealed record Month(int Number, int First, int End, long Newest);

/// <summary>
/// A block's samples by month, sensor and time, which spares ClickHouse the sorting and makes each rollup one pass. Every month
/// gets one more row, the block's mark. Its arrays serve one block after another.
/// </summary>
internal sealed class SortedSamples
{
    private readonly Dictionary<SensorMonth, int> groups = [];
    private readonly Dictionary<int, long> newest = [];
    private readonly List<int> sizes = [];
    private int[] order = [];
    private long[] scratch = [];
    private (long From, long To, int Number) lastMonth;

    /// <summary>Its sensors, times and values are sorted. For the other columns, look a row up in <see cref="Order"/>.</summary>
    public SampleBatch Batch { get; private set; } = new();

    public ReadOnlySpan<int> Order => order.AsSpan(0, Batch.Count);

    public List<Month> Months { get; } = [];

    public void Load(SampleBatch batch, ulong markSensor, double markValue)
    {
        Batch = batch;
        AddMarks(markSensor, markValue);
        if (order.Length < batch.Count)
        {
            (order, scratch) = (new int[batch.Capacity], new long[batch.Capacity]);
        }

        // A counting sort by sensor keeps the order of arrival, which mostly is that of time.
        Span<int> groupOfRow = MemoryMarshal.Cast<long, int>(scratch.AsSpan())[..batch.Count];
        CountGroups(groupOfRow);
        SensorMonth[] keys = [.. groups.Keys];
        int[] ranked = [.. groups.Values];
        Array.Sort(keys, ranked);
        Span<int> next = CollectionsMarshal.AsSpan(sizes);
        PlaceGroups(keys, ranked, next);
        for (int row = 0; row < groupOfRow.Length; row++)
        {
            order[next[groupOfRow[row]]++] = row;
        }

        Permute(batch.Times);
        int first = 0;
        for (int rank = 0; rank < keys.Length; first = next[ranked[rank++]])
        {
            Range rows = first..next[ranked[rank]];
            batch.Sensors[rows].Fill(keys[rank].Sensor);
            SortByTime(batch.Times[rows], order.AsSpan(rows));
        }

        Permute(MemoryMarshal.Cast<double, long>(batch.Values));
    }

    private static void SortByTime(Span<long> times, Span<int> rows)
    {
        for (int row = 1; row < times.Length; row++)
        {
            if (times[row] < times[row - 1])
            {
                times.Sort(rows);
                return;
            }
        }
    }

    private void AddMarks(ulong sensor, double value)
    {
        newest.Clear();
        (int month, long latest) = (0, 0);
        foreach (long time in Batch.Times)
        {
            if (MonthOf(time) != month || time > latest)
            {
                month = MonthOf(time);
                latest = newest[month] = Math.Max(time, newest.GetValueOrDefault(month, long.MinValue));
            }
        }

        foreach (long time in newest.Values)
        {
            Batch.Add(sensor, time, SampleValue.Of(value));
        }
    }

    private void CountGroups(Span<int> groupOfRow)
    {
        groups.Clear();
        sizes.Clear();
        ReadOnlySpan<long> times = Batch.Times;
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        for (int row = 0; row < times.Length; row++)
        {
            ref int group = ref CollectionsMarshal.GetValueRefOrAddDefault(groups, new SensorMonth(MonthOf(times[row]), sensors[row]), out bool exists);
            if (!exists)
            {
                group = sizes.Count;
                sizes.Add(0);
            }

            groupOfRow[row] = group;
            CollectionsMarshal.AsSpan(sizes)[group]++;
        }
    }

    /// <summary>Turns each group's size into its first row.</summary>
    private void PlaceGroups(SensorMonth[] keys, int[] ranked, Span<int> places)
    {
        Months.Clear();
        for (int rank = 0, row = 0, monthStart = 0; rank < keys.Length; rank++)
        {
            (places[ranked[rank]], row) = (row, row + places[ranked[rank]]);
            if (rank + 1 == keys.Length || keys[rank + 1].Month != keys[rank].Month)
            {
                Months.Add(new Month(keys[rank].Month, monthStart, row, newest[keys[rank].Month]));
                monthStart = row;
            }
        }
    }

    private void Permute(Span<long> column)
    {
        column.CopyTo(scratch);
        for (int row = 0; row < column.Length; row++)
        {
            column[row] = scratch[order[row]];
        }
    }

    private int MonthOf(long time) => time >= lastMonth.From && time < lastMonth.To ? lastMonth.Number : FindMonth(time);

    private int FindMonth(long time)
    {
        static long Bound(DateTime day) => long.CreateSaturating((Int128)(day - DateTime.UnixEpoch).Ticks * TimeSpan.NanosecondsPerTick);

        DateTime day = Timestamps.ToDateTime(time);
        var start = new DateTime(day.Year, day.Month, 1, 0, 0, 0, DateTimeKind.Utc);
        lastMonth = (Bound(start), Bound(start.AddMonths(1)), (100 * day.Year) + day.Month);
        return lastMonth.Number;
    }

    private readonly record struct SensorMonth(int Month, ulong Sensor) : IComparable<SensorMonth>
    {
        public int CompareTo(SensorMonth other) => Month != other.Month ? Month.CompareTo(other.Month) : Sensor.CompareTo(other.Sensor);

        // An id is a hash already.
        public override int GetHashCode() => (int)Sensor + Month;
    }
}
