using SciTS.Core;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>The parts of a window that one tier answers, earliest first.</summary>
internal sealed record TierPart(Tier Tier, IReadOnlyList<Window> Windows);

/// <summary>
/// Shares a window out among the tiers: each takes the whole buckets of what the coarser ones have left.
/// </summary>
internal static class TierPlan
{
    // Reading one more table takes ClickHouse about as long as reading an hour of this many slow-control sensors.
    private const int FewSensors = 20;

    /// <param name="every">
    /// The width of the answer's buckets, which a tier's must divide. Zero if there are none.
    /// </param>
    public static List<TierPart> For(
        Window window,
        TimeSpan every,
        int sensors,
        IReadOnlyDictionary<Tier, TimeSpan> retention
    )
    {
        List<Tier> fitting =
        [
            .. Tier.All.Where(tier => tier != Tier.Raw && every.Ticks % tier.Width.Ticks == 0).Reverse(),
        ];
        List<TierPart> plan = Share(window, fitting);
        if (plan.Count == Tier.All.Count && sensors <= FewSensors && !HasExpired(Tier.Raw, window.From, retention))
        {
            return Share(window, [Tier.Hour]);
        }

        return plan;
    }

    /// <summary>A sentence for each tier that is asked for times which it no longer keeps.</summary>
    public static IEnumerable<string> Warnings(
        IEnumerable<TierPart> plan,
        IReadOnlyDictionary<Tier, TimeSpan> retention
    ) =>
        from part in plan
        where HasExpired(part.Tier, part.Windows[0].From, retention)
        let coarser = Tier.All.FirstOrDefault(tier =>
            tier.Width > part.Tier.Width && !HasExpired(tier, part.Windows[0].From, retention)
        )
        select $"The answer may be incomplete: it needs the '{part.Tier.Name}' tier at "
            + $"{Timestamps.Format(part.Windows[0].From)}, "
            + $"which is kept for {Durations.Format(retention[part.Tier])}."
            + (coarser is null ? "" : $" Rollups still answer a window and buckets of whole {coarser.Name}s.");

    private static bool HasExpired(Tier tier, long time, IReadOnlyDictionary<Tier, TimeSpan> retention) =>
        retention.TryGetValue(tier, out TimeSpan kept) && time < Timestamps.Now - kept.Nanoseconds();

    private static List<TierPart> Share(Window window, List<Tier> rollups)
    {
        List<TierPart> plan = [];
        List<Window> left = [window];
        foreach (Tier tier in rollups)
        {
            List<Window> taken = [.. left.Select(part => part.WholeBuckets(tier.Width)).OfType<Window>()];
            left = [.. left.SelectMany(part => EndsOf(part, tier))];
            plan.Add(new TierPart(tier, taken));
        }

        return [.. plan.Append(new TierPart(Tier.Raw, left)).Where(part => part.Windows.Count > 0)];
    }

    private static IEnumerable<Window> EndsOf(Window window, Tier tier)
    {
        if (window.WholeBuckets(tier.Width) is { } whole)
        {
            return new[] { window with { To = whole.From }, window with { From = whole.To } }.Where(end =>
                end.Length > 0
            );
        }

        return [window];
    }
}
