namespace SciTS.Core.Recording;

/// <summary>Says which import of a file has sent a delivery.</summary>
/// <param name="Origin">Stands for the file and is stored with each sample, so that the import can be undone.</param>
/// <param name="Run">A random number, under which the store counts what became of the samples.</param>
public sealed record ImportId(ulong Origin, long Run);

/// <summary>What became of an import's samples. The store had the others already.</summary>
/// <param name="Differing">Those of the stored ones at whose time the sensor had another value before.</param>
/// <param name="Unchecked">Those that were left out because the raw samples to compare them with have expired.</param>
public sealed record ImportCounts(long Stored, long Differing, long Unchecked)
{
    public ImportCounts Plus(ImportCounts other) =>
        new(Stored + other.Stored, Differing + other.Differing, Unchecked + other.Unchecked);
}
