using System.Buffers;
using System.Numerics.Tensors;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Ingest.Store;

/// <summary>
/// Encodes a month of a block as one Native block for a tier's table, a column at a time: each part is valid until the
/// next is asked for. Columns that hold only their defaults are left out. Rollups are worked out here and not by a
/// materialized view, because on sorted rows that is one cheap pass, and each table's insert can then be checked and
/// repeated by itself.
/// </summary>
internal sealed class SampleColumns(SortedSamples sorted)
{
    private const string Moment = "Tuple(Int64, Float64)";

    private readonly ArrayBufferWriter<byte> output = new();

    // The rows of each bucket. Its first and its last are ones that count.
    private readonly List<(int First, int End)> buckets = [];
    private readonly List<double> counted = [];
    private bool allCount;

    private delegate T OfBucket<out T>(int first, int end);

    private SampleBatch Batch => sorted.Batch;

    /// <summary>The start of a time's bucket, in seconds.</summary>
    private static long BucketOf(long time, Tier tier) =>
        Timestamps.FloorDivide(time, tier.Width.Nanoseconds()) * (long)tier.Width.TotalSeconds;

    public IEnumerable<ReadOnlyMemory<byte>> Encode(Tier tier, Month month) =>
        Parts(() => tier == Tier.Raw ? RawColumns(month.First..month.End) : RollupColumns(tier, month));

    /// <summary>Each sensor's newest sample, for <c>latest_samples</c>.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> EncodeLatest(Month month, ulong markSensor) =>
        Parts(() => LatestColumns(month, markSensor));

    private IEnumerable<ReadOnlyMemory<byte>> Parts(Func<Action[]> columns)
    {
        output.ResetWrittenCount();
        foreach (Action column in columns())
        {
            column();
            yield return output.WrittenMemory;
            output.ResetWrittenCount();
        }
    }

    private Action Column<T>(NativeBlockWriter block, string name, string type, OfBucket<T> value)
        where T : unmanaged =>
        () =>
        {
            block.Begin(name, type);
            Each(block, value);
        };

    private Action[] LatestColumns(Month month, ulong markSensor)
    {
        buckets.Clear();
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        for (int row = month.First; row < month.End; row++)
        {
            if ((row + 1 == month.End || sensors[row + 1] != sensors[row]) && sensors[row] != markSensor)
            {
                buckets.Add((row, row + 1));
            }
        }

        // One from the future counts as of now, or it would hide all that follow.
        long now = Timestamps.Now;
        var block = new NativeBlockWriter(output, columns: 4, buckets.Count);
        return
        [
            Column(block, "sensor_id", "UInt64", (row, _) => Batch.Sensors[row]),
            Column(block, "time", "DateTime64(9, 'UTC')", (row, _) => Math.Min(Batch.Times[row], now)),
            Column(block, "value", "Float64", (row, _) => Batch.Values[row]),
            Column(block, "status", "UInt32", (row, _) => sorted.HasStatuses ? Batch.Statuses[sorted.Order[row]] : 0),
        ];
    }

    private Action[] RawColumns(Range rows)
    {
        bool statuses = sorted.HasStatuses;
        bool kinds = sorted.HasKinds;
        var block = new NativeBlockWriter(
            output,
            columns: 3 + (statuses ? 1 : 0) + (kinds ? 3 : 0),
            rows.End.Value - rows.Start.Value
        );
        Action[] ofStatuses = [() => Gather<uint>(block, "status", "UInt32", Batch.Statuses, rows)];
        Action[] ofKinds =
        [
            () =>
                Gather<ValueKind>(
                    block,
                    "kind",
                    "Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3)",
                    Batch.Kinds,
                    rows
                ),
            () => Gather<short>(block, "remainder", "Int16", Batch.Remainders, rows),
            () => Texts(block, rows),
        ];
        return
        [
            () => block.Column<ulong>("sensor_id", "UInt64", Batch.Sensors[rows]),
            () => block.Column<long>("time", "DateTime64(9, 'UTC')", Batch.Times[rows]),
            () => block.Column<double>("value", "Float64", Batch.Values[rows]),
            .. statuses ? ofStatuses : [],
            .. kinds ? ofKinds : [],
        ];
    }

    private void Gather<T>(NativeBlockWriter block, string name, string type, ReadOnlySpan<T> unsorted, Range rows)
        where T : unmanaged
    {
        block.Begin(name, type);
        ReadOnlySpan<int> order = sorted.Order[rows];
        Span<T> column = block.Reserve<T>(order.Length);
        for (int row = 0; row < order.Length; row++)
        {
            column[row] = unsorted[order[row]];
        }
    }

    private void Texts(NativeBlockWriter block, Range rows)
    {
        block.Begin("text", "String");
        if (Batch.TextBytes == 0)
        {
            block.Reserve<byte>(sorted.Order[rows].Length).Clear();
            return;
        }

        foreach (int row in sorted.Order[rows])
        {
            block.WriteText(Batch.ValueAt(row).Utf8);
        }
    }

    private Action[] RollupColumns(Tier tier, Month month)
    {
        FindBuckets(tier, month);
        var block = new NativeBlockWriter(output, columns: 9, buckets.Count);
        return
        [
            Column(block, "sensor_id", "UInt64", (first, _) => Batch.Sensors[first]),
            Column(block, "time", "DateTime64(0, 'UTC')", (first, _) => BucketOf(Batch.Times[first], tier)),
            Column(block, "samples", "SimpleAggregateFunction(sum, UInt64)", (first, end) =>
                (ulong)Counted(first, end).Length
            ),
            Column(block, "total", "SimpleAggregateFunction(sum, Float64)", (first, end) =>
                TensorPrimitives.Sum(Counted(first, end))
            ),
            Column(block, "lowest", "SimpleAggregateFunction(min, Float64)", (first, end) =>
                TensorPrimitives.Min(Counted(first, end))
            ),
            Column(block, "highest", "SimpleAggregateFunction(max, Float64)", (first, end) =>
                TensorPrimitives.Max(Counted(first, end))
            ),
            () => Spreads(block),
            Column(block, "earliest", $"SimpleAggregateFunction(min, {Moment})", (first, _) => Batch.Times[first]),
            () => Each(block, (first, end) => AtOneTime(first, end, step: 1).Min),
            Column(block, "latest", $"SimpleAggregateFunction(max, {Moment})", (_, end) => Batch.Times[end - 1]),
            () => Each(block, (first, end) => AtOneTime(end - 1, first - 1, step: -1).Max),
        ];
    }

    private void FindBuckets(Tier tier, Month month)
    {
        buckets.Clear();
        allCount = !sorted.HasStatuses && TensorPrimitives.IsFiniteAll<double>(Batch.Values[month.First..month.End]);
        ReadOnlySpan<long> times = Batch.Times;
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        long width = tier.Width.Nanoseconds();
        for (int row = month.First; row < month.End; row++)
        {
            if (Counts(row))
            {
                // As a distance from the first row, because the bucket's end may lie beyond the last time that there
                // is.
                int first = row;
                int last = row;
                ulong room = (ulong)(
                    width - (times[row] - unchecked(Timestamps.FloorDivide(times[row], width) * width))
                );
                while (
                    row + 1 < month.End
                    && sensors[row + 1] == sensors[first]
                    && (ulong)(times[row + 1] - times[first]) < room
                )
                {
                    if (Counts(++row))
                    {
                        last = row;
                    }
                }

                buckets.Add((first, last + 1));
            }
        }
    }

    private bool Counts(int row) => allCount || IsGoodAndFinite(row);

    private bool IsGoodAndFinite(int row) =>
        double.IsFinite(Batch.Values[row]) && (!sorted.HasStatuses || Status.IsGood(Batch.Statuses[sorted.Order[row]]));

    private void Each<T>(NativeBlockWriter block, OfBucket<T> value)
        where T : unmanaged
    {
        Span<T> column = block.Reserve<T>(buckets.Count);
        for (int bucket = 0; bucket < column.Length; bucket++)
        {
            column[bucket] = value(buckets[bucket].First, buckets[bucket].End);
        }
    }

    /// <summary>Valid until the next call.</summary>
    private ReadOnlySpan<double> Counted(int first, int end)
    {
        if (allCount || end - first <= 2)
        {
            return Batch.Values[first..end];
        }

        counted.Clear();
        for (int row = first; row < end; row++)
        {
            if (IsGoodAndFinite(row))
            {
                counted.Add(Batch.Values[row]);
            }
        }

        return CollectionsMarshal.AsSpan(counted);
    }

    private (double Min, double Max) AtOneTime(int from, int stop, int step)
    {
        double min = Batch.Values[from];
        double max = Batch.Values[from];
        for (int row = from + step; row != stop && Batch.Times[row] == Batch.Times[from]; row += step)
        {
            (min, max) = Counts(row)
                ? (Math.Min(min, Batch.Values[row]), Math.Max(max, Batch.Values[row]))
                : (min, max);
        }

        return (min, max);
    }

    // The state of varSampStable, as ClickHouse keeps it on disk: the count, the mean, and the sum of squared distances
    // from it.
    private void Spreads(NativeBlockWriter block)
    {
        block.Begin("spread", "AggregateFunction(varSampStable, Float64)");
        foreach ((int first, int end) in buckets)
        {
            // Distances from one of the values are exact where the spread is small beside the values themselves.
            ReadOnlySpan<double> values = Counted(first, end);
            double origin = values[0];
            double sum = 0;
            double squares = 0;
            foreach (double value in values)
            {
                sum = sum + (value - origin);
                squares = squares + ((value - origin) * (value - origin));
            }

            block.WriteLength(values.Length);
            block.Write(origin + (sum / values.Length), Math.Max(0, squares - (sum * (sum / values.Length))));
        }
    }
}
