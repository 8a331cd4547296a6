using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>The times [From, To), in nanoseconds.</summary>
internal readonly record struct SqlWindow(SqlInteger From, SqlInteger To)
{
    public bool IsKnownToBeEmpty => From.Value >= To.Value;
}

/// <summary>The times that one tier answers: a window, less the middle that a coarser tier answers.</summary>
/// <param name="Middle">If it ends before it begins, it is empty.</param>
internal sealed record TierPart(Tier Tier, SqlWindow Window, SqlWindow? Middle = null)
{
    /// <summary>The earliest time that the tier answers.</summary>
    public SqlInteger Start => Middle is { } middle && middle.From == Window.From ? middle.To : Window.From;

    /// <summary>The stretches of time that it consists of. It needs times that are known outside ClickHouse.</summary>
    public IEnumerable<TierPart> Ends
    {
        get
        {
            SqlWindow[] ends = Middle is { } middle
                ? [Window with { To = middle.From }, Window with { From = middle.To }]
                : [Window];
            return ends.Where(end => !end.IsKnownToBeEmpty).Select(end => new TierPart(Tier, end));
        }
    }

    /// <summary>The condition on the <c>time</c> column of the tier's table.</summary>
    public string TimeCondition
    {
        get
        {
            string inWindow = $"{TimeIs(">=", Window.From)} AND {TimeIs("<", Window.To)}";
            if (Middle is not { } middle)
            {
                return $"({inWindow})";
            }

            return $"({inWindow}\n  AND ({TimeIs("<", middle.From)} OR {TimeIs(">=", middle.To)}))";
        }
    }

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
            // Each end comes straight from the window's. ClickHouse plans a view twice as slowly if they build on each
            // other.
            long width = tier.Width.Nanoseconds();
            SqlInteger firstBucket = every.IfMultipleOf(width, window.From.RoundUpTo(width), otherwise: window.To);
            SqlInteger from = name($"{tier.Name}s_from", firstBucket);
            SqlInteger to = name($"{tier.Name}s_to", window.To.RoundDownTo(width));
            var inner = new SqlWindow(from, to);
            if (inner.IsKnownToBeEmpty)
            {
                break;
            }

            if (inner != outer)
            {
                plan.Add(new TierPart(finer, outer, inner));
            }

            finer = tier;
            outer = inner;
        }

        plan.Add(new TierPart(finer, outer));
        return plan;
    }
}
