using SciTS.Core;
using SciTS.Store.Shards;

namespace SciTS.Store.Corrections;

/// <summary>The sessions on all shards, for one piece of a correction's work.</summary>
/// <param name="afterChange">Is told the table after each statement that changes one.</param>
public sealed class StoreEditor(IEnumerable<ShardConnection> shards, StoreSettings settings, Action<string> afterChange)
    : IDisposable
{
    internal IReadOnlyList<ShardEditor> Shards { get; } =
    [.. shards.Select(shard => new ShardEditor(shard, settings, afterChange))];

    /// <summary>It has the journal, and is asked about all shards.</summary>
    internal ShardEditor First => Shards[0];

    public void Dispose()
    {
        foreach (ShardEditor shard in Shards)
        {
            shard.Dispose();
        }
    }

    /// <summary>Gives the shard to which a sensor's new samples go.</summary>
    internal ShardEditor HomeOf(ulong sensor) => Shards[(int)(sensor % (ulong)Shards.Count)];

    /// <summary>Gives the first whole hour of which a tier loses nothing during the next hour.</summary>
    internal long KeptFrom(Tier tier)
    {
        long from = Slice.AllTime.From;
        foreach (ShardEditor editor in Shards)
        {
            if (editor.Shard.Retention.TryGetValue(tier, out TimeSpan kept))
            {
                from = Math.Max(from, Slice.CeilingHour(Timestamps.Now - kept.Nanoseconds() + Slice.Hour));
            }
        }

        return from;
    }
}
