using System.Net;
using SciTS.Core.Servers;
using SciTS.Ingest;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;
using SciTS.Local.Processes;

namespace SciTS.Tests.Ingest.Store;

public class EngineSupervisorTests
{
    [Fact]
    public async Task While_the_engine_hangs_writes_are_taken_and_queries_are_told()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        ProcessId engine = ProcessId.Find(store.Server.Engine!.ProcessIds().Single())!.Value;
        engine.Send(Signal.Stop);
        await store.Http.WriteAsync("t value=1 1");
        Assert.Contains(
            "does not answer in time",
            await store.Http.WriteAsync("""{"sensor": "t"}""", "api/v1/query/raw", HttpStatusCode.ServiceUnavailable)
        );
        Assert.Equal(0, await store.Http.MetricAsync("clickhouse_up"));
        engine.Send(Signal.Continue);
        await store.AssertStoredOnceAsync("t", 1, 1);
    }

    [Fact]
    public async Task An_engine_that_hangs_is_replaced_at_the_same_address()
    {
        using var folder = new TempFolder();
        await using IManagedServer engine = await RealServers.StartAsync("clickhouse", folder["engine"]);
        Uri address = engine.Address.Endpoint;
        ProcessId hung = ProcessId.Find(engine.ProcessIds().Single())!.Value;
        hung.Send(Signal.Stop);

        var counters = new Counters();
        using var store = new StoreConnection(
            () => engine.Address,
            shard: 0,
            new ServeSettings(),
            new KnownSensors(),
            _ => { }
        );
        using var stop = new CancellationTokenSource();
        Task watching = new EngineSupervisor(engine, store, counters, _ => { })
        {
            SilenceLimit = TimeSpan.FromMilliseconds(200),
        }.RunAsync(stop.Token);
        await Wait.UntilAsync(() => !hung.IsRunning(), "the engine is stopped");
        Assert.Contains("has not answered for 200ms", store.Trouble);
        await Wait.UntilAsync(
            async () =>
                await Xunit.Record.ExceptionAsync(() => StoreConnection.PingAsync(engine.Address, default)) is null,
            "another answers"
        );
        Assert.Equal((1, address), (counters.EngineRestarts.Value, engine.Address.Endpoint));
        await stop.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => watching);
    }
}
