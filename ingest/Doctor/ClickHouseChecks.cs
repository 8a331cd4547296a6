using ClickHouse.Driver;
using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Ingest.Backup;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Doctor;

/// <summary>Looks at one shard.</summary>
internal sealed class ClickHouseChecks(ServeSettings settings, ServerAddress address, int shard, List<Diagnosis> found)
{
    private const string TestedVersion = "26.7";

    // ClickHouse slows inserts down at 1,000 in a partition.
    private const int ManyParts = 300;
    private const int UsualParts = 20;

    private static readonly TimeSpan Limit = TimeSpan.FromSeconds(30);

    public static async Task<List<Diagnosis>> OfAsync(
        ServeSettings settings,
        IReadOnlyList<ServerAddress> servers,
        CancellationToken cancel
    )
    {
        List<Diagnosis> found = [];
        ClickHouseChecks[] shards =
        [
            .. servers.Select((address, shard) => new ClickHouseChecks(settings, address, shard, found)),
        ];
        List<List<Guid>> ids = [];
        foreach (ClickHouseChecks one in shards)
        {
            await one.TryAsync(limit => one.LookAsync(ids, limit), cancel);
        }

        foreach (ClickHouseChecks one in shards.Length > 1 && ids.Count == shards.Length ? shards : [])
        {
            await one.TryAsync(limit => one.LookAtPeersAsync(ids, limit), cancel);
        }

        return found;
    }

    private async Task TryAsync(Func<CancellationToken, Task> look, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(Limit);
        try
        {
            await look(limit.Token);
        }
        catch (InputException error)
        {
            found.Add(Diagnosis.Of(error));
        }
        catch (Exception error) when (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested)
        {
            string remedy = error switch
            {
                ClickHouseServerException when StoreConnection.RefusesLogin(error) =>
                    $"Check the user and password, and that user's rights on '{settings.Database}'.",
                ClickHouseServerException => "Its own log has more.",
                _ => "Start it, or check 'store.url' and the network. Writes wait in the spool meanwhile.",
            };
            found.Add(
                Diagnosis.Problem($"{address} fails: {Printable.Shorten(StoreConnection.CauseOf(error), 300)}", remedy)
            );
        }
    }

    private async Task LookAsync(List<List<Guid>> ids, CancellationToken cancel)
    {
        await StoreConnection.PingAsync(address, cancel);
        using var server = new ClickHouseSession(address);
        string version = await ServerVersion.RequireAsync(address, cancel);
        found.Add(
            version.StartsWith($"{TestedVersion}.", StringComparison.Ordinal)
                ? Diagnosis.Ok($"{address} answers, with version {version}.")
                : Diagnosis.Warning(
                    $"{address} has version {version}, and SciTS has been run on {TestedVersion} only.",
                    "Use that version, or try a restore of your backup on this one first."
                )
        );

        await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);
        using var node = new ClickHouseSession(address, settings.Database);
        Guid? written = SpoolChecks.DatabaseOf(settings, shard);
        if (
            await Schema.EngineOfAsync(server, settings.Database, cancel) is null
            || await Schema.VersionAsync(node, settings.Database, cancel) is not { } schema
        )
        {
            found.Add(
                written is null
                    ? Diagnosis.Ok($"The first start makes the database '{settings.Database}' there.")
                    : Lost()
            );
        }
        else if (written is { } id && !(await Schema.IdsAsync(node, cancel)).Contains(id))
        {
            found.Add(Lost());
        }
        else if (schema < Migration.Newest)
        {
            found.Add(
                Diagnosis.Warning(
                    $"Its schema has version {schema}, and the next start migrates it to {Migration.Newest}.",
                    "Make a backup with the SciTS that wrote it first."
                )
            );
        }
        else
        {
            await new Cluster(node, settings, shard).CheckAsync(cancel);
            await LookAtTablesAsync(node, cancel);
            ids.Add(await Schema.IdsAsync(node, cancel));
        }
    }

    private Diagnosis Lost() =>
        Diagnosis.Problem(
            $"The spool has written to another database than '{settings.Database}' at {address}, "
                + "which lacks those samples.",
            "Check 'store.url' and 'store.database', or restore a backup. A start would go on in this one."
        );

    private async Task LookAtTablesAsync(ClickHouseSession node, CancellationToken cancel)
    {
        Dictionary<string, (long Bytes, long Parts)> tables = new(
            await node.RowsAsync(
                "SELECT name, toInt64(ifNull(total_bytes, 0)), toInt64(ifNull(active_parts, "
                    + "0)) FROM system.tables WHERE database = currentDatabase()",
                row => KeyValuePair.Create(row.GetString(0), (row.GetInt64(1), row.GetInt64(2))),
                cancel
            )
        );
        if (Schema.Tables.Concat(Migration.ViewNames).Except(tables.Keys).ToList() is [_, ..] missing)
        {
            found.Add(
                Diagnosis.Problem(
                    $"{address} lacks {Printable.Some(missing)}.",
                    "Attach or rename it back, or restore a backup."
                )
            );
            return;
        }

        found.Add(
            Diagnosis.Ok(
                $"Its schema has version {Migration.Newest}, "
                    + $"and its tables take {Schema.Tables.Sum(table => tables[table].Bytes) / 1e9:0.00} GB."
            )
        );
        foreach (string table in Schema.Tables.Where(table => tables[table].Parts > ManyParts))
        {
            long months = await node.NumberAsync(
                $"SELECT count() FROM (SELECT count() FROM {table} GROUP BY _partition_id)",
                cancel
            );
            if (tables[table].Parts > ManyParts + (UsualParts * months))
            {
                found.Add(
                    Diagnosis.Warning(
                        $"'{table}' has {tables[table].Parts} parts, so its merges are behind.",
                        "Give ClickHouse more free disk or processors, or add a shard."
                    )
                );
            }
        }

        if (tables.Keys.Any(name => name.StartsWith(FrozenTables.Prefix, StringComparison.Ordinal)))
        {
            found.Add(
                Diagnosis.Warning(
                    $"A backup's tables, {FrozenTables.Prefix}*, hold on to disk space.",
                    "Unless a backup is under way, drop them. The next backup does too."
                )
            );
        }

        await LookAtRetentionAsync(node, cancel);
        (long free, long total) = await node.OneAsync(
            "SELECT toInt64(filesystemAvailable()), toInt64(filesystemCapacity())",
            row => (row.GetInt64(0), row.GetInt64(1)),
            cancel
        );

        // A merge needs room for a second copy of its parts.
        found.Add(
            free < Math.Min(total / 10, Math.Max(tables[Tier.Raw.Table].Bytes, 10_000_000_000))
                ? Diagnosis.Warning(
                    $"Its disk has only {free / 1e9:0.0} GB free.",
                    "Free some space, set a 'retention', or add a shard."
                )
                : Diagnosis.Ok($"Its disk has {free / 1e9:0.0} GB free.")
        );
    }

    private async Task LookAtRetentionAsync(ClickHouseSession node, CancellationToken cancel)
    {
        var policy = new RetentionPolicy(settings, log: _ => { });
        foreach (Tier tier in Tier.All)
        {
            TimeSpan kept = await RetentionPolicy.ReadAsync(node, tier, cancel);
            if (await policy.LacksConfirmationAsync(node, tier, kept, cancel))
            {
                (string problem, string remedy) = await policy.ExplainAsync(node, tier, kept, cancel);
                found.Add(Diagnosis.Warning(problem, remedy));
            }
            else if (kept != policy.Wanted(tier))
            {
                found.Add(
                    Diagnosis.Warning(
                        $"The '{tier.Name}' tier is kept {RetentionPolicy.Describe(kept)}, and a start with these "
                            + $"settings keeps it {RetentionPolicy.Describe(policy.Wanted(tier))}.",
                        "Check 'retention'. Every 'scits serve' of one store needs the same."
                    )
                );
            }
        }
    }

    private async Task LookAtPeersAsync(List<List<Guid>> ids, CancellationToken cancel)
    {
        using var node = new ClickHouseSession(address, settings.Database);
        await new Cluster(node, settings, shard).CheckOrderAsync(ids, cancel);
        found.Add(Diagnosis.Ok($"Shard {shard + 1} reaches all {ids.Count}, in the order of the settings."));
    }
}
