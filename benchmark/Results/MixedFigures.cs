namespace SciTS.Benchmark.Results;

public enum MixedOutcome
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

/// <summary>Each holds for the 99th percentile.</summary>
public sealed record MixedLimits(double WriteMs, double QueryMs, double FreshnessMs);

/// <summary>What a mixed load adds to its measurement. Every latency counts from the scheduled start.</summary>
public sealed record MixedFigures(string Schedule, double OfferedRowsPerSecond, MixedLimits Limits)
{
    /// <summary>Whether it was a step in a search for the capacity.</summary>
    public bool Trial { get; init; }

    /// <summary>Each query's sensors, and the bounds that it was given.</summary>
    public string? Asked { get; init; }

    public MixedOutcome Outcome { get; init; } = MixedOutcome.Failed;

    /// <summary>The limits that were broken, in words.</summary>
    public IReadOnlyList<string> Broken { get; init; } = [];

    public LaneFigures? Writes { get; init; }

    public LaneFigures? Queries { get; init; }

    /// <summary>The queries with no writer.</summary>
    public LaneFigures? IdleQueries { get; init; }

    public IReadOnlyList<MixedQueryFigures> ByQuery { get; init; } = [];

    /// <summary>From a batch's acknowledgement to the end of the first answer that showed its last row.</summary>
    public LatencySummary? FreshnessMs { get; init; }

    /// <summary>Looks for such a row that did not find it yet.</summary>
    public long FreshnessMisses { get; init; }

    /// <summary>Answers that were checked while some of their rows were in flight.</summary>
    public long AnswersInFlight { get; init; }

    /// <summary>Answers that lacked acknowledged rows, but none older than the limit on freshness.</summary>
    public long StaleAnswers { get; init; }

    /// <summary>Answers that were right and had no row.</summary>
    public long EmptyAnswers { get; init; }

    public IReadOnlyList<MixedPoint> Timeline { get; init; } = [];
}

/// <summary>All batches, or all queries.</summary>
/// <param name="Abandoned">Those that were due and never begun. They count with the time that they had waited.</param>
/// <param name="ClientDelayMs">The part of the latency that a client which costs nothing would not have.</param>
/// <param name="WithoutClientMs">The rest.</param>
/// <param name="SchedulerLatenessMs">
/// From when an operation was due and a connection was free, until it was begun.
/// </param>
/// <param name="LongestStallMs">The longest that the client's timer overslept.</param>
/// <param name="LargestBacklog">The most that were due and not finished.</param>
public sealed record LaneFigures(
    long Abandoned,
    LatencySummary? LatencyMs,
    LatencySummary? ClientDelayMs,
    LatencySummary? WithoutClientMs,
    LatencySummary? SchedulerLatenessMs,
    double LongestStallMs,
    long LargestBacklog
)
{
    /// <summary>Whether one of them waited so long for a connection that the load was ended.</summary>
    public bool GaveUp { get; init; }
}

/// <param name="Windows">recent or old.</param>
public sealed record MixedQueryFigures(string Query, string Windows, LatencySummary? IdleMs, LatencySummary? LatencyMs)
{
    /// <summary>The median beside the writers, over that without them.</summary>
    public double? Slowdown => LatencyMs?.Median / IdleMs?.Median;
}

/// <summary>The operations that were due in one interval.</summary>
/// <param name="Seconds">The interval's end.</param>
public sealed record MixedPoint(
    double Seconds,
    double? WriteMeanMs,
    double? WriteMaxMs,
    double? QueryMeanMs,
    double? QueryMaxMs,
    double? FreshnessMaxMs,
    double? WriteBacklog,
    double? QueryBacklog
);
