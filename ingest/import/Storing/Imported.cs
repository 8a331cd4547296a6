using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Serialization;
using SciTS.Core;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// The samples among a file's first <paramref name="Count"/> that are no later than <paramref name="Time"/>.
/// </summary>
internal sealed record Overlap(long Count, long Time);

/// <summary>How much of a file is stored: the value of its checkpoint.</summary>
/// <param name="Hash">
/// The file's <see cref="Fingerprint"/> at <paramref name="Count"/>, as are the latest time and the marks.
/// </param>
/// <param name="File">Its name at the time, for messages only, as is the zone.</param>
internal sealed record Imported(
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

    public static Imported Of(SampleFile file, Survey survey, Fingerprint print, Overlap? leftOut) =>
        new(
            CurrentFormat,
            print.Count,
            print.Hash,
            print.Latest,
            MarksOf(print).ToArray(),
            Path.GetFileName(file.Name),
            file.Options.Zone?.Id
        )
        {
            HashBeforeLast = survey.LastSampleMayBeCut && print.Count == survey.Samples ? print.HashBeforeLast : null,
            LeftOut = leftOut,
        };

    public static Imported Parse(string value)
    {
        try
        {
            if (JsonSerializer.Deserialize<Imported>(value, Json) is { Format: CurrentFormat } imported)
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

    /// <summary>Whether a shorter file has these samples, as far as the marks can tell.</summary>
    public bool BeginsWith(Survey shorter)
    {
        ReadOnlySpan<byte> marks = MarksOf(shorter.Fingerprint);
        bool lastIsOfCutSample =
            shorter.LastSampleMayBeCut && shorter.Fingerprint.MarkedCount == shorter.Samples && shorter.Samples > 1;
        return shorter.Samples < Count
            && shorter.Fingerprint.Latest <= Latest
            && Marks.AsSpan().StartsWith(lastIsOfCutSample ? marks[..^sizeof(uint)] : marks);
    }

    public string ToJson() => JsonSerializer.Serialize(this, Json);

    private static ReadOnlySpan<byte> MarksOf(Fingerprint print) =>
        MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(print.Marks));
}
