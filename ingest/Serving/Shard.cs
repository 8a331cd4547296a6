using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Serving;

/// <summary>The way from the spool to one ClickHouse. A store without a cluster has one.</summary>
internal sealed record Shard(SpoolWriter Spool, BlockQueue Queue, StoreConnection Store, Drain Drain)
{
    // A query does not wait for a backlog that is larger.
    private const long AwaitedBacklogBytes = 100 << 20;

    /// <param name="patience">
    /// How long to wait for what has been acknowledged. Null does not expect the last second's to be there.
    /// </param>
    /// <returns>Whether it is known to work, and whether an answer may lack acknowledged samples.</returns>
    public async Task<(bool Flows, bool Lags)> PrepareReadingAsync(TimeSpan? patience, CancellationToken cancel)
    {
        long acknowledged = Spool.End.Position;
        IReadOnlyList<Stretch> backlog = Queue.Ledger.Backlog;
        long afterBacklog = backlog.Count > 0 ? backlog[^1].To.Position : 0;
        long awaitedFrom = Queue.UnsentBytes(to: afterBacklog) > AwaitedBacklogBytes ? afterBacklog : 0;
        bool flows = patience is { } limit
            ? await Drain.FlushAsync(awaitedFrom, acknowledged, limit, cancel)
            : Store.Trouble is null;
        return (
            flows,
            Queue.UnsentBytes(to: patience is not null || Store.Trouble is not null ? acknowledged : afterBacklog) > 0
        );
    }
}
