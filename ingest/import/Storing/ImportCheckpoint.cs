using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using SciTS.Core;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// The samples among a file's first <paramref name="Count"/> that are no later than <paramref name="Time"/>.
/// </summary>
internal sealed record Overlap(long Count, long Time);

/// <summary>How much of a file is stored: the value of its checkpoint.</summary>
/// <param name="Hash">The hash of the first <paramref name="Count"/> samples.</param>
/// <param name="Marks">The bytes of <see cref="Fingerprint.PrefixHashes"/>. The name is a stored JSON key.</param>
/// <param name="File">The file's name at the time. Like the zone, it is only used in messages.</param>
internal sealed record ImportCheckpoint(
    int Format,
    long Count,
    ulong Hash,
    long Latest,
    byte[] Marks,
    string File,
    string? Zone
)
{
    private const int CurrentFormat = 1;

    public static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
        RespectNullableAnnotations = true,
    };

    /// <summary>
    /// Set if the last sample ended a line that had no line break yet, so that its value may have been cut short.
    /// </summary>
    public ulong? HashBeforeLast { get; init; }

    /// <summary>What the user chose to leave out, as stored from another version of the file.</summary>
    public Overlap? LeftOut { get; init; }

    public static ImportCheckpoint Of(
        SampleFile file,
        FileSummary summary,
        Fingerprint fingerprint,
        Overlap? leftOut
    ) =>
        new(
            CurrentFormat,
            fingerprint.Count,
            fingerprint.Hash,
            fingerprint.Latest,
            PrefixHashBytes(fingerprint).ToArray(),
            Path.GetFileName(file.Name),
            file.Options.Zone?.Id
        )
        {
            HashBeforeLast =
                summary.LastSampleMayBeCut && fingerprint.Count == summary.Samples ? fingerprint.HashBeforeLast : null,
            LeftOut = leftOut,
        };

    public static ImportCheckpoint Parse(string value)
    {
        try
        {
            if (JsonSerializer.Deserialize<ImportCheckpoint>(value, Json) is { Format: CurrentFormat } imported)
            {
                return imported;
            }
        }
        catch (JsonException)
        {
            // Refused below, like any other format that is not ours.
        }

        throw UnknownFormat();
    }

    public static RunException UnknownFormat() =>
        new(
            "The store's record of an earlier import is in a format that this version does not know.",
            "Use the SciTS that made that import, or a newer one."
        );

    /// <summary>Whether a shorter file is a prefix of this one, as far as the prefix hashes can tell.</summary>
    public bool BeginsWith(FileSummary shorter)
    {
        if (shorter.Samples >= Count || shorter.Latest > Latest)
        {
            return false;
        }

        ReadOnlySpan<byte> hashes = PrefixHashBytes(shorter.Fingerprint);
        bool lastHashCoversCutSample =
            shorter.LastSampleMayBeCut
            && shorter.Fingerprint.LastPrefixLength == shorter.Samples
            && shorter.Samples > 1;
        if (lastHashCoversCutSample)
        {
            hashes = hashes[..^sizeof(uint)];
        }

        return Marks.AsSpan().StartsWith(hashes);
    }

    public string ToJson() => JsonSerializer.Serialize(this, Json);

    private static ReadOnlySpan<byte> PrefixHashBytes(Fingerprint fingerprint) =>
        MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(fingerprint.PrefixHashes));
}
