using System.Text.Json.Serialization;

namespace SciTS.Ingest.Spool;

/// <summary>A position between two records. Its properties are keys of the ledger's file.</summary>
/// <param name="Offset">Counts bytes through all segments.</param>
/// <param name="Samples">
/// How many samples the spool took before it. Two positions so tell how many lie between them, readable or not.
/// </param>
/// <param name="Time">When the record before it was accepted.</param>
internal readonly record struct SpoolPosition(
    [property: JsonPropertyName("position")] long Offset,
    long Samples,
    long Time
);

/// <summary>The records in [From, To).</summary>
internal sealed record SpoolRange(SpoolPosition From, SpoolPosition To)
{
    public long Samples() => To.Samples - From.Samples;

    /// <summary>Counts its bytes that lie between two offsets.</summary>
    public long BytesWithin(long from, long to) => Math.Max(0, Math.Min(to, To.Offset) - Math.Max(from, From.Offset));
}
