using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Where in a file its new samples begin.</summary>
/// <param name="Source">The name of the checkpoint to continue.</param>
/// <param name="Previous">That checkpoint's value now.</param>
/// <param name="Stored">How many of the file's first samples are stored already.</param>
/// <param name="Hash">The hash of those samples.</param>
/// <param name="Warning">A message for the user, if the file is not simply new or longer.</param>
internal sealed record ImportPlan(
    string Source,
    string? Previous,
    long Stored,
    ulong Hash,
    Overlap? LeftOut = null,
    string? Warning = null
)
{
    /// <summary>Files that begin alike each have a checkpoint, numbered from 1.</summary>
    public static string SourceOf(FileSummary summary, int version) => $"{summary.Source}/{version}";
}
