using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Store.Schemas;

/// <summary>
/// One ClickHouse as a member of the cluster. A shard has all of a store's tables, with the samples of its own sensors
/// and the catalog of all.
/// </summary>
/// <param name="session">On the shard's own database.</param>
/// <param name="shard">Counted from 0.</param>
internal sealed class Cluster(ClickHouseSession session, StoreSettings settings, int shard)
{
    private const string MembershipTable = "scits_shards";

    // ClickHouse and our messages count shards from 1.
    private int ShardNumber => shard + 1;

    /// <summary>Returns when the shard may be written and read.</summary>
    /// <param name="hasOlderRecords">Whether the spool has records from before the last shard was added.</param>
    public async Task EnterAsync(ServerAddress address, bool hasOlderRecords, CancellationToken cancel)
    {
        bool hasJoined = await CheckMembershipAsync(cancel);
        if (settings.Shards == 1)
        {
            return;
        }

        if (!hasJoined)
        {
            bool isPlacedById = await JoinAsync(cancel);
            await RecordMembershipAsync(isPlacedById && !hasOlderRecords, cancel);
        }
        else if (hasOlderRecords)
        {
            await RecordMembershipAsync(isPlacedById: false, cancel);
        }

        await ReadingDatabase.EnsureAsync(address, settings, cancel);
    }

    /// <summary>Compares the settings with the database's past. It changes nothing.</summary>
    /// <returns>Whether the database has been this shard of this many before.</returns>
    /// <exception cref="InputException">The two do not agree.</exception>
    public async Task<bool> CheckMembershipAsync(CancellationToken cancel)
    {
        List<Membership> memberships = await MembershipsAsync(MembershipTable, cancel);
        foreach (Membership past in memberships)
        {
            if (past.Shard != ShardNumber || past.Shards > settings.Shards)
            {
                throw new InputException(
                    $"The database '{settings.Database}' is shard {past.Shard} of {past.Shards}, "
                        + $"and the settings make it shard {ShardNumber} of {settings.Shards}.",
                    "Give 'store.url' the list of all shards, in the order of the cluster's definition."
                );
            }
        }

        return memberships.Exists(past => past.Shards == settings.Shards);
    }

    /// <summary>
    /// Compares the settings with the server's <c>remote_servers</c>. It needs no database and no other shard.
    /// </summary>
    /// <exception cref="InputException">The two do not agree.</exception>
    public async Task CheckDefinitionAsync(CancellationToken cancel)
    {
        if (settings.Shards == 1)
        {
            return;
        }

        long definedShards = await CountDefinedShardsAsync(cancel);
        if (definedShards != settings.Shards)
        {
            throw new InputException(
                $"'store.url' names {settings.Shards} shards, but shard {ShardNumber} knows {definedShards} "
                    + $"of equal weight in the cluster '{settings.Cluster}'.",
                "Give every ClickHouse the same 'remote_servers', with those shards in that order, and no weights."
            );
        }

        // Behind a translated address, a server does not find itself, and this is 0.
        long ownNumber = await session.NumberAsync(
            $"SELECT max(shard_num) FROM system.clusters WHERE cluster = '{settings.Cluster}' AND is_local",
            cancel
        );
        if (ownNumber > 0 && ownNumber != ShardNumber)
        {
            throw WrongOrder(shard, $"shard {ownNumber}");
        }

        await RefuseUnreplicatedAsync(cancel);
    }

    /// <summary>
    /// Whether a sensor's id tells which shard has its samples, so that a query may leave the others out.
    /// </summary>
    public async Task<bool> AreSamplesPlacedByIdAsync(CancellationToken cancel)
    {
        if (await CountDefinedShardsAsync(cancel) != settings.Shards)
        {
            return false;
        }

        List<Membership> memberships = await MembershipsAsync(MembershipTable, cancel);
        return memberships.Count > 0 && memberships.TrueForAll(IsPlacedById);
    }

    /// <summary>
    /// Checks that this shard's queries reach the same databases as the writes do. It needs every shard.
    /// </summary>
    /// <param name="databaseIds">The ids of each database in the settings.</param>
    /// <exception cref="InputException">They reach others.</exception>
    public async Task CheckOrderAsync(IReadOnlyList<List<Guid>> databaseIds, CancellationToken cancel)
    {
        List<(uint Shard, Guid Id)> reached = await session.RowsAsync(
            $"SELECT shardNum(), id FROM {OnAllShards(Schema.MigrationsTable)}",
            row => (row.GetFieldValue<uint>(0), row.GetGuid(1)),
            cancel
        );
        foreach ((int writtenShard, List<Guid> ids) in databaseIds.Index())
        {
            uint[] readAs = [.. reached.Where(row => ids.Contains(row.Id)).Select(row => row.Shard).Distinct().Order()];
            if (readAs.Length == 0)
            {
                throw WrongOrder(writtenShard, "no shard");
            }

            if (readAs.Length > 1 || readAs[0] != writtenShard + 1)
            {
                throw WrongOrder(writtenShard, $"shard {string.Join(" and ", readAs)}");
            }
        }
    }

    // The other replicas would stay empty, and a query that falls back on one would miss this shard's samples.
    private async Task RefuseUnreplicatedAsync(CancellationToken cancel)
    {
        long replicas = await session.NumberAsync(
            $"SELECT count() FROM system.clusters WHERE cluster = '{settings.Cluster}' AND shard_num = {ShardNumber}",
            cancel
        );
        if (replicas > 1 && await Schema.EngineOfAsync(session, settings.Database, cancel) != "Replicated")
        {
            throw new InputException(
                $"Shard {ShardNumber} has {replicas} replicas in the cluster '{settings.Cluster}', but it has no "
                    + $"database '{settings.Database}' with the Replicated engine, so nothing would be replicated.",
                "If it has samples, take the replicas out of 'remote_servers', start, run 'scits backup', and drop the "
                    + "databases. Make them on every replica with compose/clickhouse/databases.sql. "
                    + "Then run 'scits restore' with a new --data-dir."
            );
        }
    }

    /// <summary>Migrates every shard, and copies the catalog of all into this one.</summary>
    /// <returns>Whether all samples so far lie on the shard that their sensor's id says.</returns>
    private async Task<bool> JoinAsync(CancellationToken cancel)
    {
        List<List<Guid>> databaseIds = [];
        foreach (ServerAddress peer in settings.OwnServers)
        {
            await ServerProbe.PingAsync(peer, cancel);
            databaseIds.Add(await Schema.MigrateAsync(peer, settings.Database, cancel));
        }

        await CheckOrderAsync(databaseIds, cancel);
        foreach (string table in ReadingDatabase.CatalogTables)
        {
            await session.ExecuteAsync($"INSERT INTO {table} SELECT DISTINCT * FROM {OnAllShards(table)}", cancel);
        }

        // The samples are looked at first, because a shard records its membership before it is written.
        IEnumerable<string> selects = Tier.All.Select(tier =>
            $"SELECT shardNum() FROM {OnAllShards(tier.Table)} GROUP BY 1 HAVING count() > 0"
        );
        List<uint> shardsWithSamples = await session.RowsAsync(
            string.Join(" UNION ALL ", selects),
            row => row.GetFieldValue<uint>(0),
            cancel
        );
        List<Membership> memberships = await MembershipsAsync(OnAllShards(MembershipTable), cancel);
        bool anyWasWrittenAlone = shardsWithSamples.Except(memberships.Select(member => member.Shard)).Any();
        return memberships.TrueForAll(IsPlacedById) && !anyWasWrittenAlone;
    }

    private Task<int> RecordMembershipAsync(bool isPlacedById, CancellationToken cancel) =>
        session.ExecuteAsync(
            $"INSERT INTO {MembershipTable} SELECT {ShardNumber}, {settings.Shards}, {isPlacedById}",
            cancel
        );

    private InputException WrongOrder(int listedShard, string actually) =>
        new(
            $"Number {listedShard + 1} in 'store.url' is {actually} of the cluster '{settings.Cluster}'.",
            "List one server of each shard, in the order of 'remote_servers'."
        );

    private bool IsPlacedById(Membership membership) => membership.IsPlacedById && membership.Shards == settings.Shards;

    private string OnAllShards(string table) => $"cluster('{settings.Cluster}', '{settings.Database}', '{table}')";

    /// <returns>0 if the shards have weights.</returns>
    private Task<long> CountDefinedShardsAsync(CancellationToken cancel) =>
        session.NumberAsync(
            "SELECT uniqExact(shard_num) * (max(shard_weight) = 1 AND min(shard_weight) = 1) FROM "
                + $"system.clusters WHERE cluster = '{settings.Cluster}'",
            cancel
        );

    private Task<List<Membership>> MembershipsAsync(string table, CancellationToken cancel) =>
        session.RowsAsync(
            $"SELECT shard, shards, in_place FROM {table}",
            row => new Membership(row.GetFieldValue<uint>(0), row.GetFieldValue<uint>(1), row.GetBoolean(2)),
            cancel
        );

    private sealed record Membership(uint Shard, uint Shards, bool IsPlacedById);
}
