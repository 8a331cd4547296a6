using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Store.Schemas;

namespace SciTS.Store.Checks;

/// <summary>What <c>scits doctor</c> finds out about the shards' servers and databases. It changes nothing.</summary>
public sealed class ClickHouseChecks
{
    private const string TestedVersion = "26.7";

    private static readonly TimeSpan ShardTimeout = TimeSpan.FromSeconds(30);

    private readonly StoreSettings settings;
    private readonly Func<int, Guid?> writtenDatabaseOf;
    private readonly List<Diagnosis> findings = [];

    // The ids of each shard's database that has passed its own checks.
    private readonly List<List<Guid>> databaseIds = [];

    private ClickHouseChecks(StoreSettings settings, Func<int, Guid?> writtenDatabaseOf)
    {
        this.settings = settings;
        this.writtenDatabaseOf = writtenDatabaseOf;
    }

    /// <param name="writtenDatabaseOf">
    /// Gives the id of the database that the spool has written a shard's samples to.
    /// </param>
    public static async Task<List<Diagnosis>> RunAsync(
        StoreSettings settings,
        IReadOnlyList<ServerAddress> servers,
        Func<int, Guid?> writtenDatabaseOf,
        CancellationToken cancel
    )
    {
        var checks = new ClickHouseChecks(settings, writtenDatabaseOf);
        await checks.CheckEachAsync(servers, checks.CheckShardAsync, cancel);
        if (servers.Count > 1 && checks.databaseIds.Count == servers.Count)
        {
            await checks.CheckEachAsync(servers, checks.CheckPeersAsync, cancel);
        }

        return checks.findings;
    }

    private async Task CheckEachAsync(
        IReadOnlyList<ServerAddress> servers,
        Func<ServerAddress, int, CancellationToken, Task> check,
        CancellationToken cancel
    )
    {
        foreach ((int shard, ServerAddress address) in servers.Index())
        {
            using CancellationTokenSource timeout = cancel.OrAfter(ShardTimeout);
            try
            {
                await check(address, shard, timeout.Token);
            }
            catch (InputException error)
            {
                findings.Add(Diagnosis.Of(error));
            }
            catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
            {
                string cause = Printable.Shorten(ClickHouseErrors.Describe(error), 300);
                findings.Add(Diagnosis.Problem($"{address} fails: {cause}", RemedyFor(error)));
            }
        }
    }

    private string RemedyFor(Exception failure)
    {
        if (ClickHouseErrors.IsLoginRefusal(failure))
        {
            return $"Check the user and password, and that user's rights on '{settings.Database}'.";
        }

        if (ClickHouseErrors.CodeOf(failure) is not null)
        {
            return "Its own log has more.";
        }

        return "Start it, or check 'store.url' and the network. Writes wait in the spool meanwhile.";
    }

    private async Task CheckShardAsync(ServerAddress address, int shard, CancellationToken cancel)
    {
        await ServerProbe.PingAsync(address, cancel);
        findings.Add(DiagnoseVersion(address, await ServerProbe.RequireVersionAsync(address, cancel)));
        using var server = new ClickHouseSession(address);
        await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);

        using var database = new ClickHouseSession(address, settings.Database);
        long? schema = null;
        if (await Schema.EngineOfAsync(server, settings.Database, cancel) is not null)
        {
            schema = await Schema.VersionAsync(database, settings.Database, cancel);
        }

        List<Guid> ids = schema is null ? [] : await Schema.IdsAsync(database, cancel);
        if (writtenDatabaseOf(shard) is { } written && !ids.Contains(written))
        {
            findings.Add(
                Diagnosis.Problem(
                    $"The spool has written to another database than '{settings.Database}' at {address}, "
                        + "which lacks those samples.",
                    "Check 'store.url' and 'store.database', or restore a backup. A start would go on in this one."
                )
            );
        }
        else if (schema is null)
        {
            findings.Add(Diagnosis.Ok($"The first start makes the database '{settings.Database}' there."));
        }
        else if (schema < Migration.Newest)
        {
            findings.Add(
                Diagnosis.Warning(
                    $"Its schema has version {schema}, and the next start migrates it to {Migration.Newest}.",
                    "Make a backup with the SciTS that wrote it first."
                )
            );
        }
        else
        {
            await new Cluster(database, settings, shard).CheckMembershipAsync(cancel);
            await new TableChecks(database, address, settings, findings).RunAsync(cancel);
            databaseIds.Add(ids);
        }
    }

    private static Diagnosis DiagnoseVersion(ServerAddress address, string version)
    {
        if (version.StartsWith($"{TestedVersion}.", StringComparison.Ordinal))
        {
            return Diagnosis.Ok($"{address} answers, with version {version}.");
        }

        return Diagnosis.Warning(
            $"{address} has version {version}, and SciTS has been run on {TestedVersion} only.",
            "Use that version, or try a restore of your backup on this one first."
        );
    }

    private async Task CheckPeersAsync(ServerAddress address, int shard, CancellationToken cancel)
    {
        using var database = new ClickHouseSession(address, settings.Database);
        await new Cluster(database, settings, shard).CheckOrderAsync(databaseIds, cancel);
        findings.Add(Diagnosis.Ok($"Shard {shard + 1} reaches all {databaseIds.Count}, in the order of the settings."));
    }
}
