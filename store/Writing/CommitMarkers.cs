using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>Looks for the rows by which a block's inserts show that they have arrived.</summary>
internal sealed class CommitMarkers(ClickHouseSession session, Block block)
{
    public async Task<bool> ExistsAsync(Tier tier, Month month, CancellationToken cancel) =>
        await session.NumberAsync($"SELECT count() {MarkerOf(tier, month)}", cancel) > 0;

    /// <returns>Null if the raw samples have not arrived, and empty if they went in as they were.</returns>
    public async Task<string?> VerdictAsync(Month month, CancellationToken cancel)
    {
        List<string> texts = await session.RowsAsync(
            $"SELECT text {MarkerOf(Tier.Raw, month)} ORDER BY value",
            row => row.GetString(0),
            cancel
        );
        return texts.FirstOrDefault();
    }

    // ClickHouse would turn a condition on toYYYYMM into times, which overflow in the first and the last month.
    private string MarkerOf(Tier tier, Month month) =>
        $"FROM {tier.Table} WHERE sensor_id = {block.WriterId} "
        + $"AND _partition_id = '{month.Number}' AND {tier.BlockNumberColumn} >= {block.Number}";
}
