using SciTS.Core.Recording;

namespace SciTS.Demo;

/// <summary>
/// Stages an outage in the past: what the bridge reads of that time from the PLC's history is left out, and a gap is
/// recorded.
/// </summary>
public sealed class PowerCut(ISource bridge, Period cut) : ISource
{
    public string Name => bridge.Name;

    public object Status => bridge.Status;

    public async Task RunAsync(ILocalSink sink, CancellationToken cancel)
    {
        var gap = new Gap($"opcua:{DemoProcesses.Plant}", "", cut.Start, cut.End, "the PLC had no power (staged)");
        await sink.WriteAsync(new Delivery { Gaps = { gap } }, cancel);
        await bridge.RunAsync(new Sink(sink, cut), cancel);
    }

    private sealed class Sink(ILocalSink spool, Period cut) : ILocalSink
    {
        public int AnnouncementRound => spool.AnnouncementRound;

        public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
            spool.CheckpointAsync(source, cancel);

        public Task WriteAsync(Delivery delivery, CancellationToken cancel)
        {
            var kept = new Delivery(delivery.Samples.Count) { Checkpoint = delivery.Checkpoint };
            kept.Catalog.AddRange(delivery.Catalog);
            kept.Gaps.AddRange(delivery.Gaps);
            for (int row = 0; row < delivery.Samples.Count; row++)
            {
                if (!cut.Contains(delivery.Samples.Times[row]))
                {
                    kept.Samples.Add(
                        delivery.Samples.Sensors[row],
                        delivery.Samples.Times[row],
                        delivery.Samples.ValueAt(row),
                        delivery.Samples.Statuses[row]
                    );
                }
            }

            return kept.IsEmpty ? Task.CompletedTask : spool.WriteAsync(kept, cancel);
        }
    }
}
