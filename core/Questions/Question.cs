namespace SciTS.Core.Questions;

public enum QuestionKind
{
    /// <summary>Q1: every sample of the sensors.</summary>
    Raw = 1,

    /// <summary>
    /// Q2: the buckets whose minimum is below <see cref="Question.Min"/> or whose maximum is above
    /// <see cref="Question.Max"/>.
    /// </summary>
    OutOfRange,

    /// <summary>Q3: one value over all the sensors.</summary>
    Aggregate,

    /// <summary>Q4: one value for each bucket and sensor.</summary>
    Downsample,

    /// <summary>Q5: the first sensor minus the second, for the buckets that both have.</summary>
    Compare,
}

public enum AggregateFunction
{
    Avg,
    Min,
    Max,
    Sum,
    Count,

    /// <summary>The sample form. Fewer than two samples give no row.</summary>
    Stddev,

    /// <summary>The earliest sample; of several at that time, the first to arrive.</summary>
    First,

    /// <summary>The latest sample; of several at that time, the last to arrive.</summary>
    Last,
}

/// <summary>
/// One of the five questions, over the window [From, To) in nanoseconds. Buckets are counted from the Unix epoch and
/// labelled by their start, and empty ones are left out. An answer is ordered by time, then by sensor.
/// </summary>
public sealed record Question(QuestionKind Kind, IReadOnlyList<ulong> Sensors, long From, long To)
{
    /// <summary>The width of a bucket, for Q2, Q4 and Q5.</summary>
    public TimeSpan Every { get; init; }

    public AggregateFunction Function { get; init; }

    public double Min { get; init; }

    public double Max { get; init; }

    /// <summary>
    /// For Q1 on a table with several values a row: how many of them to read. The other questions read the first.
    /// </summary>
    public int Values { get; init; } = 1;

    /// <summary>For Q1: the most rows to read, from the earliest on.</summary>
    public int? Limit { get; init; }
}
