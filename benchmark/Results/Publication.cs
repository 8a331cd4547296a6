using System.IO.Hashing;
using System.Text;
using System.Text.Json;
using SciTS.Benchmark.Reports;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Benchmark.Results;

/// <summary>A run as the <c>bench.*</c> sensors, with one sample each at the run's start. Only what the report would rank has figures.</summary>
public sealed class Publication
{
    private const int MostBytes = 100 << 20;

    private static readonly JsonSerializerOptions Strict = new(ResultFolder.JsonOptions)
    {
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
    };

    private readonly Delivery delivery = new();
    private readonly XxHash128 content = new();
    private readonly long started;
    private readonly string name;

    private Publication(RunResults results, string name, long started)
    {
        (this.name, this.started) = (name, started);
        HashSet<int> ranked = [.. Comparison.AllOf(results).SelectMany(comparison => comparison.Ranked).Select(measurement => measurement.Id)];
        (Measurements, Ranked) = (results.Measurements.Count, ranked.Count);
        Machine machine = results.Machine;
        Add("machine", "", [], SampleValue.Of($"{machine.Processor}, {machine.Cores} cores, {machine.System}"));
        foreach (TargetResult target in results.Targets.Where(target => target.Server is not null))
        {
            Add("version", "", [("database", target.Name)], SampleValue.Of(target.Server!.Version));
        }

        foreach (Measurement measurement in results.Measurements)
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
        const string Remedy = "Name a folder that 'scits bench run' wrote, or its results.json.";
        string file = Directory.Exists(path) ? Path.Combine(path, ResultFolder.Json) : path;
        if (!File.Exists(file) || new FileInfo(file).Length > MostBytes)
        {
            throw new InputException($"{file} {(File.Exists(file) ? "is too large for a run's results" : "is not there")}.", Remedy);
        }

        RunResults results;
        try
        {
            results = Parse(File.ReadAllText(file), file);
        }
        catch (JsonException error)
        {
            throw new InputException($"{file} does not hold a run's results: {error.Message}", Remedy);
        }

        if (results.Status == RunStatus.Running)
        {
            throw new InputException($"The run in {file} is still going, or was killed.", "Publish a run that has ended; Ctrl-C ends one in order.");
        }

        return results.Measurements.Count == 0 ? throw new InputException($"The run in {file} measured nothing.", "Publish another.")
            : Timestamps.TryParse(results.Started, out long started) ? new Publication(results, name ?? results.Name, started)
            : throw new InputException($"{file} has '{results.Started}' as its start, which is no time.", Remedy);
    }

    /// <returns>False if the store has this run already.</returns>
    public async Task<bool> SendAsync(ISampleSink sink, CancellationToken cancel)
    {
        var checkpoint = new Checkpoint($"bench {Run}", Previous: null, Convert.ToHexStringLower(content.GetCurrentHash()));
        if (await sink.CheckpointAsync(checkpoint.Source, cancel) is { } earlier)
        {
            return earlier == checkpoint.Value
                ? false
                : throw new InputException($"The store has other figures for the run '{Run}'.", "Give this one a name of its own with --name.");
        }

        delivery.Checkpoint = checkpoint;
        await sink.WriteAsync(delivery, cancel);
        return true;
    }

    private static RunResults Parse(string text, string file)
    {
        JsonElement root = JsonElement.Parse(text);
        if (root.ValueKind != JsonValueKind.Object || !root.TryGetProperty("format", out JsonElement format))
        {
            throw new JsonException("It has no 'format'.");
        }

        if ($"{format}" != "1")
        {
            throw new InputException($"{file} has the format {format}, and this SciTS reads format 1.", "Publish it with the SciTS that wrote it.");
        }

        RunResults results = root.Deserialize<RunResults>(Strict)!;
        static bool IsWhole(Measurement? one) =>
            one is not null && (!one.Verified || (one.Query is null ? one.Seconds : one.LatencyMs?.Median) is not null);
        return
            results.Measurements.TrueForAll(IsWhole)
            && results.Measurements.DistinctBy(measurement => measurement.Id).Count() == results.Measurements.Count
            && !results.Targets.Contains(null!)
            ? results
            : throw new JsonException("A measurement or a target is incomplete, or is there twice.");
    }

    private void Add(Measurement measurement, bool isRanked)
    {
        (string, string)[] tags =
        [
            ("database", measurement.Target),
            ("workload", measurement.Workload),
            ("clients", $"{measurement.Clients}"),
            ("batch_size", $"{measurement.BatchSize}"),
        ];
        Add("status", "", tags, SampleValue.Of(measurement.Status.ToString().ToLowerInvariant()));
        (string Figure, string Unit, double? Value)[] figures =
        [
            ("rows_per_second", "1/s", measurement.RowsPerSecond),
            ("latency_median_ms", "ms", measurement.LatencyMs?.Median),
            ("latency_p95_ms", "ms", measurement.LatencyMs?.P95),
            ("latency_p99_ms", "ms", measurement.LatencyMs?.P99),
            ("disk_bytes_per_sample", "B", measurement.DiskBytesPerSample),
            ("database_cpu_percent", "%", measurement.Resources?.DatabaseCpuPercent),
        ];
        foreach ((string figure, string unit, double? value) in figures.Where(figure => isRanked && figure.Value is not null))
        {
            Add(figure, unit, tags, SampleValue.Of(value!.Value));
        }
    }

    private void Add(string figure, string unit, (string, string)[] tags, SampleValue value)
    {
        string sensor = SensorNames.Tagged($"bench.{figure}", [("name", name), .. tags]);
        delivery.Samples.Add(delivery.Announce(new SensorChange(sensor) { Unit = unit }), started, value);
        content.Append(Encoding.UTF8.GetBytes($"{sensor} {value.Number:R} {value.Text}\n"));
    }
}
