using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <param name="Row">Its row's number: rows are numbered in the order in which they are sent.</param>
internal readonly record struct Sample(long Time, double Value, long Row);

/// <summary>
/// An endless series of rows, each due at some microsecond after the start. Any row can be worked out alone. Times are
/// whole milliseconds, no (sensor, time) repeats, and no row is due before its time.
/// </summary>
internal abstract class RowPattern(DataShape shape, string identity)
{
    private readonly string identity = identity;

    public DataShape Shape { get; } = shape;

    public abstract int Sensors { get; }

    public abstract double RowsPerSecond { get; }

    public abstract double SamplesPerSecondOf(ulong sensor);

    public abstract long RowsDueBefore(long microseconds);

    /// <summary>Fills a batch that already has its size, in the layout of <see cref="Dataset.Fill"/>.</summary>
    public abstract void Fill(SampleBatch batch, long start, long firstRow, int count);

    /// <summary>Lists one series in time order. Its times and the window's ends count from the start.</summary>
    public abstract IEnumerable<Sample> SamplesOf(ulong sensor, int column, long from, long to);

    /// <summary>The microsecond at which a row is due.</summary>
    public long DueOf(long row)
    {
        long low = 0;
        long high = 1024;
        while (RowsDueBefore(high) <= row)
        {
            low = high;
            high = 2 * high;
        }

        while (high - low > 1)
        {
            long middle = low + ((high - low) / 2);
            if (RowsDueBefore(middle) <= row)
            {
                low = middle;
            }
            else
            {
                high = middle;
            }
        }

        return low;
    }

    public override bool Equals(object? obj) => obj is RowPattern other && other.identity == identity;

    public override int GetHashCode() => identity.GetHashCode(StringComparison.Ordinal);
}
