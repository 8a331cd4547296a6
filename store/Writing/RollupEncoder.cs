using System.Buffers;
using System.Numerics.Tensors;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>
/// Computes a month's rollups for one tier, and encodes them as a Native block. This is done here and not by a
/// materialized view, because on sorted rows it is one cheap pass, and because each table's insert can then be checked
/// and repeated by itself. Only Good, finite samples are counted.
/// </summary>
internal sealed class RollupEncoder(SortedSamples sorted, Tier tier)
{
    private const string TimeAndValueType = "Tuple(Int64, Float64)";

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
        var native = new NativeBlockWriter(output, columns: 9, buckets.Count);

        native.Column("sensor_id", "UInt64", buckets, bucket => Batch.Sensors[bucket.First]);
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

        native.Column("earliest", $"SimpleAggregateFunction(min, {TimeAndValueType})", buckets, FirstTime);
        native.Values(buckets, FirstValue);
        yield return output.TakeWritten();

        native.Column("latest", $"SimpleAggregateFunction(max, {TimeAndValueType})", buckets, LastTime);
        native.Values(buckets, LastValue);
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
            if (!IsCounted(row))
            {
                row++;
                continue;
            }

            // The bucket's end is kept as a distance, because it may lie beyond the last time that 64 bits hold.
            int first = row;
            int last = row;
            long bucketStart = unchecked(Timestamps.FloorDivide(times[first], widthNanoseconds) * widthNanoseconds);
            ulong untilEnd = (ulong)(widthNanoseconds - (times[first] - bucketStart));
            for (
                row++;
                row < month.End && sensors[row] == sensors[first] && (ulong)(times[row] - times[first]) < untilEnd;
                row++
            )
            {
                if (IsCounted(row))
                {
                    last = row;
                }
            }

            buckets.Add(new Bucket(first, last));
        }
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
        Timestamps.FloorDivide(FirstTime(bucket), widthNanoseconds) * widthSeconds;

    private ulong Count(Bucket bucket) => (ulong)CountedValues(bucket).Length;

    private double Sum(Bucket bucket) => TensorPrimitives.Sum(CountedValues(bucket));

    private double Min(Bucket bucket) => TensorPrimitives.Min(CountedValues(bucket));

    private double Max(Bucket bucket) => TensorPrimitives.Max(CountedValues(bucket));

    private long FirstTime(Bucket bucket) => Batch.Times[bucket.First];

    private long LastTime(Bucket bucket) => Batch.Times[bucket.Last];

    // Of several samples at the first time, the lowest is the first, as in ClickHouse's order of tuples.
    private double FirstValue(Bucket bucket)
    {
        double value = Batch.Values[bucket.First];
        for (int row = bucket.First + 1; row <= bucket.Last && Batch.Times[row] == FirstTime(bucket); row++)
        {
            if (IsCounted(row))
            {
                value = Math.Min(value, Batch.Values[row]);
            }
        }

        return value;
    }

    private double LastValue(Bucket bucket)
    {
        double value = Batch.Values[bucket.Last];
        for (int row = bucket.Last - 1; row >= bucket.First && Batch.Times[row] == LastTime(bucket); row--)
        {
            if (IsCounted(row))
            {
                value = Math.Max(value, Batch.Values[row]);
            }
        }

        return value;
    }

    // ClickHouse keeps the state of varSampStable as the count, the mean, and the sum of squared distances from it.
    private void WriteVarianceStates(NativeBlockWriter native)
    {
        native.Begin("spread", "AggregateFunction(varSampStable, Float64)");
        foreach (Bucket bucket in buckets)
        {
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

    /// <summary>The sorted rows of one sensor in one bucket. Both ends are rows that are counted.</summary>
    private readonly record struct Bucket(int First, int Last);
}
