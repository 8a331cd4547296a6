using SciTS.Benchmark.Data;
using SciTS.Core;

namespace SciTS.Benchmark.Oracle;

/// <summary>The count of some rows, and a 64-bit sum of their hashes that does not depend on their order.</summary>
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
        while (checksum.Rows < data.Rows)
        {
            cancel.ThrowIfCancellationRequested();
            data.Fill(batch, checksum.Rows, (int)Math.Min(RowsAtOnce, data.Rows - checksum.Rows));
            for (int i = 0; i < batch.Count; i++)
            {
                checksum.Add(batch.Times[i], batch.Sensors[i], batch.Values[i]);
            }

            report(checksum.Rows);
        }

        return checksum;
    }

    public void Add(long time, ulong sensor, double value)
    {
        // Nested, so that two rows which swap their values change the sum.
        sum += SplitMix.Mix(SplitMix.Mix(SplitMix.At(sensor, 0) ^ (ulong)time) ^ BitConverter.DoubleToUInt64Bits(value));
        Rows++;
    }

    /// <returns>How the stored rows differ from these, or null if they do not.</returns>
    public string? DifferenceFrom(Checksum stored) =>
        stored.Rows != Rows ? $"{stored.Rows:N0} rows are stored, but {Rows:N0} were acknowledged."
        : stored.sum != sum ? $"{Rows:N0} rows are stored, but not the ones that were sent: their checksum is {stored.sum:x16}, not {sum:x16}."
        : null;
}
