namespace SciTS.Ingest.Serving;

/// <summary>How an SQL client or Grafana reaches the store's database, to read it.</summary>
/// <param name="Url">ClickHouse's HTTP interface, without the login.</param>
/// <param name="NativePort">Known for the embedded engine only, as are the user and password.</param>
public sealed record SqlLogin(
    string Url,
    string Host,
    int HttpPort,
    int? NativePort,
    string Database,
    string? User,
    string? Password
)
{
    /// <summary>What makes such a login on a ClickHouse of the user's own, where SciTS has no right to.</summary>
    public string HowToMake()
    {
        // Reading all shards takes the right on each one's own database too.
        IEnumerable<string> grants = new[]
        {
            Database,
            Database.EndsWith(ServeSettings.AllShards, StringComparison.Ordinal)
                ? Database[..^ServeSettings.AllShards.Length]
                : Database,
        }
            .Distinct()
            .Select(name => $"\nGRANT SELECT ON {name}.* TO scits_reader;");
        return "CREATE USER scits_reader IDENTIFIED BY 'choose a password' SETTINGS readonly = 2, "
            + $"max_execution_time = 300 MIN 1 MAX 3600;{string.Concat(grants)}";
    }
}
