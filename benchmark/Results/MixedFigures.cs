namespace SciTS.Benchmark.Results;

internal enum MixedOutcome
{
    /// <summary>Everything was sent, and the limits were kept.</summary>
    Sustained,

    /// <summary>A limit was broken, and would have been with a client that costs nothing.</summary>
    Overloaded,

    /// <summary>
    /// A limit was broken, but the client's own delays can explain it. It says nothing about the database.
    /// </summary>
    ClientBehind,

    /// <summary>An operation failed, or an answer was wrong.</summary>
    Failed,
}

/// <summary>The limits of a mixed load. Each applies to the 99th percentile.</summary>
internal sealed record MixedLimits(double WriteMs, double QueryMs, double FreshnessMs);

/// <summary>What a mixed load adds to its measurement. Every latency counts from the scheduled start.</summary>
internal sealed record MixedFigures(string Schedule, double OfferedRowsPerSecond, MixedLimits Limits)
{
    /// <summary>Whether it was a step in a search for the capacity.</summary>
    public bool Trial { get; init; }

    /// <summary>Each query's sensors, and the bounds that it was given.</summary>
    public string? Asked { get; init; }

    public MixedOutcome Outcome { get; init; } = MixedOutcome.Failed;

    /// <summary>The limits that were broken, in words.</summary>
    public IReadOnlyList<string> Broken { get; init; } = [];

    public OperationFigures? Writes { get; init; }

    public OperationFigures? Queries { get; init; }

    /// <summary>The queries with no writer.</summary>
    public OperationFigures? IdleQueries { get; init; }

    public IReadOnlyList<MixedQueryFigures> ByQuery { get; init; } = [];

    /// <summary>From a batch's acknowledgement to the end of the first answer that showed its last row.</summary>
    public LatencySummary? FreshnessMs { get; init; }

    /// <summary>The number of probe queries that did not find their row yet.</summary>
    public long FreshnessMisses { get; init; }

    /// <summary>Answers that were checked while some of their rows were in flight.</summary>
    public long AnswersInFlight { get; init; }

    /// <summary>Answers that lacked acknowledged rows, but none older than the limit on freshness.</summary>
    public long StaleAnswers { get; init; }

    /// <summary>Answers that were right and had no row.</summary>
    public long EmptyAnswers { get; init; }

    public IReadOnlyList<MixedPoint> Timeline { get; init; } = [];
}

/// <summary>The figures of all batches, or of all queries, in a mixed load.</summary>
/// <param name="Abandoned">
/// Operations that were due and never begun. They count with the time that they had waited.
/// </param>
/// <param name="ClientDelayMs">The part of the latency that a client which costs nothing would not have.</param>
/// <param name="WithoutClientMs">The latency without the client's delay.</param>
/// <param name="SchedulerLatenessMs">
/// From when an operation was due and a connection was free, until it was begun.
/// </param>
/// <param name="LongestStallMs">The longest that the client's timer overslept.</param>
/// <param name="LargestBacklog">The most operations that were due and not finished.</param>
internal sealed record OperationFigures(
    long Abandoned,
    LatencySummary? LatencyMs,
    LatencySummary? ClientDelayMs,
    LatencySummary? WithoutClientMs,
    LatencySummary? SchedulerLatenessMs,
    double LongestStallMs,
    long LargestBacklog
)
{
    /// <summary>Whether an operation waited so long for a connection that the load was ended.</summary>
    public bool GaveUp { get; init; }
}

/// <param name="Windows">recent or old.</param>
internal sealed record MixedQueryFigures(
    string Query,
    string Windows,
    LatencySummary? IdleMs,
    LatencySummary? LatencyMs
)
{
    /// <summary>The median beside the writers, over that without them.</summary>
    public double? Slowdown => LatencyMs?.Median / IdleMs?.Median;
}

/// <summary>The operations that were due in one interval.</summary>
/// <param name="Seconds">The interval's end.</param>
internal sealed record MixedPoint(
    double Seconds,
    double? WriteMeanMs,
    double? WriteMaxMs,
    double? QueryMeanMs,
    double? QueryMaxMs,
    double? FreshnessMaxMs,
    double? WriteBacklog,
    double? QueryBacklog
);
