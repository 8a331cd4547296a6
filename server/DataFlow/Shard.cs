using SciTS.Ingest.Spool;
using SciTS.Store.Corrections;
using SciTS.Store.Shards;

namespace SciTS.Server.DataFlow;

/// <summary>The way from the spool to one ClickHouse. A store without a cluster has one.</summary>
internal sealed record Shard(Drain Drain, FencedWriter Writer, ShardConnection Connection);
