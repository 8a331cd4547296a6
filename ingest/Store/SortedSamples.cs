using System.Numerics;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Ingest.Store;

/// <summary>The rows [First, End) of <see cref="SortedSamples"/>, which all lie in one partition.</summary>
/// <param name="Number">The partition: its year and month as one number.</param>
/// <param name="Newest">Its latest time, which is also its mark's.</param>
internal sealed record Month(int Number, int First, int End, long Newest);

/// <summary>
/// A block's samples by month, sensor and time, which spares ClickHouse the sorting and makes each rollup one pass.
/// Every month gets one more row, the block's mark. Its arrays serve one block after another.
/// </summary>
internal sealed class SortedSamples
{
    private const int MostBinBits = 18;

    private readonly int[] binEnds = new int[1 << MostBinBits];
    private Row[] rows = [];
    private int[] order = [];
    private (long From, long To, int Number) lastMonth;

    /// <summary>
    /// Its sensors, times and values are sorted. For the other columns, look a row up in <see cref="Order"/>.
    /// </summary>
    public SampleBatch Batch { get; private set; } = new();

    public ReadOnlySpan<int> Order => order.AsSpan(0, Batch.Count);

    /// <summary>Whether any status is not zero.</summary>
    public bool HasStatuses { get; private set; }

    /// <summary>Whether any value is not a double.</summary>
    public bool HasKinds { get; private set; }

    public List<Month> Months { get; } = [];

    public void Load(SampleBatch batch, ulong markSensor, double markValue)
    {
        Batch = batch;
        HasStatuses = batch.Statuses.ContainsAnyExcept(0u);
        HasKinds = MemoryMarshal.AsBytes(batch.Kinds).ContainsAnyExcept((byte)0);
        FindMonths();
        foreach (Month month in Months)
        {
            batch.Add(markSensor, month.Newest, SampleValue.Of(markValue));
        }

        if (order.Length < batch.Count)
        {
            order = new int[batch.Capacity];
            rows = new Row[batch.Capacity];
        }

        OrderByMonth();
        Months.ForEach(SortMonth);

        Span<ulong> sensors = batch.Sensors;
        Span<long> times = batch.Times;
        Span<double> values = batch.Values;
        for (int place = 0; place < sensors.Length; place++)
        {
            sensors[place] = rows[place].Sensor;
            times[place] = rows[place].Time;
            values[place] = rows[place].Value;
            order[place] = rows[place].Number;
        }
    }

    // Samples mostly arrive in order, and most bins hold one sensor.
    private static void SortBin(Span<Row> bin)
    {
        const int Few = 64;
        for (int place = 1; place < bin.Length; place++)
        {
            if (bin[place].IsBefore(bin[place - 1]))
            {
                if (bin.Length > Few)
                {
                    bin.Sort();
                    return;
                }

                Row row = bin[place];
                int free = place;
                for (; free > 0 && row.IsBefore(bin[free - 1]); free--)
                {
                    bin[free] = bin[free - 1];
                }

                bin[free] = row;
            }
        }
    }

    private void FindMonths()
    {
        SortedDictionary<int, (int Rows, long Newest)> found = [];
        ReadOnlySpan<long> times = Batch.Times;
        for (int row = 0; row < times.Length; )
        {
            int number = MonthOf(times[row]);
            (int count, long newest) = found.GetValueOrDefault(number, (0, long.MinValue));
            for (; row < times.Length && MonthOf(times[row]) == number; row++)
            {
                count = count + 1;
                newest = Math.Max(newest, times[row]);
            }

            found[number] = (count, newest);
        }

        Months.Clear();
        foreach ((int number, (int count, long newest)) in found)
        {
            int first = Months.Count > 0 ? Months[^1].End : 0;
            Months.Add(new Month(number, first, first + count + 1, newest));
        }
    }

    private void OrderByMonth()
    {
        Dictionary<int, int> next = Months.ToDictionary(month => month.Number, month => month.First);
        ReadOnlySpan<long> times = Batch.Times;
        for (int row = 0; row < times.Length; )
        {
            int number = MonthOf(times[row]);
            int place = next[number];
            for (; row < times.Length && MonthOf(times[row]) == number; row++)
            {
                order[place++] = row;
            }

            next[number] = place;
        }
    }

    // A counting sort by the top bits of the ids, which spread evenly because they are hashes.
    private void SortMonth(Month month)
    {
        ReadOnlySpan<int> numbers = order.AsSpan(month.First..month.End);
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        ReadOnlySpan<long> times = Batch.Times;
        ReadOnlySpan<double> values = Batch.Values;
        int bits = Math.Min(MostBinBits, BitOperations.Log2((uint)numbers.Length));
        Span<int> next = binEnds.AsSpan(0, 1 << bits);
        next.Clear();
        foreach (int row in numbers)
        {
            next[(int)(sensors[row] >> (64 - bits))]++;
        }

        for (int bin = 0, place = month.First; bin < next.Length; bin++)
        {
            (next[bin], place) = (place, place + next[bin]);
        }

        for (int index = 0; index < numbers.Length; index++)
        {
            int row = numbers[index];
            int soon = numbers[Math.Min(index + Cache.LookAhead, numbers.Length - 1)];
            Cache.Prefetch(ref rows[next[(int)(sensors[soon] >> (64 - bits))]]);
            rows[next[(int)(sensors[row] >> (64 - bits))]++] = new Row(sensors[row], times[row], values[row], row);
        }

        for (int bin = 0, first = month.First; bin < next.Length; first = next[bin++])
        {
            SortBin(rows.AsSpan(first..next[bin]));
        }
    }

    private int MonthOf(long time)
    {
        if (time >= lastMonth.From && time < lastMonth.To)
        {
            return lastMonth.Number;
        }

        return FindMonth(time);
    }

    private int FindMonth(long time)
    {
        static long Bound(DateTime day) =>
            long.CreateSaturating((Int128)(day - DateTime.UnixEpoch).Ticks * TimeSpan.NanosecondsPerTick);

        DateTime day = Timestamps.ToDateTime(time);
        var start = new DateTime(day.Year, day.Month, 1, 0, 0, 0, DateTimeKind.Utc);
        lastMonth = (Bound(start), Bound(start.AddMonths(1)), (100 * day.Year) + day.Month);
        return lastMonth.Number;
    }

    /// <param name="Number">Its row as it arrived.</param>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    private readonly record struct Row(ulong Sensor, long Time, double Value, int Number) : IComparable<Row>
    {
        public bool IsBefore(in Row other) => Sensor < other.Sensor || (Sensor == other.Sensor && Time < other.Time);

        public int CompareTo(Row other)
        {
            if (IsBefore(other))
            {
                return -1;
            }

            if (other.IsBefore(this))
            {
                return 1;
            }

            return Number.CompareTo(other.Number);
        }
    }
}
