using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Servers;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

public enum LoadKind
{
    Batching,
    Concurrency,
    Scaling,
}

/// <summary>One point of a sweep: an empty database, filled by clients that each send one batch at a time.</summary>
/// <param name="Origin">Where it was asked for, for errors.</param>
public sealed record Load(LoadKind Kind, int Clients, int BatchSize, Dataset Data, Setting Origin)
{
    public string Name => Kind.ToString().ToLowerInvariant();

    public long Batches => (Data.Rows + BatchSize - 1) / BatchSize;

    /// <summary>The time between points of the rolling rate. Null adapts it to the load's length.</summary>
    public TimeSpan? RateInterval { get; init; }
}

/// <summary>A question whose window is still to be drawn.</summary>
/// <param name="Origin">Where it was asked for, for errors.</param>
public sealed record Query(QuestionKind Kind, TimeSpan Window, IReadOnlyList<ulong> Sensors, Setting Origin)
{
    public string Name => $"q{(int)Kind}";

    public bool HasBuckets => Kind is not (QuestionKind.Raw or QuestionKind.Aggregate);

    public TimeSpan Every { get; init; } = TimeSpan.FromHours(1);

    public AggregateFunction Function { get; init; }

    /// <summary>Q2's bounds. Null takes those that about half of the buckets break.</summary>
    public (double Min, double Max)? Bounds { get; init; }

    /// <summary>For Q1: how many of a row's values it reads.</summary>
    public int Values { get; init; } = 1;

    /// <summary>For Q1: the most rows that it reads.</summary>
    public int? Limit { get; init; }

    /// <summary>How often it is asked in a mixed load, against the other queries' weights.</summary>
    public double Weight { get; init; } = 1;

    /// <summary>Tells it from the workload's other queries of its kind.</summary>
    public string? Variant =>
        (Values, Limit) switch
        {
            (1, null) => null,
            (1, _) => $"first {Limit:N0}",
            (_, null) => $"{Values} values",
            _ => $"{Values} values, first {Limit:N0}",
        };

    public string Describe()
    {
        string sensors = Sensors.Count == 1 ? "1 sensor" : $"{Sensors.Count} sensors";
        string function = Kind >= QuestionKind.Aggregate ? $", {Function.ToString().ToLowerInvariant()}" : "";
        return $"{sensors}, {Durations.Format(Window)} "
            + $"window{function}{(HasBuckets ? $", {Durations.Format(Every)} buckets" : "")}"
            + (Variant is null ? "" : $", {Variant}");
    }
}

/// <summary>
/// What to measure. The queries run on the last load's rows or, if there is no load, on a kept database.
/// </summary>
public sealed record Workload(string Name, IReadOnlyList<Load> Loads, IReadOnlyList<Query> Queries)
{
    public const long DefaultSeed = 1;

    /// <summary>
    /// ClickHouse compiles a query when it meets it for the fourth time, which takes several times as long as the
    /// query.
    /// </summary>
    public const int DefaultWarmup = 4;

    /// <summary>Those that all four databases define alike.</summary>
    public static readonly IReadOnlyList<AggregateFunction> Functions =
    [
        .. Enum.GetValues<AggregateFunction>().Except([AggregateFunction.First, AggregateFunction.Last]),
    ];

    /// <summary>Chooses the query windows. Each load's rows carry their own.</summary>
    public long Seed { get; init; } = DefaultSeed;

    /// <summary>Each runs on a database of its own, after the loads and queries.</summary>
    public IReadOnlyList<MixedLoad> Mixed { get; init; } = [];

    /// <summary>The shape that a kept database's rows must have. Null is the paper's.</summary>
    public DataShape? Shape { get; init; }

    public int Runs { get; init; } = 20;

    /// <summary>Runs of each query that are checked but not timed, before the others.</summary>
    public int Warmup { get; init; } = DefaultWarmup;

    /// <summary>The longest that one batch or one query may take.</summary>
    public TimeSpan Timeout { get; init; } = TimeSpan.FromMinutes(2);

    /// <summary>Asks every database to sync a batch before it acknowledges it.</summary>
    public bool Sync { get; init; }

    /// <summary>Whether the last load's database stays.</summary>
    public bool Keep { get; init; }

    /// <summary>The times that windows are drawn from. Null means all of the data.</summary>
    public (long From, long To)? QueryRange { get; init; }

    /// <summary>The text of a YAML file, to be saved with the results.</summary>
    public string? Yaml { get; init; }

    /// <summary>The database that an App.config names.</summary>
    public string? Target { get; init; }

    /// <summary>That database's address in the App.config, if the user asked for it.</summary>
    public ServerAddress? TargetAddress { get; init; }

    public ServerAddress? GlancesAddress { get; init; }

    public TimeSpan GlancesInterval { get; init; } = TimeSpan.FromSeconds(1);

    /// <summary>How the file was understood.</summary>
    public IReadOnlyList<string> Notes { get; init; } = [];
}
