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
        batch.Resize(count);
        Span<long> times = batch.Times;
        Span<ulong> sensors = batch.Sensors;
        Span<double> values = batch.Values;

        (long rows, ulong sensorCount, ulong stream) = (Rows, (ulong)Sensors, SplitMix.Mix((ulong)Seed));
        (long wholeStep, long partStep) = Math.DivRem(Span.WholeMilliseconds(), rows);
        long time = TimeOf(firstRow);
        long part = (long)((Int128)firstRow * Span.WholeMilliseconds() % rows);
        ulong sensor = (ulong)firstRow % sensorCount;
        for (int i = 0; i < times.Length; i++)
        {
            times[i] = time;
            sensors[i] = sensor;
            values[i] = ValueOf(stream, firstRow + i);

            sensor = sensor + 1 == sensorCount ? 0 : sensor + 1;
            part += partStep;
            long carry = part >= rows ? 1 : 0;
            part -= carry * rows;
            time += (wholeStep + carry) * Timestamps.NanosecondsPerMillisecond;
        }
    }

    private static double ValueOf(ulong stream, long row) => (long)(SplitMix.At(stream, row) >> 33);
}
