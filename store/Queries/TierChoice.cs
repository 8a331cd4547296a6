using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Chooses the tiers that answer a query, and warns of those that no longer have its times.</summary>
internal sealed class TierChoice
{
    // Reading one more table takes ClickHouse about as long as reading an hour of this many slow-control sensors.
    private const int FewSensors = 20;

    private readonly IReadOnlyDictionary<Tier, TimeSpan> retention;
    private readonly bool countersNeedRollups;

    public TierChoice(Query query, Buckets buckets, int sensors, IReadOnlyDictionary<Tier, TimeSpan> retention)
    {
        this.retention = retention;
        var window = new SqlWindow(query.Window.From, query.Window.To);
        SqlInteger every = buckets.Grain;
        bool asksCounters =
            query.Functions.Contains(QueryFunction.Increase) || query.Functions.Contains(QueryFunction.Rate);
        countersNeedRollups = asksCounters && HasExpired(Tier.Raw, query.Window.From);
        long hour = Tier.Hour.Width.Nanoseconds();
        CountersRawFrom = countersNeedRollups
            ? ((SqlInteger)(Timestamps.Now - retention[Tier.Raw].Nanoseconds())).RoundUpTo(hour)
            : window.From.RoundDownTo(hour);
        Plan = TierPlan.Split(window, every, query.NeedsRawSamples ? [] : Tier.Rollups);
        if (Plan.Count == Tier.All.Count && sensors <= FewSensors && !HasExpired(Tier.Raw, query.Window.From))
        {
            Plan = TierPlan.Split(window, every, [Tier.Hour]);
        }
    }

    public List<TierPart> Plan { get; }

    /// <inheritdoc cref="Selection.CountersRawFrom"/>
    public SqlInteger CountersRawFrom { get; }

    public IEnumerable<string> RetentionWarnings()
    {
        if (countersNeedRollups)
        {
            yield return $"Raw samples before {Timestamps.Format((long)CountersRawFrom.Value!)} have expired, so a counter's "
                + "increase is too low there wherever it was reset.";
        }

        foreach (TierPart part in Enumerable.Reverse(Plan))
        {
            long earliest = (long)part.Start.Value!;
            if (!HasExpired(part.Tier, earliest))
            {
                continue;
            }

            string warning =
                $"The answer may be incomplete: it needs the '{part.Tier.Name}' tier at {Timestamps.Format(earliest)}, "
                + $"which is kept for {Durations.Format(retention[part.Tier])}.";
            Tier? coarser = Tier.All.FirstOrDefault(tier =>
                tier.Width > part.Tier.Width && !HasExpired(tier, earliest)
            );
            if (coarser is not null)
            {
                warning += $" Rollups still answer a window and buckets of whole {coarser.Name}s.";
            }

            yield return warning;
        }
    }

    private bool HasExpired(Tier tier, long time) =>
        retention.TryGetValue(tier, out TimeSpan kept) && time < Timestamps.Now - kept.Nanoseconds();
}
