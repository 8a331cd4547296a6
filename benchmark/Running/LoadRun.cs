using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;

namespace SciTS.Benchmark.Running;

/// <summary>Fills an empty database against the clock, then reads it all back for the oracle.</summary>
internal sealed class LoadRun(RunContext run, TargetSession session, ResourceMonitor? monitor, Load load, Measurement measurement)
{
    private readonly string label = $"{measurement.Target} {measurement.Label}";

    /// <param name="settle">Whether to let the server finish its merges afterwards, and to read the size on disk.</param>
    public async Task RunAsync(string database, bool settle, CancellationToken cancel)
    {
        Ingestion ingestion = await IngestAsync(database, cancel);
        if (measurement.Failed > 0)
        {
            return;
        }

        if (session.Choice.Kind.Stores)
        {
            long? bytes = null;
            if (settle)
            {
                await run.Display.ShowAsync($"{label}: settling", 0, _ =>
                    session.PatientlyAsync(load.Data.Rows, async limit => bytes = await session.Target.SettleAsync(database, limit), cancel)
                );
            }

            if (await DifferenceAsync(database, cancel) is { } difference)
            {
                measurement.AddWrong(difference);
                return;
            }

            measurement.DiskBytesPerSample = bytes > 0 ? (double)bytes / load.Data.Rows : null;
        }

        ingestion.Publish();
    }

    private async Task<Ingestion> IngestAsync(string database, CancellationToken cancel)
    {
        var ingestion = new Ingestion(session, load, measurement, operation => run.Folder.Add(measurement, operation));
        List<IBatchWriter> writers = [];
        try
        {
            while (writers.Count < load.Clients)
            {
                writers.Add(await TargetSession.LoginAsync(limit => session.Target.OpenWriterAsync(database, limit), cancel));
            }

            // The buffers of the load before are large, and would otherwise be collected at some time during this one.
            GC.Collect();
            await run.Display.ShowAsync(label, load.Data.Rows, report =>
                run.WatchAsync(monitor, measurement, () => ingestion.RunAsync(writers, report, cancel), cancel)
            );
            return ingestion;
        }
        finally
        {
            await Task.WhenAll(writers.Select(TargetSession.CloseAsync));
        }
    }

    private async Task<string?> DifferenceAsync(string database, CancellationToken cancel)
    {
        const int RowsPerReport = 4096;
        var stored = new Checksum();
        await run.Display.ShowAsync($"{label}: checking", load.Data.Rows, report =>
        {
            void Add(long time, ulong sensor, double value)
            {
                stored.Add(time, sensor, value);
                if (stored.Rows % RowsPerReport == 0)
                {
                    report(stored.Rows);
                }
            }

            return session.PatientlyAsync(load.Data.Rows, limit => session.Target.ScanAsync(database, load.Data, Add, limit), cancel);
        });
        return (await run.RightChecksumAsync(load.Data, cancel)).DifferenceFrom(stored);
    }
}
