using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Store.Schemas;

namespace SciTS.Store.Shards;

/// <summary>The sessions on one shard, which stay open for as long as its address is the same.</summary>
internal sealed class ShardSessions(ServerAddress address, StoreSettings settings) : IDisposable
{
    /// <summary>
    /// These overrule whatever the server's profile says, since storing a block once depends on them.
    /// </summary>
    public static readonly Dictionary<string, object> WriteSettings = new(Schema.WithoutAbsentReplicas)
    {
        ["async_insert"] = 0,
        ["insert_deduplicate"] = 1,
        ["input_format_skip_unknown_fields"] = 0,
        ["optimize_on_insert"] = 0,
        ["use_query_cache"] = 0,
        ["skip_unavailable_shards"] = 0,
        // The first replica is the one that is written, so it has every sample that a new one may repeat.
        ["load_balancing"] = "in_order",
        ["fallback_to_stale_replicas_for_distributed_queries"] = 0,
    };

    public Uri Endpoint => address.Endpoint;

    public ClickHouseSession Writer { get; } = new(address, WriteSettings, settings.Database);

    public ClickHouseSession Reader { get; } = OpenReader(address, settings, skipsUnusedShards: false);

    /// <summary>Its queries go only to the shards that their sensors' ids say.</summary>
    public ClickHouseSession SelectiveReader { get; } = OpenReader(address, settings, skipsUnusedShards: true);

    public void Dispose()
    {
        Writer.Dispose();
        Reader.Dispose();
        SelectiveReader.Dispose();
    }

    private static ClickHouseSession OpenReader(ServerAddress address, StoreSettings settings, bool skipsUnusedShards)
    {
        Dictionary<string, object> readSettings = new()
        {
            ["max_query_size"] = 64 << 20,
            ["max_execution_time"] = settings.QueryTime.TotalSeconds,
            ["cancel_http_readonly_queries_on_client_close"] = 1,
            ["readonly"] = 2,
            ["optimize_skip_unused_shards"] = Convert.ToInt32(skipsUnusedShards),
            // Whatever the server's profile says, an answer is whole or there is none.
            ["skip_unavailable_shards"] = 0,
            ["fallback_to_stale_replicas_for_distributed_queries"] = 0,
            // The first replica is the one that is written, so it has the newest samples.
            ["load_balancing"] = "in_order",
        };
        return new ClickHouseSession(address, readSettings, settings.ReadingDatabase);
    }
}
