namespace SciTS.Core.Recording;

/// <summary>The fixed limits of writing. Those that users can change are in the settings.</summary>
public static class WriteLimits
{
    /// <summary>The size of a request's body, both before and after decompression.</summary>
    public const int BodyBytes = 32 << 20;

    public const int LineBytes = 1 << 20;

    /// <summary>Counted as in <see cref="WeightOf"/>.</summary>
    public const int SamplesInRequest = 1_000_000;

    /// <summary>The size of all names that one line's fields make. Its tags count once for each field.</summary>
    public const int NameBytesInLine = 8 << 20;

    /// <summary>The size of the names of all samples in a request of line protocol, whether new or not.</summary>
    public const int AllNameBytesInRequest = 256 << 20;

    /// <summary>The number of new sensors in one request of line protocol.</summary>
    public const int NamesInRequest = 250_000;

    /// <summary>The size of all names that one request announces.</summary>
    public const int NameBytesInRequest = 32 << 20;

    /// <summary>The length of a checkpoint's source and value together.</summary>
    public const int CheckpointCharacters = 16 << 10;

    /// <summary>The length of all sources' checkpoints together.</summary>
    public const int AllCheckpointCharacters = 32 << 20;

    /// <summary>Counts a text as four samples, because it takes that much memory.</summary>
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
