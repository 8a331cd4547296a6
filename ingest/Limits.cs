using SciTS.Core.Recording;

namespace SciTS.Ingest;

/// <summary>The fixed limits. Those that the settings can change are in <c>ServeSettings</c>.</summary>
public static class Limits
{
    /// <summary>Of a request, before and after decompression.</summary>
    public const int BodyBytes = 32 << 20;

    public const int LineBytes = 1 << 20;

    public const int SamplesInRequest = 2_000_000;

    public const int Connections = 2000;

    /// <summary>New sensors that one request of line protocol brings.</summary>
    public const int NamesInRequest = 500_000;

    /// <summary>Of the names that one request announces, together.</summary>
    public const int NameBytesInRequest = 32 << 20;

    /// <summary>Of a checkpoint's source and value, together.</summary>
    public const int CheckpointCharacters = 16 << 10;

    /// <summary>Of all sources' checkpoints.</summary>
    public const int AllCheckpointCharacters = 32 << 20;

    /// <summary>A repeated request is recognised for this long, as far as it is among the last <see cref="RememberedRequests"/>.</summary>
    public static readonly TimeSpan RepeatWindow = TimeSpan.FromHours(24);

    public const int RememberedRequests = 250_000;

    public static RefusedException BodyTooLarge() =>
        new(Refusal.TooLarge, $"The body has more than {BodyBytes} bytes, packed or unpacked.", "Send it in smaller parts.");

    public static RefusedException TooManySamples() =>
        new(Refusal.TooLarge, $"The request has more than {SamplesInRequest} samples.", "Send it in smaller parts.");
}
