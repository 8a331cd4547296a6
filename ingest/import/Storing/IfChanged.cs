namespace SciTS.Ingest.Import.Storing;

/// <summary>What to do with a file that begins like an imported one or has its path, but differs.</summary>
public enum IfChanged
{
    Stop,

    /// <summary>Store the samples that are later than any stored from the other.</summary>
    Newer,

    /// <summary>Store it whole, as a file of its own.</summary>
    All,

    /// <summary>Store it whole even if it has not changed, for when the store has lost it.</summary>
    Again,
}
