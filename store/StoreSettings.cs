using SciTS.Core.Servers;

namespace SciTS.Store;

/// <summary>What the store needs to know of the settings.</summary>
/// <param name="OwnServers">One ClickHouse of each shard. It is empty for the embedded engine.</param>
/// <param name="Cluster">The name of the cluster in ClickHouse's <c>remote_servers</c>.</param>
public sealed record StoreSettings(IReadOnlyList<ServerAddress> OwnServers, string Cluster, string Database)
{
    /// <summary>Ends the name of the database that reads all shards, and of no other.</summary>
    public const string AllShardsSuffix = "_all";

    /// <summary>The settings allow no shorter one.</summary>
    public static readonly TimeSpan MinRetention = TimeSpan.FromDays(1);

    /// <summary>How long each tier is kept. A tier that is not named keeps everything.</summary>
    public required IReadOnlyDictionary<Tier, TimeSpan> Retention { get; init; }

    /// <summary>A shorter retention takes effect on stored samples only if it stands here too.</summary>
    public required IReadOnlyDictionary<Tier, TimeSpan> ConfirmedRetention { get; init; }

    public required TimeSpan QueryTime { get; init; }

    /// <summary>Is the same after a restart, and differs for every other <c>scits serve</c>.</summary>
    public required ulong WriterId { get; init; }

    public int Shards => Math.Max(OwnServers.Count, 1);

    /// <summary>The database in which queries find the samples of all shards.</summary>
    public string ReadingDatabase => Shards > 1 ? Database + AllShardsSuffix : Database;

    /// <summary>
    /// Gives the SQL that makes a read-only login, on a ClickHouse where SciTS has no right to do so.
    /// </summary>
    public static string SqlToCreateReader(string readingDatabase)
    {
        List<string> statements =
        [
            "CREATE USER scits_reader IDENTIFIED BY 'choose a password' SETTINGS readonly = 2, "
                + "max_execution_time = 300 MIN 1 MAX 3600;",
            $"GRANT SELECT ON {readingDatabase}.* TO scits_reader;",
        ];

        // Reading all shards takes the right on each shard's own database too.
        if (readingDatabase.EndsWith(AllShardsSuffix, StringComparison.Ordinal))
        {
            statements.Add($"GRANT SELECT ON {readingDatabase[..^AllShardsSuffix.Length]}.* TO scits_reader;");
        }

        return string.Join('\n', statements);
    }
}
