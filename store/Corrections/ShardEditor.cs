using System.Data.Common;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Store.Shards;
using SciTS.Store.Writing;

namespace SciTS.Store.Corrections;

/// <summary>Runs a correction's statements on one shard. A change is on its disk when the call returns.</summary>
/// <param name="afterChange">Is told the table after each statement that changes one.</param>
internal sealed class ShardEditor(ShardConnection shard, StoreSettings settings, Action<string> afterChange)
    : IDisposable
{
    private const int SpillBytes = 256 << 20;

    private static readonly Dictionary<string, object> Settings = new(ShardSessions.WriteSettings)
    {
        ["max_query_size"] = 64 << 20,
        ["max_execution_time"] = 0,
        ["max_partitions_per_insert_block"] = 0,
        ["max_partition_size_to_drop"] = 0,
        ["max_bytes_before_external_group_by"] = SpillBytes,
        // The tables sync a mutation's parts as they do a merge's, so it is durable once it has been waited for.
        ["lightweight_deletes_sync"] = 1,
        ["apply_mutations_on_fly"] = 0,
        ["prefer_column_name_to_alias"] = 1,
        ["parallel_distributed_insert_select"] = 0,
        ["fallback_to_stale_replicas_for_distributed_queries"] = 0,
        ["load_balancing"] = "in_order",
    };

    // ClickHouse refuses a query id while a statement with it is running, even one whose sender was killed.
    private readonly string queryId = $"scits-correction-{settings.Database}";

    public ShardConnection Shard => shard;

    public ClickHouseSession Session { get; } = new(shard.Address, Settings, settings.Database);

    /// <summary>Names a table or view with the rows of all shards.</summary>
    public string OnAllShards(string table) => $"`{settings.ReadingDatabase}`.{table}";

    public Task<long> NumberAsync(string select, CancellationToken cancel) => Session.NumberAsync(select, cancel);

    public Task<List<T>> RowsAsync<T>(string select, Func<DbDataReader, T> decode, CancellationToken cancel) =>
        Session.RowsAsync(select, decode, cancel);

    public Task<List<ulong>> IdsAsync(string select, CancellationToken cancel) =>
        RowsAsync(select, row => row.GetFieldValue<ulong>(0), cancel);

    // With a LIMIT, ClickHouse drops its connections to the other shards, which can end an embedded engine there.
    public async Task<bool> HasRowsAsync(string select, CancellationToken cancel) =>
        await NumberAsync($"SELECT count() FROM ({select})", cancel) > 0;

    /// <summary>What is read before an earlier attempt's statement has ended would be out of date.</summary>
    public Task WaitForEarlierAttemptAsync(CancellationToken cancel) => ExecuteAloneAsync("SELECT 1", cancel);

    public async Task ChangeAsync(string table, string statement, CancellationToken cancel)
    {
        await ExecuteAloneAsync(statement, cancel);
        afterChange(table);
    }

    public Task InsertAsync(string table, string columns, string select, CancellationToken cancel) =>
        ChangeAsync(
            table,
            $"INSERT INTO {table} ({columns}) SETTINGS insert_deduplication_token = '{NewToken()}' {select}",
            cancel
        );

    public async Task InsertAsync(Insert insert, CancellationToken cancel)
    {
        await insert.SendAsync(Session, $"&insert_deduplication_token={NewToken()}", cancel);
        afterChange(insert.Table);
    }

    public async Task DeleteAsync(string table, string condition, CancellationToken cancel)
    {
        // A mutation goes through all parts of the partitions that it is given, even if it finds nothing there.
        List<string> partitions = await RowsAsync(
            $"SELECT DISTINCT _partition_id FROM {table} WHERE {condition}",
            row => row.GetString(0),
            cancel
        );
        foreach (string partition in partitions)
        {
            await ChangeAsync(table, $"DELETE FROM {table} IN PARTITION ID '{partition}' WHERE {condition}", cancel);
        }
    }

    public void Dispose() => Session.Dispose();

    // Without a token of its own, an insert of rows that were deleted would be taken for a repeat.
    private static string NewToken() => $"correction-{Guid.NewGuid():N}";

    private async Task ExecuteAloneAsync(string sql, CancellationToken cancel)
    {
        var backoff = new Backoff(TimeSpan.FromMilliseconds(10), TimeSpan.FromSeconds(1));
        while (true)
        {
            try
            {
                await Session.ExecuteAsync(new Statement(sql) { QueryId = queryId }, cancel);
                return;
            }
            catch (Exception error) when (ClickHouseErrors.CodeOf(error) == ClickHouseErrors.QueryIdInUse)
            {
                await backoff.WaitAsync(cancel);
            }
        }
    }
}
