using System.Collections.ObjectModel;

namespace SciTS.Core.Recording;

/// <summary>
/// Makes a sensor known, and sets those of its properties that are not null. An empty text, NaN or zero time clears
/// one.
/// </summary>
public sealed record SensorChange(string Name)
{
    public string? Unit { get; init; }

    public string? Description { get; init; }

    /// <summary>The lower limit of its normal range.</summary>
    public double? Min { get; init; }

    public double? Max { get; init; }

    /// <summary>The expected time between its samples.</summary>
    public TimeSpan? Period { get; init; }

    /// <summary>Tags that are not named stay as they are.</summary>
    public IReadOnlyDictionary<string, string> Tags { get; init; } = ReadOnlyDictionary<string, string>.Empty;

    /// <summary>Whether it sets or clears anything, besides making the name known.</summary>
    public bool HasProperties =>
        this is not { Unit: null, Description: null, Min: null, Max: null, Period: null, Tags.Count: 0 };
}
