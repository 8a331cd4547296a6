using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.TestSupport;

/// <summary>
/// Keeps deliveries for tests of what reads files. It leaves out samples that it has, and takes a checkpoint only while
/// its predecessor is the current one.
/// </summary>
public sealed class MemorySink : IRemoteStore
{
    private readonly Dictionary<string, string> checkpoints = [];
    private readonly HashSet<(ulong Sensor, long Time, SampleContent Content, uint Occurrence)> known = [];
    private readonly Dictionary<ImportId, long> stored = [];

    public Dictionary<ulong, SensorChange> Catalog { get; } = [];

    public List<(ulong Sensor, long Time, SampleValue Value, uint Status)> Samples { get; } = [];

    public HashSet<Gap> Gaps { get; } = [];

    public Func<Task> BeforeWrite { get; set; } = () => Task.CompletedTask;

    /// <summary>
    /// Each sample as "time sensor value", and its status unless Good. Text has quotes, and 24 March 2026 is left out.
    /// </summary>
    public string[] Rows =>
        [
            .. Samples.Select(one =>
                $"{Timestamps.Format(one.Time).Replace("2026-03-24T", "")} {Catalog[one.Sensor].Name} "
                + (one.Value.Kind == ValueKind.Text ? $"\"{one.Value.Text}\"" : CellText.Of(one.Value))
                + (one.Status == 0 ? "" : $" {one.Status:X}")
            ),
        ];

    public string[] Units => [.. Catalog.Values.Select(sensor => $"{sensor.Name}={sensor.Unit}")];

    public async Task WriteAsync(Delivery delivery, CancellationToken cancel)
    {
        await BeforeWrite();
        if (delivery.Checkpoint is { } checkpoint)
        {
            if (checkpoints.GetValueOrDefault(checkpoint.Source) != checkpoint.Previous)
            {
                throw new RefusedException(Refusal.CheckpointMoved, "Moved.", "Ask again.");
            }

            checkpoints[checkpoint.Source] = checkpoint.Value;
        }

        foreach (SensorChange sensor in delivery.Catalog)
        {
            Catalog[SensorNames.IdOf(sensor.Name)] = sensor;
        }

        Gaps.UnionWith(delivery.Gaps);
        SampleBatch batch = delivery.Samples;
        int before = Samples.Count;
        for (int row = 0; row < batch.Count; row++)
        {
            var content = SampleContent.Of(batch.ValueAt(row), batch.Statuses[row]);
            if (known.Add((batch.Sensors[row], batch.Times[row], content, batch.OccurrenceAt(row))))
            {
                Samples.Add((batch.Sensors[row], batch.Times[row], batch.ValueAt(row), batch.Statuses[row]));
            }
        }

        if (delivery.Import is { } import && Samples.Count > before)
        {
            stored[import] = stored.GetValueOrDefault(import) + Samples.Count - before;
        }
    }

    public Task<FlushReply> FlushAsync(long? position, CancellationToken cancel) =>
        Task.FromResult(
            new FlushReply(0, UnsentBytes: 0, Trouble: null, SamplesSetAside: 0, RawRetentionSeconds: null)
        );

    public Task<ImportCounts> ImportCountsAsync(long run, CancellationToken cancel) =>
        Task.FromResult(new ImportCounts(stored.FirstOrDefault(import => import.Key.Run == run).Value, 0, 0));

    public Task<List<ulong>> ImportOriginsAsync(CancellationToken cancel) =>
        Task.FromResult(stored.Keys.Select(import => import.Origin).Distinct().ToList());

    public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        Task.FromResult(checkpoints.GetValueOrDefault(source));

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel) =>
        Task.FromResult(
            Catalog
                .Values.Where(sensor => sensor.Unit is not null && sensors.Contains(sensor.Name))
                .ToDictionary(sensor => sensor.Name, sensor => sensor.Unit!)
        );
}
