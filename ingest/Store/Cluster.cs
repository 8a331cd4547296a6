using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Ingest.Store;

/// <summary>
/// One ClickHouse as a shard. It has a whole store's tables, with its own sensors' samples and everybody's catalog.
/// Beside those, a second database has the same names and views over Distributed tables, and all reading goes there.
/// </summary>
/// <param name="node">On the shard's own database.</param>
/// <param name="shard">Counted from 0.</param>
internal sealed class Cluster(ClickHouseSession node, ServeSettings settings, int shard)
{
    private static readonly string[] Catalog = ["sensor_names", "sensor_properties", "gap_reports"];

    /// <summary>Returns when it may be written and read.</summary>
    /// <param name="strays">Whether the spool has records from before the last shard was added.</param>
    public async Task EnterAsync(ServerAddress address, bool strays, CancellationToken cancel)
    {
        bool hasJoined = await CheckAsync(cancel);
        if (settings.Shards == 1)
        {
            return;
        }

        if (!hasJoined || strays)
        {
            bool inPlace = !hasJoined && await JoinAsync(cancel) && !strays;
            await node.ExecuteAsync(
                $"INSERT INTO scits_shards SELECT {shard + 1}, {settings.Shards}, {(inPlace ? 1 : 0)}",
                cancel
            );
        }

        await MakeReadingDatabaseAsync(address, cancel);
    }

    /// <summary>Changes nothing.</summary>
    /// <returns>Whether it has been this shard of so many before.</returns>
    /// <exception cref="InputException">The settings and the database's past do not agree.</exception>
    public async Task<bool> CheckAsync(CancellationToken cancel)
    {
        List<Membership> past = await MembershipsAsync("scits_shards", cancel);
        if (past.Find(one => one.Shard != shard + 1 || one.Shards > settings.Shards) is { } other)
        {
            throw new InputException(
                $"The database '{settings.Database}' is shard {other.Shard} of {other.Shards}, "
                    + $"and the settings make it shard {shard + 1} of {settings.Shards}.",
                "Give 'store.url' the list of all shards, in the order of the cluster's definition."
            );
        }

        return past.Exists(one => one.Shards == settings.Shards);
    }

    /// <summary>Needs no database, and no other shard.</summary>
    /// <exception cref="InputException">The server's <c>remote_servers</c> does not fit the settings.</exception>
    public async Task CheckDefinitionAsync(CancellationToken cancel)
    {
        if (settings.Shards > 1 && await DefinedShardsAsync(cancel) is var defined && defined != settings.Shards)
        {
            throw new InputException(
                $"'store.url' names {settings.Shards} shards, "
                    + $"but shard {shard + 1} knows {defined} of equal weight in the cluster '{settings.Cluster}'.",
                "Give every ClickHouse the same 'remote_servers', with those shards in that order, and no weights."
            );
        }

        // Behind a translated address, a server does not find itself.
        string own = $"SELECT max(shard_num) FROM system.clusters WHERE cluster = '{settings.Cluster}' AND is_local";
        if (settings.Shards > 1 && await node.NumberAsync(own, cancel) is > 0 and var number && number != shard + 1)
        {
            throw Misplaced(shard, $"shard {number}");
        }

        if (settings.Shards > 1)
        {
            await RefuseUnreplicatedAsync(cancel);
        }
    }

    /// <summary>
    /// Whether a sensor's id tells which shard has its samples, so that a query may leave the others out.
    /// </summary>
    public async Task<bool> IsInPlaceAsync(CancellationToken cancel) =>
        await DefinedShardsAsync(cancel) == settings.Shards
        && await MembershipsAsync("scits_shards", cancel) is [_, ..] past
        && past.TrueForAll(IsInPlace);

    /// <summary>Needs every shard.</summary>
    /// <param name="ids">Of each database in the settings.</param>
    /// <exception cref="InputException">This one's queries would go to other databases than the writes do.</exception>
    public async Task CheckOrderAsync(IReadOnlyList<List<Guid>> ids, CancellationToken cancel)
    {
        List<(uint Shard, Guid Id)> reached = await node.RowsAsync(
            $"SELECT shardNum(), id FROM {Everywhere(Schema.Applied)}",
            row => (row.GetFieldValue<uint>(0), row.GetGuid(1)),
            cancel
        );
        foreach ((int written, List<Guid> own) in ids.Index())
        {
            uint[] read = [.. reached.Where(one => own.Contains(one.Id)).Select(one => one.Shard).Distinct().Order()];
            if (read is not [var only] || only != written + 1)
            {
                throw Misplaced(written, read.Length == 0 ? "no shard" : $"shard {string.Join(" and ", read)}");
            }
        }
    }

    // The other replicas would stay empty, and a query that falls back on one would miss this shard's samples.
    private async Task RefuseUnreplicatedAsync(CancellationToken cancel)
    {
        long replicas = await node.NumberAsync(
            $"SELECT count() FROM system.clusters WHERE cluster = '{settings.Cluster}' AND shard_num = {shard + 1}",
            cancel
        );
        if (replicas > 1 && await Schema.EngineOfAsync(node, settings.Database, cancel) != "Replicated")
        {
            throw new InputException(
                $"Shard {shard + 1} has {replicas} replicas in the cluster '{settings.Cluster}', but it has no "
                    + $"database '{settings.Database}' with the Replicated engine, so nothing would be replicated.",
                "If it has samples, take the replicas out of 'remote_servers', start, run 'scits backup', and drop the "
                    + "databases. Make them on every replica with compose/clickhouse/databases.sql. "
                    + "Then run 'scits restore' with a new --data-dir."
            );
        }
    }

    /// <returns>Whether all samples so far lie where their sensors' ids say.</returns>
    private async Task<bool> JoinAsync(CancellationToken cancel)
    {
        List<List<Guid>> ids = [];
        foreach (ServerAddress peer in settings.OwnServers)
        {
            await StoreConnection.PingAsync(peer, cancel);
            ids.Add(await Schema.MigrateAsync(peer, settings.Database, cancel));
        }

        await CheckOrderAsync(ids, cancel);
        foreach (string table in Catalog)
        {
            await node.ExecuteAsync($"INSERT INTO {table} SELECT DISTINCT * FROM {Everywhere(table)}", cancel);
        }

        // In this order, because a shard notes that it has joined before it is written.
        string Written(Tier tier) => $"SELECT shardNum() FROM {Everywhere(tier.Table)} GROUP BY 1 HAVING count() > 0";
        List<uint> written = await node.RowsAsync(
            string.Join(" UNION ALL ", Tier.All.Select(Written)),
            row => row.GetFieldValue<uint>(0),
            cancel
        );
        List<Membership> all = await MembershipsAsync(Everywhere("scits_shards"), cancel);
        return all.TrueForAll(IsInPlace) && written.TrueForAll(number => all.Exists(one => one.Shard == number));
    }

    private async Task MakeReadingDatabaseAsync(ServerAddress address, CancellationToken cancel)
    {
        await Schema.EnsureDatabaseAsync(address, settings.ReadingDatabase, cancel);
        using var all = new ClickHouseSession(address, Schema.WithoutAbsentReplicas, settings.ReadingDatabase);
        string version = $"{Migration.Newest} {settings.Cluster}";
        if (
            await all.OneAsync("EXISTS scits_version", row => row.GetByte(0), cancel) == 1
            && await all.OneAsync("SELECT version FROM scits_version", row => row.GetString(0), cancel) == version
        )
        {
            return;
        }

        string Over(string name, string table, string engine) =>
            $"CREATE OR REPLACE TABLE {name} AS `{settings.Database}`.{table} ENGINE = {engine}";
        string Distributed(string name, string table) =>
            Over(name, table, $"Distributed('{settings.Cluster}', '{settings.Database}', '{table}', sensor_id)");
        string[] statements =
        [
            .. Tier.All.Select(tier => Distributed(tier.Table, tier.Table)),
            .. Catalog.Select(table => Over(table, table, $"Merge('{settings.Database}', '^{table}$')")),
            // Once a shard has been added, a sensor has a newest sample in two.
            Distributed("latest_of_shards", "latest_samples"),
            """
                CREATE OR REPLACE VIEW latest_samples AS SELECT sensor_id, newest.1 AS time, newest.2 AS value, newest.3 AS status
                FROM (SELECT sensor_id, argMax((time, value, status), time) AS newest FROM latest_of_shards FINAL GROUP BY sensor_id)
                """,
            .. Migration.Views,
            $"CREATE OR REPLACE VIEW scits_version AS SELECT '{version}' AS version",
        ];
        foreach (string statement in statements)
        {
            await all.ExecuteAsync(statement, cancel);
        }
    }

    private InputException Misplaced(int listed, string actually) =>
        new(
            $"Number {listed + 1} in 'store.url' is {actually} of the cluster '{settings.Cluster}'.",
            "List one server of each shard, in the order of 'remote_servers'."
        );

    private bool IsInPlace(Membership one) => one.InPlace && one.Shards == settings.Shards;

    private string Everywhere(string table) => $"cluster('{settings.Cluster}', '{settings.Database}', '{table}')";

    private Task<long> DefinedShardsAsync(CancellationToken cancel) =>
        node.NumberAsync(
            "SELECT uniqExact(shard_num) * (max(shard_weight) = 1 AND min(shard_weight) = 1) FROM "
                + $"system.clusters WHERE cluster = '{settings.Cluster}'",
            cancel
        );

    private Task<List<Membership>> MembershipsAsync(string from, CancellationToken cancel) =>
        node.RowsAsync(
            $"SELECT shard, shards, in_place FROM {from}",
            row => new Membership(row.GetFieldValue<uint>(0), row.GetFieldValue<uint>(1), row.GetBoolean(2)),
            cancel
        );

    private sealed record Membership(uint Shard, uint Shards, bool InPlace);
}
