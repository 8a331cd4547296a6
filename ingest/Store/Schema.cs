using System.Globalization;
using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Ingest.Store;

/// <summary>
/// Brings a database up to this version's schema. A migration is a numbered SQL file whose statements can each be run twice,
/// and its number is recorded after the last of them, so one that was cut off is simply run again.
/// </summary>
internal static partial class Schema
{
    private const string Applied = "scits_migrations";

    private static readonly Dictionary<string, object> NoSettings = [];

    public static IReadOnlyList<(int Version, string[] Statements)> Migrations { get; } =
    [
        .. typeof(Schema)
            .Assembly.GetManifestResourceNames()
            .Where(name => name.EndsWith(".sql", StringComparison.Ordinal))
            .Order(StringComparer.Ordinal)
            .Select(name => (int.Parse(name[..3], CultureInfo.InvariantCulture), StatementsOf(name))),
    ];

    /// <param name="retention">A tier that is not named keeps everything.</param>
    /// <returns>The database's id, which a copy of its data has too.</returns>
    /// <exception cref="InputException">The database is newer than this program, or somebody else's.</exception>
    public static async Task<Guid> MigrateAsync(
        ServerAddress address,
        string database,
        IReadOnlyDictionary<Tier, TimeSpan> retention,
        CancellationToken cancel
    )
    {
        using (var server = new ClickHouseSession(address, NoSettings))
        {
            // Asked first, because a user who was given a database may not be allowed to make one.
            if (await server.NumberAsync(new("SELECT count() FROM system.databases WHERE name = {name:String}", ("name", database)), cancel) == 0)
            {
                await server.ExecuteAsync($"CREATE DATABASE IF NOT EXISTS `{database}`", cancel);
            }
        }

        using var session = new ClickHouseSession(address, NoSettings, database);
        long version = await VersionAsync(session, database, cancel);
        if (version > Migrations[^1].Version)
        {
            throw new InputException(
                $"The database '{database}' has schema version {version}, and this SciTS knows versions up to {Migrations[^1].Version}.",
                "It was left as it is. Run the newer SciTS that wrote it."
            );
        }

        foreach ((int number, string[] statements) in Migrations.Where(migration => migration.Version > version))
        {
            // Column statistics only slow the inserts here, and older servers do not know the setting that turns them off.
            bool hasStatistics =
                await session.NumberAsync("SELECT count() FROM system.merge_tree_settings WHERE name = 'auto_statistics_types'", cancel) > 0;
            foreach (string statement in statements)
            {
                await session.ExecuteAsync(
                    hasStatistics ? statement : statement.Replace("auto_statistics_types = '', ", "", StringComparison.Ordinal),
                    cancel
                );
            }

            await session.ExecuteAsync($"INSERT INTO {Applied} (version) SELECT {number}", cancel);
        }

        foreach (Tier tier in Tier.All)
        {
            await RetainAsync(session, tier, (long)retention.GetValueOrDefault(tier).TotalSeconds, cancel);
        }

        return Guid.Parse(
            await session.OneAsync($"SELECT toString(argMin(id, (version, applied, id))) FROM {Applied}", row => row.GetString(0), cancel)
        );
    }

    private static async Task<long> VersionAsync(ClickHouseSession session, string database, CancellationToken cancel)
    {
        List<string> present = await session.RowsAsync("SHOW TABLES", row => row.GetString(0), cancel);
        if (!present.Contains(Applied))
        {
            // A migration would take such a table for its own, or replace it.
            IEnumerable<string> ours = Migrations.SelectMany(migration => migration.Statements).Select(sql => Created().Match(sql).Groups[1].Value);
            if (present.Intersect(ours).FirstOrDefault() is { } taken)
            {
                throw new InputException(
                    $"The database '{database}' has a table '{taken}' that SciTS did not make.",
                    "It was left as it is. Set 'store.database' to another name."
                );
            }

            await session.ExecuteAsync(
                $"CREATE TABLE IF NOT EXISTS {Applied} (version UInt32, applied DateTime('UTC') DEFAULT now(), id UUID DEFAULT generateUUIDv4()) "
                    + "ENGINE = MergeTree ORDER BY version SETTINGS fsync_after_insert = 1, fsync_part_directory = 1",
                cancel
            );
        }

        return await session.NumberAsync($"SELECT max(version) FROM {Applied}", cancel);
    }

    // Only a change is sent, because it makes ClickHouse go through the whole table.
    private static async Task RetainAsync(ClickHouseSession session, Tier tier, long seconds, CancellationToken cancel)
    {
        string definition = await session.OneAsync($"SHOW CREATE TABLE {tier.Table}", row => row.GetString(0), cancel);
        string current = OurTimeToLive().Match(definition).Groups[1].Value;
        if (seconds > 0 && current != $"{seconds}")
        {
            await session.ExecuteAsync($"ALTER TABLE {tier.Table} MODIFY TTL time + toIntervalSecond({seconds}) SETTINGS alter_sync = 0", cancel);
        }
        else if (seconds == 0 && current.Length > 0)
        {
            await session.ExecuteAsync($"ALTER TABLE {tier.Table} REMOVE TTL", cancel);
        }
    }

    private static string[] StatementsOf(string resource)
    {
        using var file = new StreamReader(typeof(Schema).Assembly.GetManifestResourceStream(resource)!);
        return file.ReadToEnd().Split(";\n", StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries);
    }

    [GeneratedRegex(@"CREATE (?:(?:TABLE|MATERIALIZED VIEW) IF NOT EXISTS|OR REPLACE VIEW) (\w+)")]
    private static partial Regex Created();

    [GeneratedRegex(@"^TTL time \+ toIntervalSecond\(([0-9]+)\)$", RegexOptions.Multiline)]
    private static partial Regex OurTimeToLive();
}
