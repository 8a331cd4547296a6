using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Ingest.Store;

/// <summary>
/// Brings a database up to this version's schema. A migration's number is recorded after its last statement, so one
/// that was cut off is simply run again, and several processes may do so at once.
/// </summary>
internal static class Schema
{
    public const string Applied = "scits_migrations";

    public const string MakeApplied =
        $"CREATE TABLE IF NOT EXISTS {Applied} (version UInt32, applied DateTime('UTC') DEFAULT now(), "
        + "id UUID DEFAULT generateUUIDv4()) "
        + "ENGINE = MergeTree ORDER BY version SETTINGS fsync_after_insert = 1, fsync_part_directory = 1";

    /// <summary>
    /// Without these, each change to a replicated database waits for a replica that is down, and fails.
    /// </summary>
    public static readonly IReadOnlyDictionary<string, object> WithoutAbsentReplicas = new Dictionary<string, object>
    {
        ["distributed_ddl_output_mode"] = "none_only_active",
        ["distributed_ddl_task_timeout"] = 60,
        ["alter_sync"] = 1,
    };

    public static IEnumerable<string> Tables => Migration.TableNames.Prepend(Applied);

    /// <param name="upTo">An earlier version than the newest.</param>
    /// <returns>
    /// The ids that the database goes by, and a copy of its data too. More are added, and none is taken away.
    /// </returns>
    /// <exception cref="InputException">The database is newer than this program, or somebody else's.</exception>
    public static async Task<List<Guid>> MigrateAsync(
        ServerAddress address,
        string database,
        CancellationToken cancel,
        int upTo = int.MaxValue
    )
    {
        bool isReplicated = await EnsureDatabaseAsync(address, database, cancel) == "Replicated";
        using var session = new ClickHouseSession(address, WithoutAbsentReplicas, database);
        Task RunAsync(string statement) =>
            session.ExecuteAsync(isReplicated ? Migration.Replicated(statement) : statement, cancel);

        long? version = await VersionAsync(session, database, cancel);
        if (version is null)
        {
            await RunAsync(MakeApplied);
        }

        foreach (
            Migration migration in Migration.All.Where(migration =>
                migration.Version > (version ?? 0) && migration.Version <= upTo
            )
        )
        {
            // Column statistics only slow the inserts here, and older servers do not know the setting that turns them
            // off.
            bool hasStatistics =
                await session.NumberAsync(
                    "SELECT count() FROM system.merge_tree_settings WHERE name = 'auto_statistics_types'",
                    cancel
                ) > 0;
            foreach (string statement in migration.Statements)
            {
                await RunAsync(
                    hasStatistics
                        ? statement
                        : statement.Replace("auto_statistics_types = '', ", "", StringComparison.Ordinal)
                );
            }

            await session.ExecuteAsync($"INSERT INTO {Applied} (version) SELECT {migration.Version}", cancel);
        }

        return await IdsAsync(session, cancel);
    }

    public static Task<List<Guid>> IdsAsync(ClickHouseSession session, CancellationToken cancel) =>
        session.RowsAsync($"SELECT id FROM {Applied} ORDER BY version, applied, id", row => row.GetGuid(0), cancel);

    /// <returns>Null if there is no such database.</returns>
    public static async Task<string?> EngineOfAsync(
        ClickHouseSession server,
        string database,
        CancellationToken cancel
    ) =>
        (
            await server.RowsAsync(
                new("SELECT engine FROM system.databases WHERE name = {name:String}", ("name", database)),
                row => row.GetString(0),
                cancel
            )
        ).FirstOrDefault();

    /// <returns>The engine of one that was there.</returns>
    public static async Task<string?> EnsureDatabaseAsync(
        ServerAddress address,
        string database,
        CancellationToken cancel
    )
    {
        // Asked first, because a user who was given a database may not be allowed to make one.
        using var server = new ClickHouseSession(address);
        string? engine = await EngineOfAsync(server, database, cancel);
        if (engine is null)
        {
            await server.ExecuteAsync($"CREATE DATABASE IF NOT EXISTS `{database}`", cancel);
        }

        return engine;
    }

    /// <returns>Null if SciTS has not been there yet.</returns>
    /// <exception cref="InputException">The database is newer than this program, or somebody else's.</exception>
    public static async Task<long?> VersionAsync(ClickHouseSession session, string database, CancellationToken cancel)
    {
        List<string> present = await session.RowsAsync("SHOW TABLES", row => row.GetString(0), cancel);
        if (!present.Contains(Applied))
        {
            // A migration would take such a table for its own, or replace it.
            if (present.Intersect(Migration.TableNames.Concat(Migration.ViewNames)).FirstOrDefault() is { } taken)
            {
                throw new InputException(
                    $"The database '{database}' has a table '{taken}' that SciTS did not make.",
                    "It was left as it is. Set 'store.database' to another name."
                );
            }

            return null;
        }

        long version = await session.NumberAsync($"SELECT max(version) FROM {Applied}", cancel);
        if (version <= Migration.Newest)
        {
            return version;
        }

        throw new InputException(
            $"The database '{database}' has schema version {version}, "
                + $"and this SciTS knows versions up to {Migration.Newest}.",
            "It was left as it is. Run the newer SciTS that wrote it."
        );
    }
}
