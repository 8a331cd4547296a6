using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Corrections;

/// <summary>What some sensors have in each hour, on all shards.</summary>
internal sealed class Survey
{
    // This bounds the memory of a step, and the time for which it may hold new samples back.
    private const long SliceSamples = 20_000_000;

    // A row of a rollup takes as much memory as several samples.
    private const int SamplesPerBucket = 4;

    private readonly Slice area;
    private readonly List<HourCounts> hours;

    private Survey(Slice area, List<HourCounts> hours, long keptFrom)
    {
        this.area = area;
        this.hours = hours;

        // Retention may have been shorter once. It is never under a day, and newer hours may be in mid-write.
        long settled = Timestamps.Now - (23 * Slice.Hour);
        RawFrom = hours
            .Where(hour => hour.Start < settled && hour.RolledUp > hour.Raw)
            .Select(hour => hour.Start + Slice.Hour)
            .Append(keptFrom)
            .Max();
    }

    /// <inheritdoc cref="CorrectionScope.RawFrom"/>
    public long RawFrom { get; }

    /// <summary>The chosen raw samples, and those of the filled hours that only the rollups still count.</summary>
    public long Samples => hours.Sum(hour => IsExpired(hour) ? Math.Max(hour.Chosen, hour.RolledUp) : hour.Chosen);

    public bool HasExpiredHours => hours.Exists(IsExpired);

    /// <summary>The hours that lie before <see cref="RawFrom"/>, and only partly in the area.</summary>
    public IEnumerable<long> ExpiredEdges =>
        hours
            .Where(hour => IsExpired(hour) && (hour.Start < area.Window.From || hour.End > area.Window.To))
            .Select(hour => hour.Start);

    /// <param name="isChosen">A further condition for the raw samples that are to be changed.</param>
    public static async Task<Survey> TakeAsync(StoreEditor store, Slice area, string isChosen, CancellationToken cancel)
    {
        ShardEditor first = store.First;
        string condition = area.TouchedHours.Condition;
        string hour = QuestionSql.BucketOf("toUnixTimestamp64Nano(toDateTime64(time, 9, 'UTC'))", Slice.Hour);
        string select = $"""
            SELECT toInt64(hour), toInt64(sum(raw)), toInt64(sum(chosen)),
              toInt64(greatest(sum(in_minutes), sum(in_hours))), toInt64(sum(buckets))
            FROM (
              SELECT {hour} AS hour, count() AS raw, countIf({area.During("time")} AND {isChosen}) AS chosen,
                0 AS in_minutes, 0 AS in_hours, 0 AS buckets
              FROM {first.OnAllShards(Tier.Raw.Table)} WHERE {condition} GROUP BY hour
              UNION ALL
              SELECT {hour} AS hour, 0, 0, sum(samples + uncounted), 0, count()
              FROM {first.OnAllShards(Tier.Minute.Table)} WHERE {condition} GROUP BY hour
              UNION ALL
              SELECT {hour} AS hour, 0, 0, 0, sum(samples + uncounted), count()
              FROM {first.OnAllShards(Tier.Hour.Table)} WHERE {condition} GROUP BY hour
            )
            GROUP BY hour ORDER BY hour
            """;
        List<HourCounts> hours = await first.RowsAsync(
            select,
            row => new HourCounts(
                row.GetInt64(0) * Slice.Hour,
                row.GetInt64(1),
                row.GetInt64(2),
                row.GetInt64(3),
                row.GetInt64(4)
            ),
            cancel
        );
        return new Survey(area, hours, store.KeptFrom(Tier.Raw));
    }

    /// <summary>Divides the hours that have rows into slices of bounded size.</summary>
    public CorrectionScope ToScope()
    {
        if (hours.Count == 0)
        {
            return new CorrectionScope(area.Sensors, Cuts: [], RawFrom);
        }

        var extent = new Window(Math.Max(area.Window.From, hours[0].Start), Math.Min(area.Window.To, hours[^1].End));
        long limit = SliceSamples * (1 + ((area.Sensors.Count - 1) / CorrectionScope.SliceSensors));
        List<long> cuts = [extent.From];
        long size = 0;
        foreach (HourCounts hour in hours)
        {
            long rows = hour.Raw + (SamplesPerBucket * hour.Buckets);
            if (size > 0 && size + rows > limit)
            {
                cuts.Add(hour.Start);
                size = 0;
            }

            size += rows;
        }

        return new CorrectionScope(area.Sensors, [.. cuts, extent.To], RawFrom);
    }

    private bool IsExpired(HourCounts hour) => hour.Start < RawFrom;

    private sealed record HourCounts(long Start, long Raw, long Chosen, long RolledUp, long Buckets)
    {
        public long End => Start + Slice.Hour;
    }
}
