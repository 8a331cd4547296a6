namespace SciTS.Core.Api;

public enum CorrectionKind
{
    Delete,
    UndoImport,
    Rename,
    Undelete,
}

public enum CorrectionState
{
    /// <summary>It was not confirmed, so nothing was changed or recorded.</summary>
    Planned,

    /// <summary>It is recorded, and will be finished whatever happens meanwhile.</summary>
    Running,

    Done,
}

/// <summary>What a correction of stored samples does, and how far it has come.</summary>
/// <param name="Number">Null unless it has been recorded.</param>
/// <param name="Description">What it does, in the imperative.</param>
/// <param name="Notes">What the user should know before confirming it.</param>
/// <param name="KeptUntil">Until when the samples that it removes can be brought back.</param>
/// <param name="Trouble">Why its last step failed. The step is tried again.</param>
public sealed record CorrectionReply(
    int? Number,
    CorrectionKind Kind,
    CorrectionState State,
    string Description,
    long Samples,
    IReadOnlyList<string> Notes,
    int Steps,
    int StepsDone,
    string? KeptUntil,
    string? Trouble
);
