using SciTS.Core.Servers;
using SciTS.Ingest;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;
using SciTS.Local.Processes;

namespace SciTS.Tests.Ingest.Store;

public class EngineSupervisorTests
{
    [Fact]
    public async Task An_engine_that_hangs_is_replaced_at_the_same_address()
    {
        using var folder = new TempFolder();
        await using IManagedServer engine = await RealServers.StartAsync("clickhouse", folder["engine"]);
        (Uri address, ProcessId hung) = (engine.Address.Endpoint, ProcessId.Find(engine.ProcessIds().Single())!.Value);
        hung.Send(Signal.Stop);

        var counters = new Counters();
        using var store = new StoreConnection(() => engine.Address, new ServeSettings(), new KnownSensors(), _ => { });
        using var stop = new CancellationTokenSource();
        Task watching = new EngineSupervisor(engine, store, counters, _ => { }) { SilenceLimit = TimeSpan.FromMilliseconds(200) }.RunAsync(
            stop.Token
        );
        await Wait.UntilAsync(() => !hung.IsRunning(), "the engine is stopped");
        Assert.Contains("has not answered for 200ms", store.Trouble);
        await Wait.UntilAsync(
            async () => await Xunit.Record.ExceptionAsync(() => StoreConnection.PingAsync(engine.Address, default)) is null,
            "another answers"
        );
        Assert.Equal((1, address), (counters.EngineRestarts.Value, engine.Address.Endpoint));
        await stop.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => watching);
    }
}
