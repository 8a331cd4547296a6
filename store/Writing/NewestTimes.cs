using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// Knows a time after which the store has no sample of a sensor, so that later samples need no check. For what this
/// writer has stored, it is the sensor's own newest time. For all else in a month that has samples, it is the time at
/// which the writer first looked at that month.
/// </summary>
internal sealed class NewestTimes
{
    private readonly Dictionary<ulong, long> ofSensors = [];
    private readonly Dictionary<int, long> ofMonths = [];
    private readonly HashSet<int> seenMonths = [];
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
            seenMonths.Clear();
            await LoadFutureAsync(tables, now, cancel);
            futureBlocks = inFuture;
            loadedRound = currentRound;
        }
    }

    /// <summary>Is to be called before a month's samples are judged.</summary>
    public async Task LookAtAsync(Month month, StoredTables tables, CancellationToken cancel)
    {
        if (seenMonths.Contains(month.Number))
        {
            return;
        }

        // The month's true newest time would take a scan of all its rows, once any of them has been deleted.
        IEnumerable<string> firstRows = Tier.All.Select(tier =>
            $"(SELECT 1 FROM {tier.Table} WHERE _partition_id = '{month.Number}' LIMIT 1)"
        );
        string count = $"SELECT count() FROM ({string.Join(" UNION ALL ", firstRows)})";
        if (tables.IsSpread || await tables.Session.NumberAsync(count, cancel) > 0)
        {
            RaiseMonth(month.Number, Timestamps.Now);
        }

        seenMonths.Add(month.Number);
    }

    // One wrong clock must not have every sensor checked until its time has come.
    private async Task LoadFutureAsync(StoredTables tables, long now, CancellationToken cancel)
    {
        List<(ulong Sensor, long Newest)> sensors = await tables.Session.RowsAsync(
            $"SELECT sensor_id, max(toUnixTimestamp64Nano(time)) FROM {tables.SamplesOf(Tier.Raw)} "
                + $"WHERE time > {StoredTables.TimeOf(now)} GROUP BY sensor_id",
            row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)),
            cancel
        );
        sensors.ForEach(found => Raise(found.Sensor, found.Newest));
    }

    private void RaiseMonth(int month, long time) =>
        ofMonths[month] = Math.Max(time, ofMonths.GetValueOrDefault(month, long.MinValue));
}
