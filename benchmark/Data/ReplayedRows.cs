using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>
/// Repeats a recording in time and copies it to more sensors. A copy has the file's times, but its values start
/// elsewhere in the series, so that a database cannot compress one copy against the next.
/// </summary>
internal sealed class ReplayedRows(DataShape shape, Recording file, long seed, int copies)
    : RowPattern(shape, $"{shape.Fingerprint} {seed} {copies}")
{
    public override int Sensors => copies * file.Sensors;

    public override double RowsPerSecond => 1000.0 * copies * file.Samples / file.Length;

    public override double SamplesPerSecondOf(ulong sensor) =>
        1000.0 * file.RowsOf[(int)sensor % file.Sensors].Length / file.Length;

    public override long RowsDueBefore(long microseconds)
    {
        (long repeats, long rest) = Math.DivRem((microseconds + 999) / 1000, file.Length);
        return ((repeats * file.Samples) + FirstAtOrAfter(rest, rows: null)) * copies;
    }

    public override void Fill(SampleBatch batch, long start, long firstRow, int count)
    {
        for (int at = 0; at < count; at++)
        {
            (long sample, long copy) = Math.DivRem(firstRow + at, copies);
            (long repeat, long row) = Math.DivRem(sample, file.Samples);
            batch.Times[at] = start + TimeOf(repeat, (int)row);
            batch.Sensors[at] = (ulong)((copy * file.Sensors) + file.Owners[row]);
            batch.Values[at] = ValueOf((int)row, copy);
        }
    }

    public override IEnumerable<Sample> SamplesOf(ulong sensor, int column, long from, long to)
    {
        (int copy, int owner) = Math.DivRem((int)sensor, file.Sensors);
        int[] rows = file.RowsOf[owner];
        (long repeat, long rest) = Math.DivRem(
            (Math.Max(0, from) + Timestamps.NanosecondsPerMillisecond - 1) / Timestamps.NanosecondsPerMillisecond,
            file.Length
        );
        for (int position = FirstAtOrAfter(rest, rows); ; position++)
        {
            if (position == rows.Length)
            {
                repeat++;
                position = 0;
            }

            long time = TimeOf(repeat, rows[position]);
            if (time >= to)
            {
                yield break;
            }

            yield return new Sample(
                time,
                ValueOf(rows[position], copy),
                (((repeat * file.Samples) + rows[position]) * copies) + copy
            );
        }
    }

    private long TimeOf(long repeat, int row) =>
        ((repeat * file.Length) + file.Offsets[row]) * Timestamps.NanosecondsPerMillisecond;

    private double ValueOf(int row, long copy)
    {
        int[] rows = file.RowsOf[file.Owners[row]];
        ulong shift = copy == 0 ? 0 : SplitMix.At((ulong)seed, copy) >> 1;
        return file.Values[rows[((ulong)file.Positions[row] + shift) % (ulong)rows.Length]];
    }

    /// <param name="rows">The rows to search, or null for all of them.</param>
    private int FirstAtOrAfter(long offset, int[]? rows)
    {
        int low = 0;
        int high = rows?.Length ?? file.Samples;
        while (low < high)
        {
            int middle = (low + high) / 2;
            int row = rows?[middle] ?? middle;
            if (file.Offsets[row] < offset)
            {
                low = middle + 1;
            }
            else
            {
                high = middle;
            }
        }

        return low;
    }
}
