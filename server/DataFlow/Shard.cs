using SciTS.Ingest.Spool;
using SciTS.Store.Shards;

namespace SciTS.Server.DataFlow;

/// <summary>The way from the spool to one ClickHouse. A store without a cluster has one.</summary>
internal sealed record Shard(Drain Drain, ShardConnection Connection);
