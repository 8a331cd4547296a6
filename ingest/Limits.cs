using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest;

/// <summary>The fixed limits. Those that the settings can change are in <c>ServeSettings</c>.</summary>
public static class Limits
{
    /// <summary>Of a request, before and after decompression.</summary>
    public const int BodyBytes = 32 << 20;

    public const int LineBytes = 1 << 20;

    /// <summary>By <see cref="WeightOf"/>.</summary>
    public const int SamplesInRequest = 1_000_000;

    /// <summary>Of the names that one line's fields make, together. Its tags count once for each field.</summary>
    public const int NameBytesInLine = 8 << 20;

    /// <summary>Of the names of all samples in a request of line protocol, new or not.</summary>
    public const int AllNameBytesInRequest = 256 << 20;

    public const int Connections = 2000;

    /// <summary>New sensors that one request of line protocol brings.</summary>
    public const int NamesInRequest = 250_000;

    /// <summary>Of the names that one request announces, together.</summary>
    public const int NameBytesInRequest = 32 << 20;

    /// <summary>Of a checkpoint's source and value, together.</summary>
    public const int CheckpointCharacters = 16 << 10;

    /// <summary>Of all sources' checkpoints.</summary>
    public const int AllCheckpointCharacters = 32 << 20;

    /// <summary>
    /// A repeated request is recognised for this long, as far as it is among the last <see cref="RememberedRequests"/>.
    /// </summary>
    public static readonly TimeSpan RepeatWindow = TimeSpan.FromHours(24);

    public const int RememberedRequests = 250_000;

    /// <summary>A text takes the memory of four other samples.</summary>
    public static int WeightOf(SampleBatch samples) => samples.Count + (3 * samples.TextCount);

    public static RefusedException BodyTooLarge() =>
        new(
            Refusal.TooLarge,
            $"The body has more than {BodyBytes} bytes, packed or unpacked.",
            "Send it in smaller parts."
        );

    public static RefusedException TooManySamples() =>
        new(
            Refusal.TooLarge,
            $"The request has more than {SamplesInRequest} samples, with each text counted as four.",
            "Send it in smaller parts."
        );
}
