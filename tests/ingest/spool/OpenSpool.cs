using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest;
using SciTS.Ingest.Spool;

namespace SciTS.Tests.Ingest.Spool;

/// <summary>A spool with no ClickHouse behind it. Its samples are told apart by their times.</summary>
internal sealed class OpenSpool : IDisposable
{
    public OpenSpool(
        IDisk disk,
        long maxBytes = 1 << 20,
        int blockSamples = 1000,
        TimeProvider? clock = null,
        int shards = 1
    )
    {
        SpoolFolder folder = SpoolFolder.Recover(disk, shards, Counters, Log.Add);
        Writer = new SpoolWriter(
            disk,
            folder,
            new SpoolLimits(maxBytes, MaxSensors: 5),
            Counters,
            clock ?? TimeProvider.System
        );
        Queues = new BlockQueues(disk, Writer, folder, blockSamples, Counters, Log.Add);
    }

    public Counters Counters { get; } = new();

    public List<string> Log { get; } = [];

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

    public async Task<bool> AppendAsync(Delivery delivery, UInt128 receipt = default)
    {
        using var entry = new Entry(delivery, receipt);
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
        Queue.Free();
        return block.Delivery.Samples.Times.ToArray();
    }

    public List<long> SendAll()
    {
        List<long> sent = [];
        while (SendBlock() is { } times)
        {
            sent.AddRange(times);
        }

        Queue.Free();
        return sent;
    }

    public void Dispose() => Writer.Dispose();
}
