using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Store.Writing;

/// <summary>
/// Compares old rows that the raw samples lack with the rollups, since retention may have removed them there. A row is
/// new if its bucket's samples all lie before or after it, or are all still there. It is a repeat if the rows give
/// exactly the bucket's figures. Otherwise nobody can tell, and it is left out as unchecked.
/// </summary>
/// <param name="verdict">The month's <see cref="Verdict"/>, which is corrected.</param>
internal sealed class RollupComparison(StoredTables tables, SortedSamples sorted, Month month, Memory<int> verdict)
{
    // Sums differ by their rounding when they are added in another order.
    private const double SumTolerance = 1e-12;

    private SampleBatch Batch => sorted.Batch;

    /// <param name="suspects">For each sensor, the rows that the store may have had.</param>
    /// <param name="rollups">The finest comes first.</param>
    public async Task CompareAsync(IEnumerable<Range> suspects, IReadOnlyList<Tier> rollups, CancellationToken cancel)
    {
        if (rollups.Contains(Tier.Hour))
        {
            suspects = await WithoutCompleteHoursAsync(suspects, cancel);
        }

        // Every tier is asked, because a finer one may have lost a bucket, and have begun it again with late samples.
        List<Tier> finerTiers = [Tier.Raw];
        foreach (Tier tier in rollups)
        {
            Dictionary<SensorSpan, Range> rowsByBucket = GroupByBucket(suspects, tier);
            Dictionary<SensorSpan, Bucket> buckets = await ReadBucketsAsync(tier, [.. rowsByBucket.Keys], cancel);
            Dictionary<SensorSpan, Bucket> doubtful = buckets
                .Where(entry => RowsIn(rowsByBucket[entry.Key]).Any(row => IsNew(row) && MayHold(entry.Value, row)))
                .ToDictionary();
            foreach (Tier finer in finerTiers)
            {
                await RemoveCompleteAsync(doubtful, tier, finer, cancel);
            }

            foreach ((SensorSpan span, Bucket bucket) in doubtful)
            {
                Judge(bucket, [.. RowsIn(rowsByBucket[span]).Where(row => MayHold(bucket, row))]);
            }

            finerTiers.Insert(0, tier);
        }
    }

    private static IEnumerable<int> RowsIn(Range rows) =>
        Enumerable.Range(rows.Start.Value, rows.End.Value - rows.Start.Value);

    // Mostly nothing has expired, and the hours show that with far fewer buckets than the minutes.
    private async Task<List<Range>> WithoutCompleteHoursAsync(IEnumerable<Range> suspects, CancellationToken cancel)
    {
        Dictionary<SensorSpan, Range> rowsByHour = GroupByBucket(suspects, Tier.Hour);
        Dictionary<SensorSpan, Bucket> hours = await ReadBucketsAsync(Tier.Hour, [.. rowsByHour.Keys], cancel);
        List<SensorSpan> withoutRollup = [.. rowsByHour.Keys.Except(hours.Keys)];
        await RemoveCompleteAsync(hours, Tier.Hour, Tier.Raw, cancel);
        return [.. hours.Keys.Concat(withoutRollup).Select(hour => rowsByHour[hour])];
    }

    /// <summary>Gives the buckets that have a new row and are old enough to have lost samples.</summary>
    private Dictionary<SensorSpan, Range> GroupByBucket(IEnumerable<Range> ranges, Tier tier)
    {
        long width = tier.Width.Nanoseconds();
        long lastBucket = Timestamps.FloorDivide(StoredTables.NoneExpiredAfter, width);
        Dictionary<SensorSpan, Range> rowsByBucket = [];
        foreach (Range range in ranges)
        {
            int row = range.Start.Value;
            while (row < range.End.Value)
            {
                int first = row;
                var span = new SensorSpan(Batch.Sensors[first], Timestamps.FloorDivide(Batch.Times[first], width));
                bool hasNewRow = false;
                for (; row < range.End.Value && Timestamps.FloorDivide(Batch.Times[row], width) == span.Number; row++)
                {
                    hasNewRow |= IsNew(row);
                }

                if (hasNewRow && span.Number <= lastBucket)
                {
                    rowsByBucket[span] = first..row;
                }
            }
        }

        return rowsByBucket;
    }

    private async Task<Dictionary<SensorSpan, Bucket>> ReadBucketsAsync(
        Tier tier,
        List<SensorSpan> spans,
        CancellationToken cancel
    )
    {
        Dictionary<SensorSpan, Bucket> buckets = [];
        if (spans.Count == 0)
        {
            return buckets;
        }

        string select = $"""
            SELECT sensor_id, intDiv(toUnixTimestamp64Second(time), {(long)tier.Width.TotalSeconds}) AS number,
                sum(samples), sum(uncounted), sum(total), min(lowest), max(highest),
                min(first_sample).1, min(first_sample).3, max(last_sample).1, max(last_sample).3
            FROM {tables.SamplesOf(tier)}
            WHERE {TimesOf(spans, tier, within: tier)} AND (sensor_id, number) IN {StoredTables.Wanted}
            GROUP BY sensor_id, number
            """;
        List<Bucket> found = [];
        await tables.ReadAsync<Bucket>(select, spans, found.Add, cancel);
        return found.ToDictionary(bucket => bucket.Span);
    }

    /// <summary>Removes the buckets of which a finer tier still has every sample.</summary>
    private async Task RemoveCompleteAsync(
        Dictionary<SensorSpan, Bucket> buckets,
        Tier tier,
        Tier finer,
        CancellationToken cancel
    )
    {
        if (buckets.Count == 0)
        {
            return;
        }

        List<SensorSpan> spans = [.. buckets.Keys];
        string timeAndWidth =
            finer == Tier.Raw
                ? $"toUnixTimestamp64Nano(time) AS at, toInt64({tier.Width.Nanoseconds()}) AS width"
                : $"toUnixTimestamp64Second(time) AS at, toInt64({(long)tier.Width.TotalSeconds}) AS width";
        string counts =
            finer == Tier.Raw
                ? $"countIf(status < {Status.Uncertain} AND isFinite(value)) AS counted, toUInt64(count() - counted)"
                : "sum(samples), sum(uncounted)";
        string select = $"""
            WITH {timeAndWidth}
            SELECT sensor_id, toInt64(intDiv(at, width) - (at % width < 0)) AS number, {counts}
            FROM {tables.SamplesOf(finer)}
            WHERE {TimesOf(spans, tier, within: finer)} AND sensor_id IN (SELECT sensor_id FROM {StoredTables.Wanted})
                AND (sensor_id, number) IN {StoredTables.Wanted}
            GROUP BY sensor_id, number
            """;
        List<Counts> found = [];
        await tables.ReadAsync<Counts>(select, spans, found.Add, cancel);
        foreach (Counts left in found)
        {
            if (left.Samples >= buckets[left.Span].Samples && left.Uncounted >= buckets[left.Span].Uncounted)
            {
                buckets.Remove(left.Span);
            }
        }
    }

    /// <summary>Bounds the rows of a tier's table by buckets that may be those of a coarser one.</summary>
    private static string TimesOf(List<SensorSpan> spans, Tier tier, Tier within)
    {
        string StartOf(long number) =>
            within == Tier.Raw
                ? StoredTables.TimeOf(long.CreateSaturating((Int128)number * tier.Width.Nanoseconds()))
                : StoredTables.SecondOf(number * (long)tier.Width.TotalSeconds);

        return $"time >= {StartOf(spans.Min(span => span.Number))} AND time < {StartOf(spans.Max(span => span.Number) + 1)}";
    }

    private void Judge(Bucket bucket, List<int> rows)
    {
        bool isWholeBucket = GiveFigures(rows.FindAll(IsCounted), bucket);
        foreach (int row in rows.Where(IsNew))
        {
            (long, double) sample = (Batch.Times[row], Batch.Values[row]);
            bool isAnEnd =
                sample == (bucket.FirstTime, bucket.FirstValue) || sample == (bucket.LastTime, bucket.LastValue);
            bool isRepeat = IsCounted(row) && (isWholeBucket || (isAnEnd && sorted.OccurrenceAt(row) == 0));
            verdict.Span[row - month.First] = isRepeat ? Verdict.Repeat : Verdict.Unchecked;
        }
    }

    private bool GiveFigures(List<int> rows, Bucket bucket)
    {
        List<double> values = rows.ConvertAll(row => Batch.Values[row]);
        return values.Count > 0
            && (ulong)values.Count == bucket.Samples
            && (Batch.Times[rows[0]], Batch.Times[rows[^1]]) == (bucket.FirstTime, bucket.LastTime)
            && (values.Min(), values.Max()) == (bucket.Lowest, bucket.Highest)
            && Math.Abs(values.Sum() - bucket.Total) <= SumTolerance * values.Sum(Math.Abs);
    }

    private bool MayHold(Bucket bucket, int row)
    {
        if (!IsCounted(row))
        {
            return bucket.Uncounted > 0;
        }

        return bucket.FirstTime <= Batch.Times[row] && Batch.Times[row] <= bucket.LastTime;
    }

    private bool IsNew(int row) => verdict.Span[row - month.First] >= 0;

    private bool IsCounted(int row) => double.IsFinite(Batch.Values[row]) && Status.IsGood(sorted.StatusAt(row));

    [StructLayout(LayoutKind.Sequential)]
    private readonly record struct Counts(SensorSpan Span, ulong Samples, ulong Uncounted);

    [StructLayout(LayoutKind.Sequential)]
    private readonly record struct Bucket(
        SensorSpan Span,
        ulong Samples,
        ulong Uncounted,
        double Total,
        double Lowest,
        double Highest,
        long FirstTime,
        double FirstValue,
        long LastTime,
        double LastValue
    );
}
