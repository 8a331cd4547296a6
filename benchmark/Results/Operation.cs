using SciTS.Core.Questions;

namespace SciTS.Benchmark.Results;

/// <summary>The names are written to operations.csv in lower case, so they must not change.</summary>
internal enum OperationStatus
{
    /// <summary>The server accepted a batch.</summary>
    Acknowledged,

    /// <summary>An answer agreed with the oracle.</summary>
    Verified,

    /// <summary>An answer lacked rows that were acknowledged within the freshness limit.</summary>
    Stale,
    Wrong,
    Failed,
}

/// <summary>One batch or one run of a query, which is one line of operations.csv.</summary>
/// <param name="Number">Counts from 0. Warm-up runs have negative numbers.</param>
internal readonly record struct Operation(
    int Client,
    long Number,
    long Started,
    TimeSpan Latency,
    long Rows,
    OperationStatus Status,
    Question? Question = null,
    string? Problem = null
);
