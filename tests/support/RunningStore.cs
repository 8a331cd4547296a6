using System.Collections.Concurrent;
using System.Net;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest;
using SciTS.Ingest.Client;
using SciTS.Ingest.Serving;
using SciTS.Local;

namespace SciTS.Tests.Support;

/// <summary>
/// The real store in this process, on a free port and its own embedded ClickHouse. It can be a class fixture.
/// </summary>
public sealed class RunningStore : IAsyncLifetime, IAsyncDisposable
{
    private StoreServer? server;

    public TempFolder Folder { get; } = new();

    public ConcurrentQueue<string> Log { get; } = [];

    public StoreServer Server => server!;

    /// <summary>The value for --url.</summary>
    public string Url => Server.Url.AbsoluteUri.TrimEnd('/');

    /// <summary>Has <see cref="Url"/> as its base.</summary>
    public HttpClient Http { get; private set; } = null!;

    /// <summary>On the store's database, with every right.</summary>
    public ClickHouseSession Sql { get; private set; } = null!;

    public MapPages? Pages { get; init; }

    /// <summary>Before a test's changes.</summary>
    public ServeSettings Settings =>
        new()
        {
            Name = "test",
            DataFolder = Folder["store"],
            Listen = new(IPAddress.Loopback, 0),
        };

    /// <param name="prepare">Fills its folder first.</param>
    public static async Task<RunningStore> StartAsync(
        Func<ServeSettings, ServeSettings>? change = null,
        MapPages? pages = null,
        Func<ServeSettings, Task>? prepare = null
    )
    {
        var store = new RunningStore { Pages = pages };
        try
        {
            await (prepare?.Invoke(change?.Invoke(store.Settings) ?? store.Settings) ?? Task.CompletedTask);
            await store.RestartAsync(change);
            return store;
        }
        catch
        {
            await store.DisposeAsync();
            throw;
        }
    }

    /// <summary>Starts it on the same folder, stopping it first if it runs.</summary>
    public async Task RestartAsync(Func<ServeSettings, ServeSettings>? change = null)
    {
        await StopAsync();
        ServeSettings settings = change?.Invoke(Settings) ?? Settings;
        server = await StoreServer.StartAsync(settings, new LocalServers(), Log.Enqueue, default, Pages);
        Http = HttpClients.For(new ServerAddress { Endpoint = Server.Url });
        Sql = new ClickHouseSession(Server.Pipeline.Shards[0].Store.Address, settings.ReadingDatabase);
    }

    public async Task StopAsync()
    {
        if (server is not null)
        {
            Http.Dispose();
            Sql.Dispose();
            await server.DisposeAsync();
            server = null;
        }
    }

    public StoreClient Connect(string? token = null) => new(new ServerAddress { Endpoint = Server.Url }, token);

    /// <summary>Returns when it is in ClickHouse, so that each call makes a block of its own.</summary>
    public async Task WriteAsync(Delivery delivery)
    {
        await Server.Sink.WriteAsync(delivery, default);
        await FlushAsync();
    }

    public async Task FlushAsync() =>
        Assert.True(
            await Server.Pipeline.FlushAsync(Server.Pipeline.Spool.End.Position, TimeSpan.FromMinutes(2), default),
            string.Join('\n', Log)
        );

    /// <summary>Flushes first.</summary>
    public async Task<List<string>> RowsAsync(string sql)
    {
        await FlushAsync();
        return await Sql.LinesAsync(sql);
    }

    public Task InitializeAsync() => RestartAsync();

    Task IAsyncLifetime.DisposeAsync() => DisposeAsync().AsTask();

    public async ValueTask DisposeAsync()
    {
        await StopAsync();
        Folder.Dispose();
    }
}
