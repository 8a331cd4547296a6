using System.IO.Hashing;
using System.Text;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Files;
using SciTS.Core.Recording;
using SciTS.Store.Schemas;
using SciTS.Store.Shards;

namespace SciTS.Store.Backup;

/// <summary>
/// Copies of one shard's tables as of one moment. They share the tables' files, so making them takes neither time nor
/// room.
/// </summary>
/// <param name="owner">Is the same after a restart, and differs for every other <c>scits serve</c>.</param>
/// <param name="silenceTimeout">How long ClickHouse may send nothing.</param>
public sealed class TableSnapshot(ShardConnection shard, StoreSettings settings, string owner, TimeSpan silenceTimeout)
{
    internal const string TablePrefix = "scits_backup_";

    private const int MaxAttempts = 20;

    private static readonly TimeSpan MaxBlockTime = TimeSpan.FromMinutes(10);

    private readonly ClickHouseSession session = shard.Writer;
    private readonly string prefix = $"{TablePrefix}{XxHash32.HashToUInt32(Encoding.UTF8.GetBytes(owner)):x8}_";

    /// <param name="unfinishedWriter">
    /// The writer id of our own block that is partly stored. The spool's copy finishes it.
    /// </param>
    /// <returns>False if another writer's block stayed half-way through the tiers.</returns>
    public async Task<bool> TakeAsync(uint? unfinishedWriter, CancellationToken cancel)
    {
        await DropAsync(cancel);
        foreach (string table in Schema.Tables)
        {
            await session.ExecuteAsync($"CREATE TABLE {prefix}{table} AS {table}", cancel);
            await session.ExecuteAsync(
                $"ALTER TABLE {prefix}{table} MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0",
                cancel
            );
        }

        bool tiersAgree = false;
        for (int attempt = 0; attempt < MaxAttempts && !tiersAgree; attempt++)
        {
            foreach (Tier tier in Tier.All)
            {
                await CopyAsync(tier.Table, cancel);
            }

            tiersAgree = await TiersAgreeAsync(unfinishedWriter, cancel);
        }

        // The catalog comes after the samples, so that each of those has its name.
        foreach (string table in Schema.Tables.Except(Tier.All.Select(tier => tier.Table)))
        {
            await CopyAsync(table, cancel);
        }

        return tiersAgree;
    }

    public async Task DropAsync(CancellationToken cancel)
    {
        foreach (
            string table in await session.RowsAsync($"SHOW TABLES LIKE '{prefix}%'", row => row.GetString(0), cancel)
        )
        {
            await session.ExecuteAsync(
                $"DROP TABLE IF EXISTS `{table}` SYNC SETTINGS max_table_size_to_drop = 0",
                cancel
            );
        }
    }

    internal async Task<List<(string Id, long Rows)>> PartitionsAsync(string table, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(silenceTimeout);
        return await session.RowsAsync(
            $"SELECT toString(_partition_id) AS id_, toInt64(count()) FROM {prefix}{table} GROUP BY id_ ORDER BY id_",
            row => (row.GetString(0), row.GetInt64(1)),
            timeout.Token
        );
    }

    /// <summary>It may take any time, as long as ClickHouse keeps sending.</summary>
    internal async Task ExportAsync(
        string table,
        string partition,
        Func<IAsyncEnumerable<ReadOnlyMemory<byte>>, Task> consume,
        CancellationToken cancel
    )
    {
        using CancellationTokenSource silence = cancel.OrAfter(silenceTimeout);
        await session.ExportAsync(
            $"SELECT * FROM {prefix}{table} WHERE _partition_id = '{partition}' SETTINGS max_threads = 1, "
                + "max_execution_time = 0",
            rows => consume(ReadUnlessSilentAsync(rows, silence)),
            silence.Token
        );
    }

    private async IAsyncEnumerable<ReadOnlyMemory<byte>> ReadUnlessSilentAsync(
        Stream rows,
        CancellationTokenSource silence
    )
    {
        await foreach (ReadOnlyMemory<byte> chunk in rows.ReadChunksAsync(long.MaxValue, silence.Token))
        {
            // The time that a slow client takes is not ClickHouse's silence.
            silence.CancelAfter(Timeout.InfiniteTimeSpan);
            yield return chunk;
            silence.CancelAfter(silenceTimeout);
        }
    }

    private async Task CopyAsync(string table, CancellationToken cancel)
    {
        await session.ExecuteAsync($"TRUNCATE TABLE {prefix}{table} SETTINGS max_table_size_to_drop = 0", cancel);
        await session.ExecuteAsync($"ALTER TABLE {prefix}{table} ATTACH PARTITION ALL FROM {table}", cancel);
    }

    // Other processes go on writing. Each tier must end with the same block of each, in every month that all tiers
    // keep.
    private async Task<bool> TiersAgreeAsync(uint? unfinishedWriter, CancellationToken cancel)
    {
        string isMarker = $"sensor_id <= {KnownSensors.LastReservedId} AND sensor_id != {unfinishedWriter ?? 0}";
        if (settings.Retention.Count > 0)
        {
            isMarker += $" AND time > now() - {(long)settings.Retention.Values.Min().TotalSeconds} + 3600";
        }

        // A block's number is its time in microseconds.
        long recentBlock = (Timestamps.Now - MaxBlockTime.Nanoseconds()) / 1000;
        IEnumerable<string> lastBlocks = Tier.All.Select(tier =>
            "SELECT sensor_id, toYYYYMM(time) AS month, "
            + $"max({tier.BlockNumberColumn}) AS block FROM {prefix}{tier.Table} "
            + $"WHERE {isMarker} GROUP BY sensor_id, month HAVING block > {recentBlock}"
        );
        string incomplete =
            $"SELECT 1 FROM ({string.Join(" UNION ALL ", lastBlocks)}) GROUP BY sensor_id, month, "
            + $"block HAVING count() < {Tier.All.Count}";
        return await session.NumberAsync($"SELECT count() FROM ({incomplete})", cancel) == 0;
    }
}
