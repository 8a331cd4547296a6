using System.Diagnostics.Metrics;
using System.Net;
using Microsoft.Extensions.DependencyInjection;
using SciTS.Client;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Server.Hosting;
using SciTS.Server.Settings;
using SciTS.Services;

namespace SciTS.TestSupport;

/// <summary>
/// The real store in this process, on a free port and its own embedded ClickHouse. It can be a class fixture.
/// </summary>
public sealed class RunningStore : IAsyncLifetime, IAsyncDisposable
{
    private ScitsServer? server;

    public TempFolder Folder { get; } = new();

    public CapturedLog Log { get; } = new();

    public IMeterFactory Meters => Server.Services.GetRequiredService<IMeterFactory>();

    public ScitsServer Server => server!;

    /// <summary>The value for --url.</summary>
    public string Url => Server.Url.AbsoluteUri.TrimEnd('/');

    /// <summary>Has <see cref="Url"/> as its base.</summary>
    public HttpClient Http { get; private set; } = null!;

    /// <summary>On the store's database, with every right.</summary>
    public ClickHouseSession Sql { get; private set; } = null!;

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
        Func<ServeSettings, Task>? prepare = null
    )
    {
        var store = new RunningStore();
        try
        {
            if (prepare is not null)
            {
                await prepare(change?.Invoke(store.Settings) ?? store.Settings);
            }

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
        server = await ScitsServer.StartAsync(
            settings,
            new LocalServers(),
            Log.Factory,
            addServices: _ => { },
            default
        );
        Http = HttpClients.For(new ServerAddress { Endpoint = Server.Url });
        Sql = new ClickHouseSession(Server.Pipeline.Shards[0].Connection.Address, settings.Store.ReadingDatabase);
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

    /// <summary>
    /// Returns when it is in ClickHouse, so that each call makes a block of its own, and no longer in the head, so that
    /// the tables answer for it.
    /// </summary>
    public async Task WriteAsync(Delivery delivery)
    {
        await Server.Sink.WriteAsync(delivery, default);
        await FlushAsync();
        Server.Pipeline.Memory.Head.Forget();
    }

    /// <summary>Returns when what is written from now on can be answered without ClickHouse.</summary>
    public Task AnchoredAsync() => Wait.UntilAsync(() => Server.Pipeline.Memory.AnswersAlone, "the head is anchored");

    public async Task FlushAsync() =>
        Assert.True(
            await Server.Pipeline.FlushAsync(Server.Pipeline.Spool.End, TimeSpan.FromMinutes(2), default),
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
