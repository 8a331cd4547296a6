namespace SciTS.Ingest.Import;

/// <summary>The imports of one file, or of one sheet of a workbook.</summary>
/// <param name="Origins">The <c>origin</c> of the samples that they stored. Empty if none stored any.</param>
/// <param name="Earliest">The time of the file's oldest sample.</param>
/// <param name="Latest">The time of its newest.</param>
public sealed record ImportedFile(string Name, IReadOnlyList<ulong> Origins, long Earliest, long Latest);
