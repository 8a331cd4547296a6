using System.IO.Hashing;
using System.Text;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Backup;

/// <summary>
/// Copies of one shard's tables that stand still. They share the tables' files, so making them takes neither time nor
/// room.
/// </summary>
internal sealed class FrozenTables(ClickHouseSession node, ServeSettings settings)
{
    public const string Prefix = "scits_backup_";

    private const int MostAttempts = 20;

    private static readonly TimeSpan LongestBlock = TimeSpan.FromMinutes(10);

    // The same after a restart, and another for every other 'scits serve'.
    private readonly string own =
        $"{Prefix}{XxHash32.HashToUInt32(Encoding.UTF8.GetBytes($"{settings.Name} {settings.DataFolder}")):x8}_";

    /// <param name="sending">Our own block that is only partly there. The spool's copy finishes it.</param>
    /// <returns>False if another writer's block stayed half-way through the tiers.</returns>
    public async Task<bool> FreezeAsync(Block? sending, CancellationToken cancel)
    {
        await DropAsync(cancel);
        foreach (string table in Schema.Tables)
        {
            await node.ExecuteAsync($"CREATE TABLE {own}{table} AS {table}", cancel);
            await node.ExecuteAsync(
                $"ALTER TABLE {own}{table} MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 0",
                cancel
            );
        }

        bool agree = false;
        for (int attempt = 0; attempt < MostAttempts && !agree; attempt++)
        {
            foreach (Tier tier in Tier.All)
            {
                await FillAsync(tier.Table, cancel);
            }

            agree = await TiersAgreeAsync(sending, cancel);
        }

        // After the samples, so that each of those has its name.
        foreach (string table in Schema.Tables.Except(Tier.All.Select(tier => tier.Table)))
        {
            await FillAsync(table, cancel);
        }

        return agree;
    }

    public async Task<List<(string Id, long Rows)>> PartitionsAsync(string table, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(settings.BackupSilence);
        return await node.RowsAsync(
            $"SELECT toString(_partition_id) AS id_, toInt64(count()) FROM {own}{table} GROUP BY id_ ORDER BY id_",
            row => (row.GetString(0), row.GetInt64(1)),
            limit.Token
        );
    }

    /// <summary>It may take any time, as long as ClickHouse keeps sending.</summary>
    public async Task ExportAsync(
        string table,
        string partition,
        Func<IAsyncEnumerable<ReadOnlyMemory<byte>>, Task> take,
        CancellationToken cancel
    )
    {
        using CancellationTokenSource silence = cancel.OrAfter(settings.BackupSilence);
        async IAsyncEnumerable<ReadOnlyMemory<byte>> WatchAsync(Stream packed)
        {
            await foreach (ReadOnlyMemory<byte> piece in packed.PiecesAsync(long.MaxValue, silence.Token))
            {
                // The time that a slow client takes is not ClickHouse's.
                silence.CancelAfter(Timeout.InfiniteTimeSpan);
                yield return piece;
                silence.CancelAfter(settings.BackupSilence);
            }
        }

        await node.ExportAsync(
            $"SELECT * FROM {own}{table} WHERE _partition_id = '{partition}' SETTINGS max_threads = 1, "
                + "max_execution_time = 0",
            packed => take(WatchAsync(packed)),
            silence.Token
        );
    }

    public async Task DropAsync(CancellationToken cancel)
    {
        foreach (string table in await node.RowsAsync($"SHOW TABLES LIKE '{own}%'", row => row.GetString(0), cancel))
        {
            await node.ExecuteAsync($"DROP TABLE IF EXISTS `{table}` SYNC SETTINGS max_table_size_to_drop = 0", cancel);
        }
    }

    private async Task FillAsync(string table, CancellationToken cancel)
    {
        await node.ExecuteAsync($"TRUNCATE TABLE {own}{table} SETTINGS max_table_size_to_drop = 0", cancel);
        await node.ExecuteAsync($"ALTER TABLE {own}{table} ATTACH PARTITION ALL FROM {table}", cancel);
    }

    // Other processes go on writing. Each tier must end with the same block of each, in every month that all tiers
    // keep.
    private async Task<bool> TiersAgreeAsync(Block? sending, CancellationToken cancel)
    {
        long recent = (Timestamps.Now - LongestBlock.Nanoseconds()) / 1000;
        string kept =
            settings.Retention.Count == 0
                ? ""
                : $" AND time > now() - {(long)settings.Retention.Values.Min().TotalSeconds} + 3600";
        IEnumerable<string> marks = Tier.All.Select(tier =>
            "SELECT sensor_id, toYYYYMM(time) AS month, "
            + $"max({(tier == Tier.Raw ? "value" : "highest")}) AS block FROM {own}{tier.Table} "
            + $"WHERE sensor_id <= {KnownSensors.LastReservedId} AND sensor_id != {sending?.Writer ?? 0}{kept} "
            + $"GROUP BY sensor_id, month HAVING block > {recent}"
        );
        string uneven =
            $"SELECT 1 FROM ({string.Join(" UNION ALL ", marks)}) GROUP BY sensor_id, month, "
            + $"block HAVING count() < {Tier.All.Count}";
        return await node.NumberAsync($"SELECT count() FROM ({uneven})", cancel) == 0;
    }
}
