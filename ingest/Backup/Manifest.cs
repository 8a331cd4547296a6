namespace SciTS.Ingest.Backup;

/// <summary>The last entry of a backup's ZIP file, so that one which was cut off has none.</summary>
/// <param name="Taken">Everything that was acknowledged before this time is in it.</param>
/// <param name="Schema">The version of its tables.</param>
/// <param name="Notes">What its user should know.</param>
public sealed record Manifest(
    int Format,
    string Taken,
    int Schema,
    int Shards,
    IReadOnlyList<BackupPart> Parts,
    IReadOnlyList<string> Notes
)
{
    public const int CurrentFormat = 2;
    public const string EntryName = "manifest.json";

    /// <summary>Whether it lacks the tables, and has only the unsent spool and the certificates.</summary>
    public bool SpoolOnly { get; init; }

    /// <summary>The name of the <c>scits serve</c> that it was taken from. Format 1 has none.</summary>
    public string? Store { get; init; }
}

/// <summary>A file of the spool, a certificate, or one partition of a table.</summary>
/// <param name="Name">Its entry.</param>
/// <param name="Shard">Counted from 1.</param>
public sealed record BackupPart(
    string Name,
    long Bytes,
    string Sha256,
    int? Shard = null,
    string? Table = null,
    long? Rows = null
)
{
    public const string SpoolFolder = "spool/";
}
