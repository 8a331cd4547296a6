using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// Knows a time after which the store has no sample of a sensor, so that later samples need no check. For what this
/// writer has stored, it is the sensor's own newest time. For all else it is the newest time in the month, which
/// ClickHouse knows without reading any rows.
/// </summary>
internal sealed class NewestTimes
{
    private readonly Dictionary<ulong, long> ofSensors = [];
    private readonly Dictionary<int, long> ofMonths = [];
    private int round = 1;
    private int loadedRound;

    // The sum of the numbers of other writers' blocks with times in the future. It changes when they add one.
    private ulong futureBlocks;

    /// <summary>Any thread may call it.</summary>
    public void Forget() => Interlocked.Increment(ref round);

    public long OfMonth(Month month) => ofMonths.GetValueOrDefault(month.Number, long.MinValue);

    /// <returns>The sensor's newest time before this one.</returns>
    public long Raise(ulong sensor, long time)
    {
        ref long newest = ref CollectionsMarshal.GetValueRefOrAddDefault(ofSensors, sensor, out bool isKnown);
        long before = isKnown ? newest : long.MinValue;
        newest = Math.Max(before, time);
        return before;
    }

    /// <summary>Learns what other writers have stored. Their commit markers have the newest time of each insert.</summary>
    /// <param name="oldest">Earlier samples do not matter to the block at hand.</param>
    public async Task RefreshAsync(StoredTables tables, uint writer, long oldest, CancellationToken cancel)
    {
        long now = Timestamps.Now;
        string ofOthers = $"sensor_id <= {KnownSensors.LastReservedId} AND sensor_id != {writer}";
        string markers =
            $"SELECT time AS at, toUInt64(value) AS block FROM {tables.MarkersOf(Tier.Raw)} "
            + $"WHERE {ofOthers} AND time >= {StoredTables.TimeOf(Math.Min(oldest, now))}";
        if (oldest <= StoredTables.NoneExpiredAfter)
        {
            // Markers expire with their samples.
            long from = (oldest / Timestamps.NanosecondsPerSecond) - (long)Tier.Hour.Width.TotalSeconds - 1;
            long to = StoredTables.NoneExpiredAfter / Timestamps.NanosecondsPerSecond;
            markers +=
                $" UNION ALL SELECT fromUnixTimestamp64Nano(last_sample.1, 'UTC'), 0 FROM {tables.MarkersOf(Tier.Hour)} "
                + $"WHERE {ofOthers} AND samples > 0 "
                + $"AND time BETWEEN {StoredTables.SecondOf(from)} AND {StoredTables.SecondOf(to)}";
        }

        List<(int Month, long Newest, ulong Blocks)> found = await tables.Session.RowsAsync(
            $"SELECT toInt32(toYYYYMM(at)) AS month, toUnixTimestamp64Nano(max(at)), sum(block) FROM ({markers}) "
                + $"GROUP BY month, at > {StoredTables.TimeOf(now)}",
            row => (row.GetInt32(0), row.GetInt64(1), row.GetFieldValue<ulong>(2)),
            cancel
        );

        ulong inFuture = 0;
        foreach ((int month, long newest, ulong blocks) in found)
        {
            if (newest > now)
            {
                inFuture = unchecked(inFuture + blocks);
            }
            else
            {
                RaiseMonth(month, newest);
            }
        }

        int currentRound = Volatile.Read(ref round);
        if (loadedRound != currentRound || inFuture != futureBlocks)
        {
            await LoadAsync(tables, now, cancel);
            futureBlocks = inFuture;
            loadedRound = currentRound;
        }
    }

    private async Task LoadAsync(StoredTables tables, long now, CancellationToken cancel)
    {
        bool hasFuture = false;
        foreach (Tier tier in Tier.All)
        {
            (string unit, long nanoseconds) =
                tier == Tier.Raw ? ("Nano", 1) : ("Second", Timestamps.NanosecondsPerSecond);
            List<(int Month, long Start)> months = await tables.Session.RowsAsync(
                $"SELECT toInt32(month), toUnixTimestamp64{unit}(newest) FROM "
                    + $"(SELECT toYYYYMM(time) AS month, max(time) AS newest FROM {tables.SamplesOf(tier)} GROUP BY month)",
                row => (row.GetInt32(0), long.CreateSaturating((Int128)row.GetInt64(1) * nanoseconds)),
                cancel
            );

            // Rollups matter only where the raw samples may have expired.
            long limit = tier == Tier.Raw ? now : StoredTables.NoneExpiredAfter;
            foreach ((int month, long start) in months)
            {
                RaiseMonth(month, Math.Min(Math.Min(start, limit) + tier.Width.Nanoseconds(), limit));
                hasFuture |= start > now;
            }
        }

        // One wrong clock must not have every sensor checked until its time has come.
        if (hasFuture)
        {
            List<(ulong Sensor, long Newest)> sensors = await tables.Session.RowsAsync(
                $"SELECT sensor_id, max(toUnixTimestamp64Nano(time)) FROM {tables.SamplesOf(Tier.Raw)} "
                    + $"WHERE time > {StoredTables.TimeOf(now)} GROUP BY sensor_id",
                row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)),
                cancel
            );
            sensors.ForEach(found => Raise(found.Sensor, found.Newest));
        }
    }

    private void RaiseMonth(int month, long time) =>
        ofMonths[month] = Math.Max(time, ofMonths.GetValueOrDefault(month, long.MinValue));
}
