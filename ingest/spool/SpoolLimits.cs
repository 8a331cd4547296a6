namespace SciTS.Ingest.Spool;

/// <param name="MaxBytes">The size of all segments together.</param>
public sealed record SpoolLimits(long MaxBytes, long MaxSensors)
{
    private const long MaxReservedDiskBytes = 512 << 20;

    /// <summary>Space comes back a segment at a time.</summary>
    internal long SegmentBytes => Math.Min(64 << 20, MaxBytes / 8);

    /// <summary>
    /// What the spool leaves free on a disk of this size, because ClickHouse and the ledger need room to take the
    /// records off the same disk.
    /// </summary>
    internal static long ReservedOn(long diskBytes) => Math.Min(MaxReservedDiskBytes, diskBytes / 10);
}
