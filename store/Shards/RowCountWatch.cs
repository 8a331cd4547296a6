using SciTS.Core.ClickHouse;

namespace SciTS.Store.Shards;

/// <summary>
/// Notices raw samples that were inserted or dropped by hand, which no writer announces. It compares the table's rows
/// with those that this process has inserted, whenever no block is under way.
/// </summary>
internal sealed class RowCountWatch
{
    private volatile Progress progress = new(Rows: 0, IsWriting: false);
    private long? otherRows;

    public void BeginBlock() => progress = progress with { IsWriting = true };

    /// <summary>A block that is written again counts once.</summary>
    public void EndBlock(long rows)
    {
        if (progress.IsWriting)
        {
            progress = new Progress(progress.Rows + rows, IsWriting: false);
        }
    }

    /// <param name="mayShrink">Whether a retention removes rows.</param>
    /// <returns>Whether the table has changed in another way since the last call.</returns>
    public async Task<bool> HasChangedAsync(ClickHouseSession session, bool mayShrink, CancellationToken cancel)
    {
        Progress before = progress;
        if (before.IsWriting)
        {
            return false;
        }

        // Unlike count(), this reads no rows after a delete either.
        long rows = await session.NumberAsync(
            $"SELECT total_rows FROM system.tables WHERE database = currentDatabase() AND name = '{Tier.Raw.Table}'",
            cancel
        );
        if (!ReferenceEquals(before, progress))
        {
            return false;
        }

        long? expected = otherRows;
        otherRows = rows - before.Rows;
        return otherRows > expected || (otherRows < expected && !mayShrink);
    }

    private sealed record Progress(long Rows, bool IsWriting);
}
