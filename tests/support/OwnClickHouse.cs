using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Server.Settings;

namespace SciTS.TestSupport;

/// <summary>
/// A new database on the shared ClickHouse, which the store reaches by URL over a link that can fail.
/// </summary>
internal sealed class OwnClickHouse(IManagedServer server) : IDisposable
{
    public IManagedServer Server { get; } = server;

    public FaultyLink Link { get; } = new(server.Address.Endpoint.Port);

    public string Database { get; } = $"store_{Guid.NewGuid():N}";

    public static async Task<OwnClickHouse> OnAsync(RealServers servers) => new(await servers.ForAsync("clickhouse"));

    public ServeSettings Use(ServeSettings settings) =>
        settings with
        {
            Database = Database,
            ClickHouse = Link.To(Server.Address),
        };

    /// <summary>Not over the link. DB stands for the database.</summary>
    public async Task<List<string>> RunAsync(string sql)
    {
        using var session = new ClickHouseSession(Server.Address, new Dictionary<string, object>());
        return await session.RowsAsync(
            sql.Replace("DB", Database, StringComparison.Ordinal),
            row => $"{row.GetValue(0)}",
            default
        );
    }

    public void Dispose()
    {
        Link.Dispose();
        RunAsync("DROP DATABASE IF EXISTS DB SYNC").GetAwaiter().GetResult();
    }
}
