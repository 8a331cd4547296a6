using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Search;

/// <summary>What the server says of a variable, for the catalog. What it does not say is null.</summary>
/// <param name="Range">The instrument's span, EURange.</param>
/// <param name="Limits">Where the server's own limit alarms begin.</param>
/// <param name="States">The names of an enumeration's values, as in "0=Off, 1=On".</param>
internal sealed record Properties(string? Unit, string? Description, Bounds Range, Bounds Limits, string? States)
{
    public static readonly Properties None = new(null, null, default, default, null);
}

/// <summary>The two ends of a range of values. An open end is null.</summary>
internal readonly record struct Bounds(double? Low, double? High)
{
    /// <summary>A server leaves both ends at 0 where nobody has set them, and that is taken as no bounds.</summary>
    public static Bounds Of(double? low, double? high) => low >= high ? default : new(Finite(low), Finite(high));

    /// <summary>What is within both.</summary>
    public Bounds Within(Bounds other) => new(new[] { Low, other.Low }.Max(), new[] { High, other.High }.Min());

    private static double? Finite(double? end) => end is { } number && double.IsFinite(number) ? number : null;
}

/// <param name="Path">Its sensor's name, after the server's.</param>
/// <param name="ChosenAs">The node id in the settings, if it was chosen by that.</param>
internal sealed record FoundVariable(string Path, NodeId Node, Capture Capture, string? ChosenAs = null)
{
    public Properties Properties { get; init; } = Properties.None;

    /// <summary>The data type that the server declares for it.</summary>
    public NodeId Type { get; init; }

    public bool HasHistory { get; init; }

    /// <summary>Whether its value is an array or a structure whose members the server also has as variables.</summary>
    public bool HasMembers { get; init; }
}

/// <summary>Something that keeps variables from being recorded, or from being recorded as the settings say.</summary>
/// <param name="IsFailure">False where they are recorded all the same.</param>
public sealed record Finding(string Problem, string Remedy, bool IsFailure)
{
    public override string ToString() => $"{Problem} {Remedy}".Trim();
}

/// <summary>What one search of a server gave.</summary>
/// <param name="Unopened">The paths at which it stopped because of the depth asked for.</param>
/// <param name="IsConclusive">
/// Whether the server answered every question, so that what was not found is not there.
/// </param>
internal sealed record ScanResult(
    List<FoundVariable> Variables,
    List<Finding> Findings,
    DataTypes Types,
    List<string> Unopened,
    bool IsConclusive
);
