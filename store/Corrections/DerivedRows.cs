using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Store.Sql;
using SciTS.Store.Stored;

namespace SciTS.Store.Corrections;

/// <summary>Makes one shard's rollups and newest samples agree with its raw samples again.</summary>
internal sealed class DerivedRows(StoreEditor store, ShardEditor shard)
{
    public const string LatestTable = "latest_samples";
    public const string LatestColumns = "sensor_id, time, sample_time, ordinal, value, status, kind, remainder, text";

    private const int MaxRebuilds = 10;

    // A writer that was killed in mid-block does not come back at once.
    private static readonly TimeSpan MaxBlockWait = TimeSpan.FromSeconds(5);

    /// <summary>Also deletes the steps of these hours, which are summarised again in the background.</summary>
    public async Task RebuildRollupsAsync(Slice hours, CancellationToken cancel)
    {
        if (hours.IsEmpty)
        {
            return;
        }

        string samples = $"FROM {Tier.Raw.Table} WHERE {hours.Condition}";
        for (int rebuild = 0; rebuild < MaxRebuilds; rebuild++)
        {
            foreach (Tier tier in Tier.Rollups)
            {
                await shard.DeleteAsync(tier.StepsTable, hours.Condition, cancel);
                await shard.DeleteAsync(tier.Table, hours.Condition, cancel);
                string rollups = Aggregates.RollupOfSamples(tier, samples);
                await shard.InsertAsync(tier.Table, RowSource.RollupColumns, rollups, cancel);
            }

            // Another 'scits serve' is not held back, and a block of its may have been counted twice.
            Slice kept = hours.Since(Tier.All.Max(store.KeptFrom));
            await WaitForBlocksUnderWayAsync(cancel);
            if (kept.IsEmpty || await CountsAgreeAsync(kept, cancel))
            {
                return;
            }
        }

        throw new IOException("Another 'scits serve' keeps writing into the hours that are being corrected.");
    }

    /// <summary>Takes the place of newest samples that may have been deleted.</summary>
    public async Task ReplaceLatestAsync(Slice slice, CancellationToken cancel)
    {
        await shard.DeleteAsync(LatestTable, slice.LatestCondition, cancel);
        await AdvanceLatestAsync(slice, cancel);
    }

    /// <summary>Enters each sensor's newest sample, unless that is known to come after the slice.</summary>
    public async Task AdvanceLatestAsync(Slice slice, CancellationToken cancel)
    {
        List<ulong> later = await shard.IdsAsync(
            $"SELECT DISTINCT sensor_id FROM {LatestTable} "
                + $"WHERE {slice.OfSensors} AND sample_time >= {SqlText.Time(slice.Window.To)}",
            cancel
        );
        Slice open = slice with { Sensors = [.. slice.Sensors.Except(later)] };
        if (open.IsEmpty)
        {
            return;
        }

        // Where the raw samples have expired, the rollups still know the last Good number.
        var last = new StateSql(open.OfSensors, long.MaxValue);
        string select = $"""
            SELECT sensor_id, least(sample_time, now64(9, 'UTC')), fromUnixTimestamp64Nano(at, 'UTC') AS sample_time,
              ordinal, value, status, kind_number, remainder, text
            FROM (
              SELECT * FROM (
                SELECT *, 'latest' AS source FROM ({last.Newest()})
                UNION ALL
                SELECT *, 'raw' FROM ({last.Raw(quiet: "true")})
                UNION ALL
                SELECT *, 'rollup' FROM ({last.RolledUp()})
              )
              ORDER BY at DESC, ordinal DESC, source LIMIT 1 BY sensor_id
            )
            WHERE source != 'latest'
            """;
        await shard.InsertAsync(LatestTable, LatestColumns, select, cancel);
    }

    /// <summary>A held sensor's newest sample may be all that retention has left of it.</summary>
    public Task CopyLatestAsync(ulong oldSensor, ulong newSensor, CancellationToken cancel)
    {
        string newest =
            $"SELECT {LatestColumns} FROM {shard.OnAllShards(LatestTable)} "
            + $"WHERE sensor_id IN ({oldSensor}, {newSensor}) ORDER BY time DESC, sensor_id = {oldSensor}, ordinal DESC "
            + "LIMIT 1";
        string select =
            $"SELECT toUInt64({newSensor}), * EXCEPT sensor_id FROM ({newest}) WHERE sensor_id = {oldSensor}";
        return shard.InsertAsync(LatestTable, LatestColumns, select, cancel);
    }

    private async Task<bool> CountsAgreeAsync(Slice hours, CancellationToken cancel)
    {
        IEnumerable<string> counts = Tier.All.Select(tier =>
            $"SELECT {(tier == Tier.Raw ? "count()" : "sum(samples + uncounted)")} AS counted "
            + $"FROM {tier.Table} WHERE {hours.Condition}"
        );
        string different = $"SELECT uniqExact(counted) FROM ({string.Join(" UNION ALL ", counts)})";
        return await shard.NumberAsync(different, cancel) == 1;
    }

    // A block's raw samples are stored before its rollups, and its number is its time in microseconds.
    private async Task WaitForBlocksUnderWayAsync(CancellationToken cancel)
    {
        long now = Timestamps.Now;
        long oldest = (now - MaxBlockWait.Nanoseconds()) / 1000;
        IEnumerable<string> markers = Tier.All.Select(tier =>
            $"SELECT sensor_id, {(tier == Tier.Raw ? "true" : "false")} AS is_raw, "
            + $"toInt64(max({tier.BlockNumberColumn})) AS block FROM {tier.Table} "
            + $"WHERE sensor_id <= {KnownSensors.LastReservedId} AND toYYYYMM(time) = toYYYYMM(now('UTC')) "
            + $"AND {tier.BlockNumberColumn} > {oldest} GROUP BY sensor_id"
        );
        string unfinished =
            $"SELECT 1 FROM ({string.Join(" UNION ALL ", markers)}) GROUP BY sensor_id "
            + $"HAVING count() < {Tier.All.Count} OR min(block) < least(maxIf(block, is_raw), {now / 1000})";
        var backoff = new Backoff(TimeSpan.FromMilliseconds(20), TimeSpan.FromSeconds(1));
        var waited = Stopwatch.StartNew();
        while (waited.Elapsed < MaxBlockWait && await shard.HasRowsAsync(unfinished, cancel))
        {
            await backoff.WaitAsync(cancel);
        }
    }
}
