using System.IO.Hashing;
using System.Text;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Benchmark.Exports;

/// <summary>
/// Turns a run into the <c>bench.*</c> sensors, with one sample each at the run's start. Only measurements that the
/// report would rank get figures.
/// </summary>
public sealed class Publication
{
    private readonly Delivery delivery = new();
    private readonly XxHash128 content = new();
    private readonly long started;
    private readonly string name;

    private Publication(RunResults results, string name, long started)
    {
        this.name = name;
        this.started = started;
        var ranked = Ranking.AllOf(results).SelectMany(ranking => ranking.Ranked).Select(one => one.Id).ToHashSet();
        Measurements = results.Measurements.Count;
        Ranked = ranked.Count;
        Machine machine = results.Machine;
        Add("machine", "", [], SampleValue.Of($"{machine.Processor}, {machine.Cores} cores, {machine.System}"));
        foreach (TargetResult target in results.Targets.Where(target => target.Server is not null))
        {
            Add("version", "", [("database", target.Name)], SampleValue.Of(target.Server!.Version));
        }

        foreach (Measurement measurement in Ranking.Typical(results))
        {
            Add(measurement, ranked.Contains(measurement.Id));
        }
    }

    /// <summary>What the Benchmark dashboard calls it.</summary>
    public string Run => $"{name} {Timestamps.ToDateTime(started):yyyy-MM-dd HH:mm:ss} UTC";

    public int Measurements { get; }

    public int Ranked { get; }

    /// <param name="path">A run's folder, or its results.json.</param>
    /// <param name="name">Replaces the workload's name.</param>
    public static Publication Read(string path, string? name)
    {
        RunResults results = SavedRun.Read(path).Results;
        if (results.Status == RunStatus.Running)
        {
            throw new InputException(
                $"The run in {path} is still going, or was killed.",
                "Publish a run that has ended; Ctrl-C ends one in order."
            );
        }

        if (results.Measurements.Count == 0)
        {
            throw new InputException($"The run in {path} measured nothing.", "Publish another.");
        }

        if (!Timestamps.TryParse(results.Started, out long started))
        {
            throw new InputException(
                $"{path} has '{results.Started}' as its start, which is no time.",
                SavedRun.Remedy
            );
        }

        return new Publication(results, name ?? results.Name, started);
    }

    /// <returns>False if the store has this run already.</returns>
    public async Task<bool> SendAsync(ISampleSink sink, CancellationToken cancel)
    {
        var checkpoint = new Checkpoint(
            $"bench {Run}",
            Previous: null,
            Convert.ToHexStringLower(content.GetCurrentHash())
        );
        if (await sink.CheckpointAsync(checkpoint.Source, cancel) is { } earlier)
        {
            if (earlier != checkpoint.Value)
            {
                throw new InputException(
                    $"The store has other figures for the run '{Run}'.",
                    "Give this one a name of its own with --name."
                );
            }

            return false;
        }

        delivery.Checkpoint = checkpoint;
        await sink.WriteAsync(delivery, cancel);
        return true;
    }

    private void Add(Measurement measurement, bool isRanked)
    {
        List<(string, string)> tags =
        [
            ("database", measurement.Target),
            ("workload", measurement.Workload),
            ("clients", $"{measurement.Clients}"),
            ("batch_size", $"{measurement.BatchSize}"),
        ];
        if (measurement.Variant is { } variant)
        {
            tags.Add(("variant", variant));
        }

        Add("status", "", tags, SampleValue.Of(measurement.Status.ToString().ToLowerInvariant()));
        if (!isRanked)
        {
            return;
        }

        void AddFigure(string figure, string unit, double? value)
        {
            if (value is { } known)
            {
                Add(figure, unit, tags, SampleValue.Of(known));
            }
        }

        AddFigure("rows_per_second", "1/s", measurement.RowsPerSecond);
        AddFigure("latency_median_ms", "ms", measurement.LatencyMs?.Median);
        AddFigure("latency_p95_ms", "ms", measurement.LatencyMs?.P95);
        AddFigure("latency_p99_ms", "ms", measurement.LatencyMs?.P99);
        AddFigure("disk_bytes_per_sample", "B", measurement.DiskBytesPerSample);
        AddFigure("database_cpu_percent", "%", measurement.Resources?.DatabaseCpuPercent);
    }

    private void Add(string figure, string unit, List<(string, string)> tags, SampleValue value)
    {
        string sensor = SensorNames.Tagged($"bench.{figure}", [("name", name), .. tags]);
        delivery.Samples.Add(delivery.Announce(new SensorChange(sensor) { Unit = unit }), started, value);
        content.Append(Encoding.UTF8.GetBytes($"{sensor} {value.Number:R} {value.Text}\n"));
    }
}
