using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>Chooses the tiers that answer a window, and warns of those that no longer have its times.</summary>
internal static class TierChoice
{
    // Reading one more table takes ClickHouse about as long as reading an hour of this many slow-control sensors.
    private const int FewSensors = 20;

    public static List<TierPart> Plan(Window window, Buckets buckets, int sensors, Expiry expiry)
    {
        var times = new SqlWindow(window.From, window.To);
        List<TierPart> plan = TierPlan.Split(times, buckets.Grain, Tier.Rollups);

        // Where raw samples are read anyway, they can take over the minutes of the two hours at the ends.
        bool areMinutesOnlyAtEnds =
            plan[^1].Tier == Tier.Hour || (buckets.Fits(Tier.Hour) && window.Length <= Tier.Hour.Width.Nanoseconds());
        bool canSpareMinutes = plan[0].Tier == Tier.Raw && areMinutesOnlyAtEnds && sensors <= FewSensors;
        if (canSpareMinutes && !expiry.HasExpired(Tier.Raw, window.From))
        {
            return TierPlan.Split(times, buckets.Grain, [Tier.Hour]);
        }

        return plan;
    }

    public static IEnumerable<string> RetentionWarnings(Query query, Buckets buckets, Expiry expiry)
    {
        bool asksCounters =
            query.Functions.Contains(QueryFunction.Increase) || query.Functions.Contains(QueryFunction.Rate);
        if (asksCounters && expiry.HasExpired(Tier.Raw, query.Window.From))
        {
            long rawFrom =
                Timestamps.BucketStart(expiry.StartOf(Tier.Raw), Tier.Hour.Width) + Tier.Hour.Width.Nanoseconds();
            yield return $"Raw samples before {Timestamps.Format(rawFrom)} have expired, so a counter's "
                + "increase is too low there wherever it was reset.";
        }

        var times = new SqlWindow(query.Window.From, query.Window.To);
        List<TierPart> plan = TierPlan.Split(times, buckets.Grain, query.NeedsRawSamples ? [] : Tier.Rollups);
        foreach (TierPart part in Enumerable.Reverse(plan))
        {
            long earliest = (long)part.Start.Value!;
            if (!expiry.HasExpired(part.Tier, earliest))
            {
                continue;
            }

            string warning =
                $"The answer may be incomplete: it needs the '{part.Tier.Name}' tier at {Timestamps.Format(earliest)}, "
                + $"which is kept for {Durations.Format(expiry.RetentionOf(part.Tier))}.";
            Tier? coarser = Tier.All.FirstOrDefault(tier =>
                tier.Width > part.Tier.Width && !expiry.HasExpired(tier, earliest)
            );
            if (coarser is not null)
            {
                warning += $" Rollups still answer a window and buckets of whole {coarser.Name}s.";
            }

            yield return warning;
        }
    }
}
