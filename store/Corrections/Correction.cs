using System.Text.Json.Serialization;
using SciTS.Core.Api;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Store.Corrections;

/// <summary>A change of stored samples, with all that it takes to finish it after a restart.</summary>
/// <param name="RetiredNames">The names that leave the catalog, unless they have samples at the end.</param>
public sealed record Correction(CorrectionEntry Entry, CorrectionScope Scope, IReadOnlyList<string> RetiredNames);

/// <summary>What the journal lists of a correction.</summary>
/// <param name="Steps">One for each slice, and one for the catalog before and after them.</param>
public sealed record CorrectionEntry(CorrectionKind Kind, string Description, long Samples, int Steps)
{
    /// <summary>Counts from 1. It is 0 until the correction is recorded.</summary>
    public int Number { get; init; }

    public IReadOnlyList<string> Notes { get; init; } = [];

    public long Requested { get; init; }

    /// <summary>When its last step ended.</summary>
    public long Changed { get; init; }

    public int StepsDone { get; init; }

    /// <summary>The <c>scits serve</c> that runs it.</summary>
    public string Owner { get; init; } = "";

    /// <summary>The id of the journal's table at that time. A restored backup has another.</summary>
    public Guid Journal { get; init; }

    /// <summary>Until when the samples that it removes can be brought back.</summary>
    public long? KeptUntil { get; init; }

    /// <summary>The number of the correction whose samples it brings back.</summary>
    public int? Undeletes { get; init; }

    [JsonIgnore]
    public bool IsDone => StepsDone == Steps;

    [JsonIgnore]
    public CorrectionState State =>
        this switch
        {
            { Number: 0 } => CorrectionState.Planned,
            { IsDone: true } => CorrectionState.Done,
            _ => CorrectionState.Running,
        };
}

/// <summary>The rows that a correction works on.</summary>
/// <param name="Cuts">The times between slices, from the first one's start to the last one's end.</param>
/// <param name="RawFrom">Before this whole hour, rollups may count samples that have expired.</param>
public sealed record CorrectionScope(IReadOnlyList<ulong> Sensors, IReadOnlyList<long> Cuts, long RawFrom)
{
    // A replicated table keeps a mutation's text in Keeper, which takes 1 MB.
    internal const int SliceSensors = 10_000;

    /// <summary>The imports whose samples are meant. It is empty if all samples are.</summary>
    public IReadOnlyList<ulong> Origins { get; init; } = [];

    public Renaming? Renaming { get; init; }

    /// <summary>Those whose samples change, with the one that gets them in a rename.</summary>
    public List<ulong> ChangedSensors() =>
        Renaming is null ? [.. Sensors] : [.. Sensors, SensorNames.IdOf(Renaming.NewName)];

    /// <summary>No later sample changes.</summary>
    public long LastChangedTime() => Cuts.Count > 0 ? Cuts[^1] - 1 : long.MinValue;

    internal List<Slice> Slices() =>
        [
            .. from sensors in Sensors.Chunk(SliceSensors)
            from window in Cuts.Zip(Cuts.Skip(1), (start, end) => new Window(start, end))
            select new Slice(sensors, window),
        ];
}

/// <param name="Joins">Whether a sensor had the new name before.</param>
/// <param name="GapsFrom">The old sensor's first sample. Its server's earlier gaps do not concern it.</param>
/// <param name="GapsUntil">Where the old sensor's gaps end, because the new one's own samples take over.</param>
/// <param name="OpenGapsUntil">The new sensor's first sample of all. From then on, the old one is not missed.</param>
public sealed record Renaming(
    string NewName,
    bool Joins,
    bool WasHeld,
    long GapsFrom,
    long GapsUntil,
    long OpenGapsUntil
);
