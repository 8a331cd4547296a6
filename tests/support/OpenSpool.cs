using System.Diagnostics.Metrics;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.TestSupport;

/// <summary>A spool with no ClickHouse behind it. Its samples are told apart by their times.</summary>
internal sealed class OpenSpool : IDisposable
{
    private readonly Meter meter = new("test");

    public OpenSpool(
        IDisk disk,
        long maxBytes = 1 << 20,
        int blockSamples = 1000,
        TimeProvider? clock = null,
        int shards = 1
    )
    {
        Metrics = new SpoolMetrics(meter);
        RecoveredSpool folder = new SpoolRecovery(disk, Metrics, Log).Recover(shards);
        Writer = new SpoolWriter(
            disk,
            folder,
            new SpoolLimits(maxBytes, MaxSensors: 5),
            Metrics,
            clock ?? TimeProvider.System
        );
        Queues = new BlockQueues(disk, Writer, folder, blockSamples, Metrics, Log);
    }

    public SpoolMetrics Metrics { get; }

    public CapturedLog Log { get; } = new();

    public List<Gap> Gaps { get; } = [];

    public SpoolWriter Writer { get; }

    public BlockQueues Queues { get; }

    public BlockQueue Queue => Queues.All[0];

    public static Delivery DeliveryOf(IEnumerable<long> times, string sensor = "a")
    {
        var delivery = new Delivery();
        ulong id = delivery.Announce(new SensorChange(sensor));
        foreach (long time in times.ToList())
        {
            delivery.Samples.Add(id, time, SampleValue.Of(0.5 * time));
        }

        return delivery;
    }

    public async Task<bool> AppendAsync(Delivery delivery)
    {
        using var entry = new SpoolEntry(delivery);
        return await Writer.AppendAsync(entry);
    }

    public Task<bool> AppendAsync(params long[] times) => AppendAsync(DeliveryOf(times));

    public long[]? SendBlock()
    {
        if (Queue.Take() is not { } block)
        {
            return null;
        }

        Gaps.AddRange(block.Delivery.Gaps);
        Queue.Finish();
        Queue.FreeSentSegments();
        return block.Delivery.Samples.Times.ToArray();
    }

    public List<long> SendAll()
    {
        List<long> sent = [];
        while (SendBlock() is { } times)
        {
            sent.AddRange(times);
        }

        Queue.FreeSentSegments();
        return sent;
    }

    public void Dispose()
    {
        Writer.Dispose();
        meter.Dispose();
    }
}
