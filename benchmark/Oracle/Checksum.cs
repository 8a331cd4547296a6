using SciTS.Benchmark.Data;
using SciTS.Core;

namespace SciTS.Benchmark.Oracle;

/// <summary>
/// The count of some rows, and a 64-bit sum of their hashes that does not depend on their order. Each value of a row
/// counts as one.
/// </summary>
internal sealed class Checksum
{
    private ulong sum;

    public long Rows { get; private set; }

    /// <param name="report">Takes the number of rows done so far.</param>
    public static Checksum Of(Dataset data, Action<long> report, CancellationToken cancel)
    {
        const int RowsAtOnce = 1 << 16;
        var checksum = new Checksum();
        var batch = new SampleBatch(RowsAtOnce);
        long done = 0;
        while (done < data.Rows)
        {
            cancel.ThrowIfCancellationRequested();
            int rows = (int)Math.Min(RowsAtOnce / data.Values, data.Rows - done);
            data.Fill(batch, done, rows);
            for (int column = 0; column < data.Values; column++)
            {
                for (int at = column * rows; at < (column + 1) * rows; at++)
                {
                    ulong series = Dataset.SeriesOf(batch.Sensors[at], column, data.Values);
                    checksum.Add(batch.Times[at], series, batch.Values[at]);
                }
            }

            done += rows;
            report(done);
        }

        return checksum;
    }

    public void Add(long time, ulong sensor, double value)
    {
        // The hashes are nested, so that the sum changes if two rows swap their values.
        sum += SplitMix.Mix(
            SplitMix.Mix(SplitMix.At(sensor, 0) ^ (ulong)time) ^ BitConverter.DoubleToUInt64Bits(value)
        );
        Rows++;
    }

    /// <returns>How the stored rows differ from these, or null if they do not.</returns>
    public string? DifferenceFrom(Checksum stored)
    {
        if (stored.Rows != Rows)
        {
            return $"{stored.Rows:N0} rows are stored, but {Rows:N0} were acknowledged.";
        }

        if (stored.sum == sum)
        {
            return null;
        }

        return $"{Rows:N0} rows are stored, but not the ones that were sent: their checksum is {stored.sum:x16}, "
            + $"not {sum:x16}.";
    }
}
