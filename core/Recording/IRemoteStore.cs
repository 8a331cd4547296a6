namespace SciTS.Core.Recording;

/// <param name="Position">The end of what was waited for. A later call can ask about the same position.</param>
/// <param name="UnsentBytes">How much of it is not yet in ClickHouse.</param>
/// <param name="Trouble">Why ClickHouse takes no writes now.</param>
/// <param name="SamplesSetAside">Counted since the server started.</param>
/// <param name="RawRetentionSeconds">Null if raw samples are kept for ever.</param>
public sealed record FlushReply(
    long Position,
    long UnsentBytes,
    string? Trouble,
    long SamplesSetAside,
    long? RawRetentionSeconds
);

/// <summary>A running <c>scits serve</c>, as a writer in another process sees it.</summary>
public interface IRemoteStore : ISampleSink
{
    /// <summary>
    /// Waits a few seconds for what has been acknowledged to reach ClickHouse, and says how much has not.
    /// </summary>
    /// <param name="position">From an earlier reply, so that what others have written since is not waited for.</param>
    Task<FlushReply> FlushAsync(long? position, CancellationToken cancel);

    /// <summary>Gives the unit of each of these sensors that has one.</summary>
    Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel);

    /// <summary>Says what became of those samples of an <see cref="ImportId.Run"/> that have left the spool.</summary>
    Task<ImportCounts> ImportCountsAsync(long run, CancellationToken cancel);

    /// <summary>Gives the <see cref="ImportId.Origin"/> of every import that has stored a sample.</summary>
    Task<List<ulong>> ImportOriginsAsync(CancellationToken cancel);
}
