using System.Text.Json.Serialization;
using SciTS.Benchmark.Data;

namespace SciTS.Benchmark.Results;

public enum MeasurementStatus
{
    /// <summary>Every operation succeeded, and the oracle agreed with all that came back.</summary>
    Verified,
    Wrong,
    Failed,
    Interrupted,

    /// <summary>The null target's: there is nothing to check.</summary>
    Unchecked,
}

/// <summary>
/// One load, or all runs of one query, on one target. Its timings come only from operations that passed their check.
/// </summary>
/// <param name="Workload">batching, concurrency, scaling, mixed or q1 to q5.</param>
public sealed record Measurement(string Target, string Workload)
{
    private const int MostProblems = 5;

    /// <summary>Its number in the run, from 1. The CSV files refer to it.</summary>
    public int Id { get; init; }

    /// <summary>From 1, in a run with repeats.</summary>
    public int Round { get; init; } = 1;

    /// <summary>Tells it from others that have the same workload, clients and batch size.</summary>
    public string? Variant { get; init; }

    public MeasurementStatus Status { get; set; } = MeasurementStatus.Failed;

    public bool Verified => Status == MeasurementStatus.Verified;

    /// <summary>Batches or query runs that were tried, without the warm-up.</summary>
    public long Operations { get; set; }

    /// <summary>Operations that failed, those that prepare or check the measurement included.</summary>
    public long Failed { get; set; }

    /// <summary>Answers that were wrong. A load that is not stored as it was sent counts as one.</summary>
    public long Wrong { get; set; }

    /// <summary>The first few causes.</summary>
    public List<string> Problems { get; init; } = [];

    public int Clients { get; init; } = 1;

    public int? BatchSize { get; init; }

    /// <summary>Of the data that is loaded or queried, as are the rows.</summary>
    public int Sensors { get; init; }

    public long Rows { get; init; }

    /// <summary>In each row.</summary>
    public int Values { get; init; } = 1;

    public double? SpanSeconds { get; init; }

    /// <summary>What the rows are like. Null for the paper's.</summary>
    public string? Data { get; init; }

    public QuestionParameters? Query { get; set; }

    public MixedFigures? Mixed { get; set; }

    public double? Seconds { get; set; }

    public double? RowsPerSecond { get; set; }

    public double? MegabytesPerSecond { get; set; }

    public LatencySummary? LatencyMs { get; set; }

    public double? DiskBytesPerSample { get; set; }

    /// <summary>The share of its clients' time in which the benchmark itself was computing.</summary>
    public double? ClientBusyPercent { get; set; }

    public IReadOnlyList<RatePoint>? RollingRate { get; set; }

    /// <summary>Glances' figures, averaged over the measurement.</summary>
    public ResourceSample? Resources { get; set; }

    /// <summary>At most a few hundred; resources.csv has them all.</summary>
    public IReadOnlyList<ResourceSample>? ResourceSeries { get; set; }

    /// <summary>Tells it from the target's other measurements.</summary>
    [JsonIgnore]
    public string Label =>
        (BatchSize is null ? Workload : $"{Workload} {Clients} x {BatchSize:N0}")
        + (Variant is null ? "" : $" ({Variant})");

    /// <summary>Whether it is writing alone, as fast as it goes.</summary>
    [JsonIgnore]
    public bool IsLoad => Query is null && Mixed is null;

    [JsonIgnore]
    public bool HasFigures => Status is MeasurementStatus.Verified or MeasurementStatus.Unchecked;

    public Measurement On(Dataset data) =>
        this with
        {
            Sensors = data.Sensors,
            Rows = data.Rows,
            Values = data.Values,
            SpanSeconds = data.Span.TotalSeconds,
            Data = data.Shape?.Describe(),
        };

    public void AddFailure(string cause, long operations = 1)
    {
        Failed += operations;
        Remember(cause);
    }

    public void AddWrong(string difference)
    {
        Wrong++;
        Remember(difference);
    }

    private void Remember(string problem)
    {
        if (Problems.Count < MostProblems && !Problems.Contains(problem))
        {
            Problems.Add(problem);
        }
    }
}

public sealed record QuestionParameters(string Description, IReadOnlyList<ulong> Sensors, double WindowSeconds)
{
    public double? EverySeconds { get; init; }

    public string? Function { get; init; }

    public double? Min { get; init; }

    public double? Max { get; init; }

    /// <summary>Whether every run met a restarted server whose files were out of the page cache.</summary>
    public bool Cold { get; init; }

    public double? MeanAnswerRows { get; init; }
}

/// <param name="Stddev">The sample form; null for a single operation.</param>
public sealed record LatencySummary(
    long Count,
    double Min,
    double Mean,
    double P25,
    double Median,
    double P75,
    double P95,
    double P99,
    double Max,
    double? Stddev
);

/// <summary>The rate since the point before, and how far the load had come.</summary>
public sealed record RatePoint(double Seconds, long Rows, double RowsPerSecond);
