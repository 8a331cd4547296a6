using NodaTime;
using NodaTime.TimeZones;

namespace SciTS.Core.Questions;

/// <summary>Buckets that begin when a zone's clocks show a multiple of their width, as days do at midnight.</summary>
public static class LocalBuckets
{
    /// <summary>Gives the rising edges of the buckets that overlap the window.</summary>
    /// <returns>Null if they are the same as in UTC.</returns>
    public static long[]? EdgesOf(Window window, TimeSpan every, DateTimeZone zone)
    {
        long width = every.Nanoseconds();
        Int128 margin = (Int128)width + TimeSpan.FromDays(1).Nanoseconds();
        long from = long.CreateSaturating(window.From - margin);
        long to = long.CreateSaturating(window.To + margin);
        if (
            zone.GetZoneIntervals(Zones.InstantAt(from), Zones.InstantAt(to))
                .All(period => period.WallOffset.Nanoseconds % width == 0)
        )
        {
            return null;
        }

        long first = Timestamps.FloorDivide(from, width);
        long last = Timestamps.FloorDivide(to, width);
        if (last - first > QueryLimits.LocalBuckets)
        {
            throw new InputException(
                $"With a time zone, a query may have at most {QueryLimits.LocalBuckets} buckets.",
                "Ask for a shorter window, or for wider buckets."
            );
        }

        SortedSet<long> edges = [];
        for (long number = first; number <= last; number++)
        {
            edges.UnionWith(TimesShowing(long.CreateSaturating((Int128)number * width), width, zone));
        }

        long start = edges.LastOrDefault(edge => edge <= window.From, window.From);
        long end = edges.FirstOrDefault(edge => edge > window.To, window.To);
        return [start, .. edges.Where(edge => edge > start && edge < end), end];
    }

    private static long[] TimesShowing(long clock, long width, DateTimeZone zone)
    {
        ZoneLocalMapping mapping = zone.MapLocal(Zones.InstantAt(clock).InUtc().LocalDateTime);
        if (mapping.Count == 0)
        {
            return [Zones.TimeOf(mapping.LateInterval.Start)];
        }

        // When the clocks go back, a short bucket comes twice, and a long one grows.
        long early = Zones.TimeOf(mapping.First().ToInstant());
        long late = Zones.TimeOf(mapping.Last().ToInstant());
        return late - early >= width ? [early, late] : [early];
    }
}
