using SciTS.Core;
using SciTS.Store.Schemas;

namespace SciTS.Store.Backup;

/// <summary>The last entry of a backup's ZIP file, so that a backup which was cut off has none.</summary>
/// <param name="Taken">Everything that was acknowledged before this time is in the backup.</param>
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

    public static Manifest Create(
        long taken,
        int shards,
        IReadOnlyList<BackupPart> parts,
        IReadOnlyList<string> notes
    ) => new(CurrentFormat, Timestamps.Format(taken), Migration.Newest, shards, parts, notes);

    public long TakenNanoseconds() => Timestamps.Parse(Taken);
}

/// <summary>A file of the spool, a certificate, or one partition of a table.</summary>
/// <param name="Name">The name of its entry in the ZIP file.</param>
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

    /// <summary>This is also where the certificates lie below the data folder.</summary>
    public const string CertificatesFolder = "opcua/certificates/";

    public bool IsSpoolFile() => Name == SpoolFolder + Path.GetFileName(Name);

    /// <summary>The name becomes a path, so it must not lead out of its folder.</summary>
    public bool IsCertificate() =>
        Name.StartsWith(CertificatesFolder, StringComparison.Ordinal)
        && !Name.Contains('\0')
        && !Name.Split('/').Any(step => step is "" or "." or "..");
}
