using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;

namespace SciTS.Benchmark.Measuring;

/// <summary>Times the filling of an empty database, and then reads all rows back to check them.</summary>
internal sealed class LoadRun(
    RunContext run,
    TargetSession session,
    ResourceMonitor? monitor,
    Load load,
    Measurement measurement
)
{
    private readonly string label = $"{measurement.Target} {measurement.Label}";

    /// <param name="settle">
    /// Whether to let the server finish its merges afterwards, and to read the size on disk.
    /// </param>
    public async Task RunAsync(string database, bool settle, CancellationToken cancel)
    {
        Ingestion ingestion = await IngestAsync(database, cancel);
        if (measurement.Failed > 0)
        {
            return;
        }

        if (session.Choice.Kind.Stores)
        {
            var stored = new StoredRows(run, session, database, load.Data, label);
            double? bytes = settle ? await stored.SettleAsync(cancel) : null;
            if (await stored.DifferenceAsync(cancel) is { } difference)
            {
                measurement.AddWrong(difference);
                return;
            }

            measurement.DiskBytesPerSample = bytes;
        }

        ingestion.Publish();
    }

    public async Task<Ingestion> IngestAsync(string database, CancellationToken cancel)
    {
        var ingestion = new Ingestion(session, load, measurement, operation => run.Folder.Add(measurement, operation));
        List<IBatchWriter> writers = [];
        try
        {
            while (writers.Count < load.Clients)
            {
                writers.Add(await session.OpenWriterAsync(new Table(database, load.Data.Values), cancel));
            }

            // The previous load's buffers are large, and would otherwise be collected during this one.
            GC.Collect();
            await run.Display.ShowProgressAsync(label, load.Data.Rows, report =>
                run.WatchAsync(monitor, measurement, () => ingestion.RunAsync(writers, report, cancel), cancel)
            );
            return ingestion;
        }
        finally
        {
            await Task.WhenAll(writers.Select(TargetSession.CloseAsync));
        }
    }
}
