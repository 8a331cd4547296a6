using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Spool;
using SciTS.Server.DataFlow;
using SciTS.Server.Monitoring;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

/// <summary>
/// The steps that a start takes once. At the very first start, an engine that does not start is most likely a mistake
/// in the settings, and ends the server. Later it is an outage, and writes must go on.
/// </summary>
internal sealed class StartupService(
    Pipeline pipeline,
    DowntimeRecorder downtimes,
    ServeSettings settings,
    ILogger logger
) : IHostedService
{
    public async Task StartAsync(CancellationToken cancellationToken)
    {
        bool isFirstStart = !pipeline.Spool.HasEverSent;
        await WriteIfTakenAsync("The time since the last run", downtimes.NoteDowntimeAsync(cancellationToken));
        var restore = new SpoolRestore(settings.SpoolFolder);
        await WriteIfTakenAsync(
            "The time since the restored backup",
            restore.RecordGapsAsync(pipeline.Spool, cancellationToken)
        );
        await WriteIfTakenAsync("What the settings say of sensors", DescribeSensorsAsync(cancellationToken));
        if (pipeline.Engine is { } engine)
        {
            await StartEngineAsync(engine, isFirstStart, cancellationToken);
        }
    }

    public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    private static async Task StartEngineAsync(IManagedServer engine, bool isFirstStart, CancellationToken cancel)
    {
        try
        {
            await engine.StartAsync(cancel);
        }
        catch (ScitsException) when (!isFirstStart || engine.IsRunning)
        {
            // The supervisor tries again, and logs the cause.
        }
    }

    private async Task DescribeSensorsAsync(CancellationToken cancel)
    {
        if (settings.Sensors.Count > 0)
        {
            var delivery = new Delivery();
            delivery.Catalog.AddRange(settings.Sensors);
            await pipeline.Spool.WriteAsync(delivery, cancel);
        }
    }

    // A server whose spool is full must start, or the spool would never drain.
    private async Task WriteIfTakenAsync(string what, Task write)
    {
        try
        {
            await write;
        }
        catch (RefusedException refusal) when (refusal.IsTemporary)
        {
            logger.StartupWriteRefused(what, refusal.Problem);
        }
    }
}
