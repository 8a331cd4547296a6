namespace SciTS.Benchmark.Results;

public enum Varied
{
    Sensors,
    Rate,
}

internal enum CapacityBound
{
    /// <summary>The next load overloaded the database, or made it fail.</summary>
    Database,

    /// <summary>The client could not offer the next load in time.</summary>
    Client,

    /// <summary>The search was not allowed to go higher.</summary>
    Search,
}

/// <summary>What the search found for one target.</summary>
internal sealed record CapacityResult(string Target, Varied Varied, MixedLimits Limits)
{
    /// <summary>
    /// The id of the longer run that confirmed the capacity. If none did, this and the figures are null.
    /// </summary>
    public int? Measurement { get; init; }

    public int? Sensors { get; init; }

    public double? RowsPerSecond { get; init; }

    /// <summary>
    /// The lowest load that was not sustained. The capacity lies below it if the bound is the database.
    /// </summary>
    public double? NotSustainedRowsPerSecond { get; init; }

    public CapacityBound Bound { get; init; }

    public double? ConfirmedSeconds { get; init; }

    public double? DiskBytesPerYear { get; init; }

    /// <summary>The whole result in one sentence, to quote in a design review.</summary>
    public string Sentence { get; init; } = "";
}
