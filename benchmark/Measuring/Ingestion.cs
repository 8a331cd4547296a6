using System.Diagnostics;
using System.Threading.Channels;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;

namespace SciTS.Benchmark.Measuring;

/// <summary>
/// The timed part of a load. Each client takes the next batch that no other has, until one fails or none is left.
/// </summary>
internal sealed class Ingestion(TargetSession session, Load load, Measurement measurement, Action<Operation> log)
{
    // A batch is needed only while it is encoded, so one for each core is enough, however many clients there are.
    private readonly Channel<SampleBatch> spareBatches = Channel.CreateUnbounded<SampleBatch>();
    private readonly Lock recording = new();
    private readonly Latencies latencies = new();
    private readonly RollingRate rate = new(load.RateInterval);
    private readonly Stopwatch clock = new();
    private long batchesTaken;
    private long rowsAcknowledged;
    private TimeSpan lastAcknowledged;
    private TimeSpan processorTime;

    public async Task RunAsync(IReadOnlyList<IBatchWriter> writers, Action<long> report, CancellationToken cancel)
    {
        for (int made = 0; made < Math.Min(writers.Count, Environment.ProcessorCount); made++)
        {
            spareBatches.Writer.TryWrite(new SampleBatch(load.BatchSize * load.Data.Values));
        }

        TimeSpan processorBefore = Environment.CpuUsage.TotalTime;
        clock.Start();
        await Task.WhenAll(
            writers.Select((writer, client) => Task.Run(() => RunClientAsync(writer, client, report, cancel), cancel))
        );
        processorTime = Environment.CpuUsage.TotalTime - processorBefore;
    }

    /// <summary>Copies the figures into the measurement. Call it only for a load that has passed its check.</summary>
    public void Publish()
    {
        measurement.Seconds = lastAcknowledged.TotalSeconds;
        measurement.RowsPerSecond = rowsAcknowledged / lastAcknowledged.TotalSeconds;
        measurement.MegabytesPerSecond = measurement.RowsPerSecond * load.Data.RowBytes / 1e6;
        measurement.LatencyMs = latencies.Summarise();
        measurement.ClientBusyPercent = Math.Min(
            100,
            100 * (processorTime / lastAcknowledged) / Math.Min(load.Clients, Environment.ProcessorCount)
        );
        if (load.Kind == LoadKind.Scaling)
        {
            measurement.RollingRate = rate.Points();
        }
    }

    private async Task RunClientAsync(IBatchWriter writer, int client, Action<long> report, CancellationToken cancel)
    {
        while (true)
        {
            long number = Interlocked.Increment(ref batchesTaken) - 1;
            if (number >= load.Batches || measurement.Failed > 0)
            {
                return;
            }

            cancel.ThrowIfCancellationRequested();
            int rows = (int)Math.Min(load.BatchSize, load.Data.Rows - (number * load.BatchSize));
            SampleBatch batch = await spareBatches.Reader.ReadAsync(cancel);
            load.Data.Fill(batch, number * load.BatchSize, rows);

            long started = Timestamps.Now;
            TimeSpan before = clock.Elapsed;
            OperationStatus status = OperationStatus.Acknowledged;
            string? problem = null;
            try
            {
                Encode(writer, batch);
                await session.WithTimeoutAsync(writer.SendAsync, cancel);
            }
            catch (Exception error) when (!cancel.IsCancellationRequested)
            {
                status = OperationStatus.Failed;
                problem = session.Explain(error);
            }

            Record(
                new Operation(client, number, started, clock.Elapsed - before, rows, status, Problem: problem),
                report
            );
        }
    }

    private void Encode(IBatchWriter writer, SampleBatch batch)
    {
        try
        {
            writer.Encode(batch);
        }
        finally
        {
            spareBatches.Writer.TryWrite(batch);
        }
    }

    private void Record(Operation operation, Action<long> report)
    {
        lock (recording)
        {
            measurement.Operations++;
            log(operation);
            if (operation.Problem is not null)
            {
                measurement.AddFailure(operation.Problem);
                return;
            }

            lastAcknowledged = clock.Elapsed;
            rowsAcknowledged += operation.Rows;
            latencies.Add(operation.Latency);
            rate.Add(lastAcknowledged, (int)operation.Rows);
            report(rowsAcknowledged);
        }
    }
}
