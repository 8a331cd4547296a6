using SciTS.Core;

namespace SciTS.Store.Corrections;

/// <summary>Keeps deleted rows for as long as they can be brought back.</summary>
public static class DeletedTables
{
    private static readonly string[] Tables =
    [
        DeletedRows.SamplesTable,
        DeletedRows.RollupsTable,
        DeletedRows.StepsTable,
        DeletedRows.LatestTable,
    ];

    /// <summary>Drops what has been brought back, or kept long enough. No correction may be running.</summary>
    public static async Task DropExpiredAsync(
        StoreEditor store,
        IReadOnlyList<CorrectionEntry> journal,
        CancellationToken cancel
    )
    {
        HashSet<long> expired =
        [
            .. journal.Where(entry => entry.KeptUntil < Timestamps.Now).Select(entry => entry.Number),
            .. journal.Select(entry => entry.Undeletes).OfType<int>(),
        ];
        if (expired.Count == 0)
        {
            return;
        }

        IEnumerable<string> selects = Tables.Select(table => $"SELECT DISTINCT '{table}', correction FROM {table}");
        foreach (ShardEditor shard in store.Shards)
        {
            List<(string Table, uint Correction)> kept = await shard.RowsAsync(
                string.Join(" UNION ALL ", selects),
                row => (row.GetString(0), row.GetFieldValue<uint>(1)),
                cancel
            );
            foreach ((string table, uint correction) in kept.Where(rows => expired.Contains(rows.Correction)))
            {
                await shard.ChangeAsync(table, $"ALTER TABLE {table} DROP PARTITION {correction}", cancel);
            }
        }
    }

    internal static async Task KeepSamplesAsync(
        ShardEditor shard,
        int correction,
        Slice slice,
        string samples,
        CancellationToken cancel
    )
    {
        string missing = await MissingRows.SamplesAsync(
            shard,
            offered: samples,
            present: new DeletedRows(correction).Samples(slice),
            cancel
        );
        await shard.InsertAsync(
            DeletedRows.SamplesTable,
            $"correction, {RowSource.SampleColumns}",
            $"SELECT {correction}, * FROM ({missing})",
            cancel
        );
    }

    internal static async Task KeepBucketsAsync(
        ShardEditor shard,
        int correction,
        Slice hours,
        CancellationToken cancel
    )
    {
        StoredRows stored = StoredRows.OfOneShard;
        var kept = new DeletedRows(correction);
        foreach (Tier tier in Tier.Rollups)
        {
            string select = $"SELECT {correction}, '{tier.Name}', * FROM ";
            await shard.InsertAsync(
                DeletedRows.RollupsTable,
                $"correction, tier, {RowSource.RollupColumns}",
                $"{select} ({MissingRows.Buckets(stored.Rollups(tier, hours), kept.KeptRollups(tier, hours))})",
                cancel
            );
            await shard.InsertAsync(
                DeletedRows.StepsTable,
                $"correction, tier, {RowSource.StepsColumns}",
                $"{select} ({MissingRows.Buckets(stored.Steps(tier, hours), kept.Steps(tier, hours))})",
                cancel
            );
        }
    }

    /// <summary>Keeping one twice does no harm, because each sensor has only one newest sample afterwards.</summary>
    internal static Task KeepLatestAsync(ShardEditor shard, int correction, Slice hours, CancellationToken cancel) =>
        shard.InsertAsync(
            DeletedRows.LatestTable,
            $"correction, {DerivedRows.LatestColumns}",
            $"SELECT {correction}, {DerivedRows.LatestColumns} FROM {DerivedRows.LatestTable} FINAL "
                + $"WHERE {hours.LatestCondition}",
            cancel
        );

    /// <summary>Where a sensor has had a later sample since, that stays its newest.</summary>
    internal static Task RestoreLatestAsync(ShardEditor shard, int correction, Slice hours, CancellationToken cancel) =>
        shard.InsertAsync(
            DerivedRows.LatestTable,
            DerivedRows.LatestColumns,
            $"SELECT {DerivedRows.LatestColumns} FROM {DeletedRows.LatestTable} "
                + $"WHERE correction = {correction} AND {hours.LatestCondition}",
            cancel
        );
}
