using CsCheck;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Benchmark;

public class DatasetTests
{
    /// <summary>Small ones, down to a sample in every millisecond.</summary>
    internal static readonly Gen<Dataset> Small =
        from seed in Gen.Long[0, 1000]
        from sensors in Gen.Int[1, 9]
        from rows in Gen.Int[1, 400]
        from spare in Gen.OneOf(Gen.Int[0, 3], Gen.Int[0, 100_000])
        from start in Gen.Long[0, 1_700_000_000_000]
        select new Dataset(
            seed,
            sensors,
            rows,
            start * 1_000_000,
            TimeSpan.FromMilliseconds(((rows + sensors - 1) / sensors) + spare)
        );

    [Fact]
    public void No_sensor_and_time_repeats_and_all_times_lie_in_the_span() => Assert.All(Small.Cases(300), data =>
        {
            List<AnswerRow> rows = data.AllRows();
            Assert.Equal(rows.Count, rows.DistinctBy(row => (row.Sensor, row.Time)).Count());
            Assert.All(rows, row => Assert.InRange(row.Time, data.Start, data.End - 1));
        });

    [Fact]
    public void A_batch_anywhere_in_the_papers_data_has_the_rows_of_the_formula()
    {
        var data = new Dataset(7, 100_000, 2_880_000_001, Samples.At("2022-01-01"), TimeSpan.FromDays(15));
        var batch = new SampleBatch(300);
        foreach (long first in Gen.Long[0, data.Rows - 300].Cases(100))
        {
            data.Fill(batch, first, 300);
            Assert.Equal(
                Enumerable
                    .Range(0, 300)
                    .Select(i => new AnswerRow(
                        data.TimeOf(first + i),
                        (ulong)((first + i) % 100_000),
                        data.ValueOf(first + i)
                    )),
                batch.Rows()
            );
        }
    }

    [Fact]
    public void A_batch_of_any_length_has_the_rows_of_the_formula()
    {
        Gen<(Dataset, int, int)> batches =
            from data in Small
            from first in Gen.Int[0, (int)data.Rows - 1]
            from count in Gen.Int[1, (int)data.Rows - first]
            select (data, first, count);
        var batch = new SampleBatch(400);
        foreach ((Dataset data, int first, int count) in batches.Cases(1000))
        {
            data.Fill(batch, first, count);
            Assert.Equal(
                Enumerable
                    .Range(first, count)
                    .Select(row => new AnswerRow(data.TimeOf(row), (ulong)(row % data.Sensors), data.ValueOf(row))),
                batch.Rows()
            );
        }
    }

    // Kept databases hold these rows. Seed 0 starts SplitMix64 at 0, whose first outputs are published.
    [Fact]
    public void The_rows_of_a_seed_never_change() =>
        Assert.Equal(
            [
                new(0, 0, 0xE220A8397B1DCDAF >> 33),
                new(333_000_000, 1, 0x6E789E6AA1B965F4 >> 33),
                new AnswerRow(666_000_000, 0, 0x06C45D188009454F >> 33),
            ],
            new Dataset(0, 2, 3, 0, TimeSpan.FromSeconds(1)).AllRows()
        );

    [Fact]
    public void A_label_of_format_1_stays_readable()
    {
        const string Text =
            "scits-bench format=1 target=clickhouse-by-sensor state=complete seed=5 sensors=20 rows=4000 "
            + "start_ms=1640995200000 span_ms=21600000";
        var label = new DatabaseLabel(
            "clickhouse-by-sensor",
            new Dataset(5, 20, 4000, Samples.At("2022-01-01"), TimeSpan.FromHours(6)),
            Complete: true
        );
        Assert.Equal(label, DatabaseLabel.Parse(Text));
        Assert.Equal(Text, label.ToString());
        Assert.Null(DatabaseLabel.Parse(Text.Replace("format=1", "format=2", StringComparison.Ordinal)));
    }

    [Fact]
    public void Making_and_encoding_rows_allocates_nothing()
    {
        var data = new Dataset(1, 100_000, 1_000_000, 0, TimeSpan.FromDays(1));
        var batch = new SampleBatch(20_000);
        var block = new System.Buffers.ArrayBufferWriter<byte>();
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            data.Fill(batch, 0, 20_000);
            ClickHouseTarget.Encode(batch, block);
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Assert.True(Allocated() > 0);
        Assert.Equal(0, Allocated());
    }
}
