using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>The periods of 30 days from First to Last, counted from the epoch. The properties are keys in the ledger.</summary>
internal sealed record Periods(long First, long Last)
{
    private const long Day = 86_400 * Timestamps.NanosecondsPerSecond;

    /// <summary>Those in which live samples lie.</summary>
    public static Periods Around(long now) => new(Of(now - Day), Of(now + Day));

    public static long Of(long time) => Timestamps.FloorDivide(time, 30 * Day);

    /// <summary>Is zero for one of these periods.</summary>
    public long DistanceTo(long period) => Math.Max(0, Math.Max(First - period, period - Last));
}

/// <summary>
/// The share of some records' samples that goes into one block. The store makes an insert for each month and table, so
/// samples of hundreds of months would keep live ones waiting. Such records go in slices, from the present outwards.
/// The properties are keys in the ledger.
/// </summary>
/// <param name="Before">What the earlier slices had. It is null for the first, which also has the names and gaps.</param>
/// <param name="After">What this slice and the earlier ones have together.</param>
/// <param name="IsLast">Whether nothing is left for a further one.</param>
internal sealed record TimeSlice(Periods? Before, Periods After, bool IsLast)
{
    /// <summary>A block of this many takes about as long as one that is full.</summary>
    public const int MaxPeriods = 24;

    public static bool AreTooSpread(ReadOnlySpan<long> times) => PeriodsOf(times).Count > MaxPeriods;

    public static TimeSlice First(long now) => new(Before: null, Periods.Around(now), IsLast: false);

    /// <param name="times">Those of all samples of the records.</param>
    public static TimeSlice Next(Periods sent, ReadOnlySpan<long> times)
    {
        long[] unsent = [.. PeriodsOf(times).Where(period => sent.DistanceTo(period) > 0).OrderBy(sent.DistanceTo)];
        long[] covered = [sent.First, sent.Last, .. unsent.Take(MaxPeriods)];
        return new TimeSlice(sent, new Periods(covered.Min(), covered.Max()), IsLast: unsent.Length <= MaxPeriods);
    }

    public bool Has(long time)
    {
        long period = Periods.Of(time);
        return After.DistanceTo(period) == 0 && Before?.DistanceTo(period) is not 0;
    }

    private static HashSet<long> PeriodsOf(ReadOnlySpan<long> times)
    {
        HashSet<long> periods = [];
        long previous = long.MinValue;
        foreach (long time in times)
        {
            long period = Periods.Of(time);
            if (period != previous)
            {
                periods.Add(period);
                previous = period;
            }
        }

        return periods;
    }
}
