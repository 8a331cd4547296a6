using System.Buffers;
using System.Numerics.Tensors;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>
/// Computes a month's rollups for one tier, and encodes them as a Native block. This is done here and not by a
/// materialized view, because on sorted rows it is one cheap pass, and because each table's insert can then be checked
/// and repeated by itself. Only Good, finite samples are counted in the statistics.
/// </summary>
internal sealed class RollupEncoder(SortedSamples sorted, Tier tier)
{
    private const string SampleType = "Tuple(Int64, UInt32, Float64)";

    private readonly ArrayBufferWriter<byte> output = new();
    private readonly List<Bucket> buckets = [];
    private readonly List<double> countedValues = [];
    private readonly long widthNanoseconds = tier.Width.Nanoseconds();
    private readonly long widthSeconds = (long)tier.Width.TotalSeconds;
    private bool areAllCounted;

    private SampleBatch Batch => sorted.Batch;

    /// <summary>Gives a column at a time. Each chunk is valid until the next one is read.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> Encode(Month month)
    {
        FindBuckets(month);
        output.ResetWrittenCount();
        var native = new NativeBlockWriter(output, columns: 10, buckets.Count);

        native.Column("sensor_id", "UInt64", buckets, bucket => Batch.Sensors[bucket.Start]);
        yield return output.TakeWritten();

        native.Column("time", "DateTime64(0, 'UTC')", buckets, StartInSeconds);
        yield return output.TakeWritten();

        native.Column("samples", "SimpleAggregateFunction(sum, UInt64)", buckets, Count);
        yield return output.TakeWritten();

        native.Column("total", "SimpleAggregateFunction(sum, Float64)", buckets, Sum);
        yield return output.TakeWritten();

        native.Column("lowest", "SimpleAggregateFunction(min, Float64)", buckets, Min);
        yield return output.TakeWritten();

        native.Column("highest", "SimpleAggregateFunction(max, Float64)", buckets, Max);
        yield return output.TakeWritten();

        WriteVarianceStates(native);
        yield return output.TakeWritten();

        native.Column("uncounted", "SimpleAggregateFunction(sum, UInt64)", buckets, Uncounted);
        yield return output.TakeWritten();

        native.Column("first_sample", $"SimpleAggregateFunction(min, {SampleType})", buckets, FirstTime);
        native.Values(buckets, bucket => bucket.IsEmpty ? 0 : sorted.OrdinalAt(bucket.First));
        native.Values(buckets, bucket => bucket.IsEmpty ? double.PositiveInfinity : Batch.Values[bucket.First]);
        yield return output.TakeWritten();

        native.Column("last_sample", $"SimpleAggregateFunction(max, {SampleType})", buckets, LastTime);
        native.Values(buckets, bucket => bucket.IsEmpty ? 0 : sorted.OrdinalAt(bucket.Last));
        native.Values(buckets, bucket => bucket.IsEmpty ? double.NegativeInfinity : Batch.Values[bucket.Last]);
        yield return output.TakeWritten();
    }

    private void FindBuckets(Month month)
    {
        buckets.Clear();
        areAllCounted =
            !sorted.HasStatuses && TensorPrimitives.IsFiniteAll<double>(Batch.Values[month.First..month.End]);
        ReadOnlySpan<long> times = Batch.Times;
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        int row = month.First;
        while (row < month.End)
        {
            // The bucket's end is kept as a distance, because it may lie beyond the last time that 64 bits hold.
            int start = row;
            long bucketStart = unchecked(Timestamps.FloorDivide(times[start], widthNanoseconds) * widthNanoseconds);
            ulong untilEnd = (ulong)(widthNanoseconds - (times[start] - bucketStart));
            do
            {
                row++;
            } while (
                row < month.End && sensors[row] == sensors[start] && (ulong)(times[row] - times[start]) < untilEnd
            );

            buckets.Add(BucketOf(start, end: row));
        }
    }

    private Bucket BucketOf(int start, int end)
    {
        int first = start;
        int last = end - 1;
        while (first <= last && !IsCounted(first))
        {
            first++;
        }

        while (first <= last && !IsCounted(last))
        {
            last--;
        }

        return new Bucket(start, end, first, last);
    }

    private bool IsCounted(int row) => areAllCounted || IsGoodAndFinite(row);

    private bool IsGoodAndFinite(int row) => double.IsFinite(Batch.Values[row]) && Status.IsGood(sorted.StatusAt(row));

    /// <returns>Values that are valid until the next call.</returns>
    private ReadOnlySpan<double> CountedValues(Bucket bucket)
    {
        bool hasOnlyItsEnds = bucket.Last - bucket.First <= 1;
        if (areAllCounted || hasOnlyItsEnds)
        {
            return Batch.Values[bucket.First..(bucket.Last + 1)];
        }

        countedValues.Clear();
        for (int row = bucket.First; row <= bucket.Last; row++)
        {
            if (IsGoodAndFinite(row))
            {
                countedValues.Add(Batch.Values[row]);
            }
        }

        return CollectionsMarshal.AsSpan(countedValues);
    }

    private long StartInSeconds(Bucket bucket) =>
        Timestamps.FloorDivide(Batch.Times[bucket.Start], widthNanoseconds) * widthSeconds;

    private ulong Count(Bucket bucket) => (ulong)CountedValues(bucket).Length;

    private double Sum(Bucket bucket) => TensorPrimitives.Sum(CountedValues(bucket));

    private ulong Uncounted(Bucket bucket) => (ulong)(bucket.End - bucket.Start) - Count(bucket);

    // For a bucket in which nothing is counted, these give values that lose against any other when rows are merged.
    private double Min(Bucket bucket) =>
        bucket.IsEmpty ? double.PositiveInfinity : TensorPrimitives.Min(CountedValues(bucket));

    private double Max(Bucket bucket) =>
        bucket.IsEmpty ? double.NegativeInfinity : TensorPrimitives.Max(CountedValues(bucket));

    private long FirstTime(Bucket bucket) => bucket.IsEmpty ? long.MaxValue : Batch.Times[bucket.First];

    private long LastTime(Bucket bucket) => bucket.IsEmpty ? long.MinValue : Batch.Times[bucket.Last];

    // ClickHouse keeps the state of varSampStable as the count, the mean, and the sum of squared distances from it.
    private void WriteVarianceStates(NativeBlockWriter native)
    {
        native.Begin("spread", "AggregateFunction(varSampStable, Float64)");
        foreach (Bucket bucket in buckets)
        {
            if (bucket.IsEmpty)
            {
                native.WriteLength(0);
                native.Write(0.0, 0.0);
                continue;
            }

            // Distances from one of the values stay exact where the spread is small beside the values themselves.
            ReadOnlySpan<double> values = CountedValues(bucket);
            double origin = values[0];
            double sum = 0;
            double sumOfSquares = 0;
            foreach (double value in values)
            {
                double distance = value - origin;
                sum += distance;
                sumOfSquares += distance * distance;
            }

            double meanDistance = sum / values.Length;
            native.WriteLength(values.Length);
            native.Write(origin + meanDistance, Math.Max(0, sumOfSquares - (sum * meanDistance)));
        }
    }

    /// <summary>The sorted rows [Start, End) of one sensor in one bucket, and the first and last that are counted.</summary>
    private readonly record struct Bucket(int Start, int End, int First, int Last)
    {
        public bool IsEmpty => First > Last;
    }
}
