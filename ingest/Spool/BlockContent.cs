using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>The records of a block, read into one.</summary>
internal sealed class BlockContent(int capacity)
{
    public Block Block { get; set; } = null!;

    /// <summary>Whether an earlier run may have sent some of it.</summary>
    public bool IsResumed { get; set; }

    public Delivery Delivery { get; } = new(capacity);

    /// <summary>
    /// When each of the delivery's catalog changes was accepted. The later one wins, whichever reaches the store first.
    /// </summary>
    public List<long> CatalogTimes { get; } = [];

    public List<long> GapTimes { get; } = [];

    /// <summary>Those of its gaps that stand for records which could not be read.</summary>
    public List<Gap> Damage { get; } = [];

    public void AddDamage(Gap gap)
    {
        Damage.Add(gap);
        Delivery.Gaps.Add(gap);
        GapTimes.Add(gap.End);
    }
}
