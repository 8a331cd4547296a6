using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Where in a file its new samples begin.</summary>
/// <param name="Source">The checkpoint to go on with.</param>
/// <param name="Previous">That checkpoint's value now.</param>
/// <param name="Stored">How many of the file's first samples need no storing.</param>
/// <param name="Hash">The fingerprint of those.</param>
/// <param name="Warning">What the user must know about it.</param>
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
