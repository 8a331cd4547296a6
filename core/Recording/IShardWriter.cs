namespace SciTS.Core.Recording;

/// <summary>One shard of the store, as the spool's drain sees it. A store without a cluster has one shard.</summary>
public interface IShardWriter
{
    /// <summary>Why the shard takes no writes, or null while it does. Any thread may ask.</summary>
    string? Failure { get; }

    /// <summary>Makes the shard ready for writing. It does nothing while the shard works.</summary>
    /// <returns>Every id that the shard's database goes by.</returns>
    /// <exception cref="InputException">This program must not write to that database.</exception>
    Task<IReadOnlyList<Guid>> ConnectAsync(CancellationToken cancel);

    /// <summary>
    /// Takes the block that <see cref="WriteAsync"/> is to store. It may reorder the block's samples.
    /// </summary>
    void Load(Block block);

    /// <summary>
    /// Returns when every row is on the shard's disk, or refused for good. After an exception it is called again, and
    /// must then store no row twice.
    /// </summary>
    /// <param name="setAside">
    /// Keeps rows that are refused for good. It is called before the gap that names them is stored.
    /// </param>
    Task<BlockResult> WriteAsync(Action<RefusedRows> setAside, CancellationToken cancel);

    /// <summary>Is called after a whole step, because a server that answers may still refuse every insert.</summary>
    void ReportSuccess();

    void ReportFailure(Exception failure);
}
