using SciTS.Core;

namespace SciTS.Store.Stored;

/// <summary>Says which times each tier may have lost to its retention.</summary>
/// <param name="retention">A tier that is not named keeps everything.</param>
internal sealed class Expiry(IReadOnlyDictionary<Tier, TimeSpan> retention)
{
    private readonly long now = Timestamps.Now;

    public TimeSpan RetentionOf(Tier tier) => retention[tier];

    /// <summary>Gives the earliest time that the tier is sure to have.</summary>
    public long StartOf(Tier tier) =>
        retention.TryGetValue(tier, out TimeSpan kept) ? now - kept.Nanoseconds() : long.MinValue;

    public bool HasExpired(Tier tier, long time) => time < StartOf(tier);
}
