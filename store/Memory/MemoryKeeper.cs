using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Folding;
using SciTS.Store.Shards;
using SciTS.Store.Sql;

namespace SciTS.Store.Memory;

/// <summary>Watches for other writers, and anchors the head and loads the catalog whenever there is none.</summary>
public sealed class MemoryKeeper(StoreMemory memory)
{
    private static readonly TimeSpan Period = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan CheckPeriod = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan LoadTimeout = TimeSpan.FromMinutes(2);

    /// <summary>Does each job once, so that the first queries are quick already.</summary>
    public async Task PrepareAsync(CancellationToken cancel)
    {
        await Task.WhenAll(memory.Shards.Select(shard => TryAsync(token => LookAsync(shard, token), cancel)));
        await TryAsync(LoadAsync, cancel);
    }

    // Each job has a loop of its own, because a look that comes late makes every query ask ClickHouse.
    public Task RunAsync(CancellationToken cancel)
    {
        List<Task> jobs = [RepeatAsync(LoadAsync, Period, cancel)];
        foreach (ShardConnection shard in memory.Shards)
        {
            jobs.Add(RepeatAsync(token => LookAsync(shard, token), Period, cancel));
            jobs.Add(RepeatAsync(token => CheckAsync(shard, token), CheckPeriod, cancel));
        }

        return Task.WhenAny(jobs).Unwrap();
    }

    private static async Task RepeatAsync(Func<CancellationToken, Task> job, TimeSpan period, CancellationToken cancel)
    {
        using var timer = new PeriodicTimer(period);
        while (await timer.WaitForNextTickAsync(cancel))
        {
            await TryAsync(job, cancel);
        }
    }

    private static async Task TryAsync(Func<CancellationToken, Task> job, CancellationToken cancel)
    {
        try
        {
            using CancellationTokenSource timeout = cancel.OrAfter(LoadTimeout);
            await job(timeout.Token);
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) || error is ObjectDisposedException)
        {
            // The drain reports an outage, and replaces the sessions after one. Answers are right meanwhile.
        }
    }

    private static Task LookAsync(ShardConnection shard, CancellationToken cancel) =>
        shard.HasConnected ? shard.Writers.LookAsync(shard.Writer, cancel) : Task.CompletedTask;

    private static async Task CheckAsync(ShardConnection shard, CancellationToken cancel)
    {
        if (shard.Failure is null)
        {
            await shard.Writers.RenewAsync(shard.Writer, cancel);
            await shard.CheckRowCountAsync(cancel);
        }
    }

    private async Task<Dictionary<ulong, StoredEnd>> ReadEndsAsync(ClickHouseSession session, CancellationToken cancel)
    {
        // A sample from the future gives way as the latest to the next one, so that table alone does not say where a
        // sensor ends. Up to the present it is not relied on, and beyond that the samples themselves are asked.
        long now = Timestamps.Now;
        Dictionary<ulong, StoredEnd> ends = [];
        await session.ReadAsync(
            $"SELECT {ReadingColumns.Of("sample_time")}, sensor_id FROM latest_samples FINAL",
            row =>
            {
                Reading latest = ReadingColumns.Decode(row);
                ulong sensor = row.GetFieldValue<ulong>(ReadingColumns.Count);
                ends[sensor] = new StoredEnd(Math.Max(now, latest.Time), KnowsLatest: true, latest);
            },
            cancel
        );

        // Samples that were inserted by hand may have no row there.
        foreach (
            ulong[] others in memory
                .Catalog.Names.Select(SensorNames.IdOf)
                .Where(id => !ends.ContainsKey(id))
                .ToList()
                .Chunk(QueryLimits.Sensors)
        )
        {
            string written =
                $"SELECT DISTINCT sensor_id FROM {Tier.Raw.Table} WHERE sensor_id IN {SqlText.IdsOf(others)}";
            foreach (ulong sensor in await session.PackedRowsAsync<ulong>(written, cancel))
            {
                ends[sensor] = new StoredEnd(now, KnowsLatest: false, Latest: null);
            }
        }

        List<(ulong Sensor, long Newest)> inFuture = await session.RowsAsync(
            $"SELECT sensor_id, max(toUnixTimestamp64Nano(time)) FROM {Tier.Raw.Table} "
                + $"WHERE time > {SqlText.Time(now)} GROUP BY sensor_id",
            row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)),
            cancel
        );
        foreach ((ulong sensor, long newest) in inFuture)
        {
            if (newest > ends.GetValueOrDefault(sensor, StoredEnd.None).Floor)
            {
                ends[sensor] = new StoredEnd(newest, KnowsLatest: false, Latest: null);
            }
        }

        return ends;
    }

    private async Task LoadAsync(CancellationToken cancel)
    {
        await memory.Loader.SettleAsync(cancel);

        // The point comes first, so that any change from here on makes it void.
        AnchorPoint point = memory.Head.BeginAnchoring();
        if (memory.Reach == Reach.Away || memory.IsChanging)
        {
            return;
        }

        ClickHouseSession session = memory.Shards[0].Reader;
        bool isDue = memory.Reach == Reach.Alone ? !memory.IsCatalogWhole : !memory.Loader.HasLoaded;
        if (isDue || memory.Catalog.GapCount > 2 * CatalogLoader.MaxGaps)
        {
            await memory.RefreshCatalogAsync(session, cancel);
        }

        if (!memory.Head.IsAnchored && memory.Reach == Reach.Alone && point.Offset >= memory.UnseenUntil)
        {
            memory.Head.Anchor(point, await ReadEndsAsync(session, cancel));
        }
    }
}
