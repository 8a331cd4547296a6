using System.Collections.Concurrent;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Backup;
using SciTS.Ingest.Http;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Serving;

/// <summary>A running store: it starts its parts in order, and stops them in the reverse.</summary>
public sealed class StoreServer : IAsyncDisposable
{
    /// <summary>The embedded engine's service, and its folder below the data folder.</summary>
    public const string EngineName = "clickhouse";

    private static readonly TimeSpan EngineSecondChance = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan LastBlocks = TimeSpan.FromSeconds(4);

    private readonly ServeSettings settings;
    private readonly Action<string> log;
    private readonly Stack<Func<ValueTask>> stops = [];
    private readonly ConcurrentDictionary<string, ISource> sources = [];
    private readonly TaskCompletionSource failed = new(TaskCreationOptions.RunContinuationsAsynchronously);

    private StoreServer(ServeSettings settings, Action<string> log)
    {
        this.settings = settings;
        this.log = log;
    }

    public Uri Url => Web.Url;

    public ISampleSink Sink => Pipeline.Spool;

    /// <summary>Ends only with the error that the store cannot go on after.</summary>
    public Task Failure => failed.Task;

    internal Pipeline Pipeline { get; private set; } = null!;

    internal WebServer Web { get; private set; } = null!;

    internal IManagedServer? Engine { get; private set; }

    /// <summary>Returns when it takes writes, and ClickHouse has been tried.</summary>
    /// <param name="servers">Supplies the embedded engine.</param>
    /// <param name="pages">Adds the routes of a part that the store does not know.</param>
    public static async Task<StoreServer> StartAsync(
        ServeSettings settings,
        IServerProvider servers,
        Action<string> log,
        CancellationToken cancel,
        MapPages? pages = null
    )
    {
        var server = new StoreServer(settings, log);
        try
        {
            await server.StartPartsAsync(servers, pages, cancel);
            return server;
        }
        catch
        {
            await server.DisposeAsync();
            throw;
        }
    }

    /// <summary>
    /// Runs a source beside the store. It is stopped first, so that its last samples still reach ClickHouse.
    /// </summary>
    public void Host(ISource source)
    {
        sources[source.Name] = source;
        Run(cancel => source.RunAsync(Pipeline.Spool, cancel));
    }

    public async ValueTask DisposeAsync()
    {
        while (stops.TryPop(out Func<ValueTask>? stop))
        {
            await stop();
        }
    }

    internal static IDisposable Lock(ServeSettings settings) =>
        FolderLock.TryTake(settings.SpoolFolder)
        ?? throw new InputException(
            $"Another 'scits serve' is already using {settings.DataFolder}.",
            "Stop it, or choose another --data-dir."
        );

    private async Task StartPartsAsync(IServerProvider servers, MapPages? pages, CancellationToken cancel)
    {
        // First, because it finds the faults in the settings. It is stopped first too.
        var counters = new Counters();
        Web = new WebServer(settings, counters, log);
        var disk = new Disk(settings.SpoolFolder);
        Own(Lock(settings));
        Restoration.RefuseUnfinished(disk);
        if (settings.ClickHouse is null)
        {
            await servers.InstallAsync([EngineName], cancel);
            Engine = servers.Create(EngineName, Path.Combine(settings.DataFolder, EngineName));
            stops.Push(Engine.DisposeAsync);
        }

        Pipeline = Own(
            new Pipeline(settings, disk, shard => Engine?.Address ?? settings.OwnServers[shard], counters, log)
        );
        var metrics = new Metrics(Pipeline, settings.Name);
        var backups = new BackupWriter(Pipeline, settings);
        MapRoutes(metrics, backups);
        pages?.Invoke(Web.Open, Web.Needing(Access.Read), asking =>
            Pipeline.OpenAsync(fresh: false, notes: [], asking)
        );
        try
        {
            await Web.StartAsync(cancel);
            await WriteIfTakenAsync(
                "The time since the restored backup",
                Restoration.MarkTimeSinceAsync(disk, Sink, cancel)
            );
            await WriteIfTakenAsync("What the settings say of sensors", DescribeSensorsAsync(cancel));
            await ReachClickHouseAsync(cancel);
            await backups.DropLeftoversAsync(cancel);
            Run(metrics.RecordAsync);
            Pipeline.HasStarted = true;
        }
        finally
        {
            stops.Push(Web.DisposeAsync);
        }
    }

    private void MapRoutes(Metrics metrics, BackupWriter backups)
    {
        Own(new WriteRoutes(Pipeline, settings.MaxSensors)).Map(Web.Needing(Access.Write));
        InfluxRoutes.Map(Web.Open, Web.Needing(Access.Either));
        new StatusRoutes(Pipeline, metrics, Login, sources).Map(Web.Open, Web.Needing(Access.Read));
        ReadRoutes.Map(Web.Needing(Access.Read), Web.Needing(Access.Write), Pipeline, Sink);
        BackupRoute.Map(Web.Needing(Access.Read), backups);
    }

    private async Task DescribeSensorsAsync(CancellationToken cancel)
    {
        var delivery = new Delivery();
        delivery.Catalog.AddRange(settings.Sensors);
        if (!delivery.IsEmpty)
        {
            await Sink.WriteAsync(delivery, cancel);
        }
    }

    // A store whose spool is full must start, or that would never drain.
    private async Task WriteIfTakenAsync(string what, Task writing)
    {
        try
        {
            await writing;
        }
        catch (RefusedException refusal) when (refusal.IsTemporary)
        {
            log($"{what} was not recorded; the next start tries again. {refusal.Problem}");
        }
    }

    // At the very first start, a failure is most likely a mistake in the settings. Later it is an outage, and writes
    // must go on.
    private async Task ReachClickHouseAsync(CancellationToken cancel)
    {
        bool isFirstStart = Pipeline.Shards.All(shard => shard.Queue.Ledger.LastNumber == 0);
        bool engineIsLate = false;
        if (Engine is not null)
        {
            try
            {
                await Engine.StartAsync(cancel);
            }
            catch (ScitsException) when (!isFirstStart || Engine.IsRunning)
            {
                engineIsLate = true;
            }

            Run(new EngineSupervisor(Engine, Pipeline.Shards[0].Store, Pipeline.Counters, log).RunAsync);
        }

        foreach (Shard shard in Pipeline.Shards)
        {
            if (StoreConnection.RefusesLogin(await shard.Drain.TryStepAsync(cancel)) && isFirstStart && Engine is null)
            {
                throw new InputException(
                    $"ClickHouse at {shard.Store.Address} refuses the login: {shard.Store.Trouble}",
                    $"Check the user and password. The user needs every right on the database '{settings.Database}'."
                );
            }

            Run(shard.Drain.RunAsync);
        }

        stops.Push(FlushAsync);
        if (engineIsLate)
        {
            await Pipeline.FlushAsync(0, EngineSecondChance, cancel);
        }
    }

    private async ValueTask FlushAsync()
    {
        long end = Pipeline.Spool.End.Position;
        if (
            Pipeline.Trouble is not null
            || Failure.IsCompleted
            || !await Pipeline.FlushAsync(end, LastBlocks, CancellationToken.None)
        )
        {
            log($"{Pipeline.Queues.UnsentSamples} samples stay in the spool, and are sent at the next start.");
        }
    }

    private SqlLogin Login()
    {
        ReadOnlyLogin? reader = Engine?.ReadOnlyLogin;
        Uri url = Pipeline.Shards[0].Store.Address.Endpoint;
        return new SqlLogin(
            url.AbsoluteUri.TrimEnd('/'),
            url.Host,
            url.Port,
            reader?.NativePort,
            settings.ReadingDatabase,
            reader?.User,
            reader?.Password
        );
    }

    private void Run(Func<CancellationToken, Task> loop)
    {
        var stop = new CancellationTokenSource();
        Task running = Task.Run(async () =>
        {
            try
            {
                await loop(stop.Token);
            }
            catch (Exception error)
            {
                if (!stop.IsCancellationRequested)
                {
                    failed.TrySetException(error);
                }
            }
        });
        stops.Push(async () =>
        {
            await stop.CancelAsync();
            await running;
            stop.Dispose();
        });
    }

    private T Own<T>(T part)
        where T : IDisposable
    {
        stops.Push(() =>
        {
            part.Dispose();
            return ValueTask.CompletedTask;
        });
        return part;
    }
}
