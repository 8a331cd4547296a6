using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>The times [From, To), in nanoseconds.</summary>
internal readonly record struct SqlWindow(SqlInteger From, SqlInteger To)
{
    public bool IsKnownToBeEmpty => From.Value >= To.Value;
}

/// <summary>The parts of a window that one tier answers, earliest first.</summary>
internal sealed record TierPart(Tier Tier, IReadOnlyList<SqlWindow> Windows)
{
    /// <summary>The condition on the <c>time</c> column of the tier's table.</summary>
    public string TimeCondition =>
        $"({string.Join("\n  OR ", Windows.Select(window => $"{TimeIs(">=", window.From)} AND {TimeIs("<", window.To)}"))})";

    // The constant has the column's own type, which keeps the index usable.
    private string TimeIs(string relation, SqlInteger time)
    {
        if (Tier != Tier.Raw)
        {
            return $"time {relation} fromUnixTimestamp64Second({time.InSeconds()})";
        }

        // Such a constant reaches a shard as text, which ClickHouse cannot read for the very first and last second.
        const long LastSecond = long.MaxValue / Timestamps.NanosecondsPerSecond;
        if (time.InSeconds().Value is { } seconds && Int128.Abs(seconds) >= LastSecond)
        {
            return $"toUnixTimestamp64Nano(time) {relation} {time}";
        }

        return $"time {relation} fromUnixTimestamp64Nano({time})";
    }
}

/// <summary>
/// Shares a window out among the tiers. The coarsest rollup answers the whole buckets in the middle, the next one
/// those on either side of that, and raw samples the ragged ends. The answer is the same as from raw samples alone.
/// </summary>
internal static class TierPlan
{
    /// <param name="every">
    /// The width of the answer's buckets, or zero if it has none. A rollup's width must divide it.
    /// </param>
    /// <param name="rollups">Those that may be used, finest first.</param>
    /// <param name="name">May give a boundary a name, so that a view need not spell it out at each use.</param>
    /// <returns>At least one part, and the finest first.</returns>
    public static List<TierPart> Split(
        SqlWindow window,
        SqlInteger every,
        IEnumerable<Tier> rollups,
        Func<string, SqlInteger, SqlInteger>? name = null
    )
    {
        name ??= (_, boundary) => boundary;
        List<TierPart> plan = [];
        Tier finer = Tier.Raw;
        SqlWindow outer = window;
        foreach (Tier tier in rollups)
        {
            // Where the tier cannot be used or no whole bucket fits, the inner window comes out empty.
            long width = tier.Width.Nanoseconds();
            SqlInteger firstBucket = SqlInteger.Min(outer.From.RoundUpTo(width), outer.To);
            SqlInteger from = name($"{tier.Name}s_from", every.IfMultipleOf(width, firstBucket, otherwise: outer.To));
            SqlInteger to = name($"{tier.Name}s_to", SqlInteger.Max(outer.To.RoundDownTo(width), from));
            var inner = new SqlWindow(from, to);
            if (inner.IsKnownToBeEmpty)
            {
                break;
            }

            AddPart(plan, finer, outer with { To = inner.From }, outer with { From = inner.To });
            finer = tier;
            outer = inner;
        }

        plan.Add(new TierPart(finer, [outer]));
        return plan;
    }

    private static void AddPart(List<TierPart> plan, Tier tier, params SqlWindow[] windows)
    {
        SqlWindow[] needed = [.. windows.Where(window => !window.IsKnownToBeEmpty)];
        if (needed.Length > 0)
        {
            plan.Add(new TierPart(tier, needed));
        }
    }
}
