using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>
/// Numbered rows that follow from a seed. The sensors, 0 to Sensors - 1, take turns, and time runs evenly through the
/// span in whole milliseconds. Any row can be worked out alone, so nothing has to be held in memory.
/// </summary>
/// <param name="Start">Nanoseconds since the epoch, a whole millisecond.</param>
public sealed record Dataset(long Seed, int Sensors, long Rows, long Start, TimeSpan Span)
{
    /// <summary>Values are whole numbers below this, as in the paper. Every database stores and prints them exactly.</summary>
    public const double ValueLimit = 1L << 31;

    /// <summary>A time, an id and a value of eight bytes each: the paper's basis for MB/s.</summary>
    public const int BytesPerRow = 24;

    public long End => Start + Span.Nanoseconds();

    /// <summary>The mean time from one sample of a sensor to its next. At 1 or more, no (sensor, time) repeats.</summary>
    public double MillisecondsPerSample => Span.TotalMilliseconds * Sensors / Rows;

    public long TimeOf(long row) => Start + ((long)((Int128)row * Span.WholeMilliseconds() / Rows) * Timestamps.NanosecondsPerMillisecond);

    public double ValueOf(long row) => ValueOf(SplitMix.Mix((ulong)Seed), row);

    /// <returns><see cref="Rows"/> if there is none.</returns>
    public long FirstRowAtOrAfter(long time)
    {
        long milliseconds = (Math.Clamp(time, Start, End) - Start + Timestamps.NanosecondsPerMillisecond - 1) / Timestamps.NanosecondsPerMillisecond;
        return (long)((((Int128)milliseconds * Rows) + Span.WholeMilliseconds() - 1) / Span.WholeMilliseconds());
    }

    /// <summary>Gives the same rows as <see cref="TimeOf"/> and <see cref="ValueOf(long)"/>, without a division for each.</summary>
    public void Fill(SampleBatch batch, long firstRow, int count)
    {
        // A loop for each column keeps its state in registers.
        batch.Resize(count);
        FillTimes(batch.Times, firstRow);
        FillSensors(batch.Sensors, firstRow);
        FillValues(batch.Values, firstRow);
    }

    private static double ValueOf(ulong stream, long row) => (long)(SplitMix.At(stream, row) >> 33);

    private void FillTimes(Span<long> times, long firstRow)
    {
        long rows = Rows;
        (long wholeStep, long partStep) = Math.DivRem(Span.WholeMilliseconds(), rows);
        long step = wholeStep * Timestamps.NanosecondsPerMillisecond;
        long time = TimeOf(firstRow);
        long part = (long)((Int128)firstRow * Span.WholeMilliseconds() % rows);
        foreach (ref long slot in times)
        {
            slot = time;

            // All ones if the parts have added up to a millisecond, and zero if not: a branch here would be mispredicted.
            long carry = (rows - 1 - (part + partStep)) >> 63;
            part += partStep - (carry & rows);
            time += step + (carry & Timestamps.NanosecondsPerMillisecond);
        }
    }

    private void FillSensors(Span<ulong> sensors, long firstRow)
    {
        ulong count = (ulong)Sensors;
        ulong sensor = (ulong)firstRow % count;
        foreach (ref ulong slot in sensors)
        {
            slot = sensor++;
            sensor = sensor == count ? 0 : sensor;
        }
    }

    private void FillValues(Span<double> values, long row)
    {
        ulong stream = SplitMix.Mix((ulong)Seed);
        foreach (ref double slot in values)
        {
            slot = ValueOf(stream, row++);
        }
    }
}
