using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.TestSupport;

/// <summary>
/// Keeps deliveries as the store does: a checkpoint is taken only while its predecessor is the current one.
/// </summary>
public sealed class MemorySink : ISampleSink
{
    private readonly Dictionary<string, string> checkpoints = [];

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
        Checkpoint checkpoint = delivery.Checkpoint!;
        if (checkpoints.GetValueOrDefault(checkpoint.Source) != checkpoint.Previous)
        {
            throw new RefusedException(Refusal.CheckpointMoved, "Moved.", "Ask again.");
        }

        checkpoints[checkpoint.Source] = checkpoint.Value;
        foreach (SensorChange sensor in delivery.Catalog)
        {
            Catalog[SensorNames.IdOf(sensor.Name)] = sensor;
        }

        Gaps.UnionWith(delivery.Gaps);
        SampleBatch batch = delivery.Samples;
        Samples.AddRange(
            Enumerable
                .Range(0, batch.Count)
                .Select(row => (batch.Sensors[row], batch.Times[row], batch.ValueAt(row), batch.Statuses[row]))
        );
    }

    public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        Task.FromResult(checkpoints.GetValueOrDefault(source));

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken _) =>
        Task.FromResult(
            Catalog
                .Values.Where(sensor => sensor.Unit is not null && sensors.Contains(sensor.Name))
                .ToDictionary(sensor => sensor.Name, sensor => sensor.Unit!)
        );
}
