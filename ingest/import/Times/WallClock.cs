using NodaTime;
using NodaTime.TimeZones;
using SciTS.Core;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>The zone that a heading states.</summary>
/// <param name="Region">For an abbreviation, a place that uses it for a part of the year.</param>
internal sealed record StatedZone(DateTimeZone Zone, DateTimeZone? Region = null);

/// <summary>Turns times that name no zone into UTC.</summary>
/// <param name="stated">The zone that the file states for all of them.</param>
internal sealed class WallClock(ReadContext context, StatedZone? stated = null)
{
    private const long MaxNanoseconds = long.MaxValue - ParsedTime.Day;

    private readonly DateTimeZone? zone = stated?.Zone ?? context.Options.Zone;

    // Caches the last lookup: wall times in [From, To) have this offset and no other.
    private (long From, long To, long Offset) cached;
    private bool noted;

    /// <returns>False if it has stopped the import.</returns>
    public bool TryToUtc(long wall, RowOrder order, out SampleTime time)
    {
        if (!noted)
        {
            noted = true;
            RefuseToIgnorePreamble();
            context.Note($"the times name no zone, and are taken as {DescribeZone()}");
        }

        long? offset = OffsetAt(wall, order);
        if (wall != order.Previous)
        {
            order.Step = (wall - order.Previous) ?? 0;
        }

        order.Previous = wall;
        time = new SampleTime(wall - (offset ?? 0), wall);
        if (offset is null)
        {
            return false;
        }

        return stated?.Region is null || IsInSeason(stated.Region, time);
    }

    private string DescribeZone()
    {
        if (zone is null)
        {
            return "UTC; --timezone says otherwise";
        }

        return stated is null ? zone.Id : $"{zone.Id}, as their heading says";
    }

    private long? OffsetAt(long wall, RowOrder order)
    {
        if (zone is null)
        {
            return 0;
        }

        if (wall >= cached.From && wall < cached.To)
        {
            return cached.Offset;
        }

        return LookUp(zone, wall, order);
    }

    // A zone in the preamble may be that of the times or only that of the site, so the user must say.
    private void RefuseToIgnorePreamble()
    {
        if (zone is not null || context.ZoneInPreamble is not var (named, line))
        {
            return;
        }

        const string AsUtc = "If they are in UTC, pass --timezone UTC.";
        string problem = $"the times name no zone, but {context.LineWord} {line} names {named ?? "one"}";
        if (named is null)
        {
            throw context.Error(problem, $"Give their zone with --timezone, such as Europe/Berlin or +01:00. {AsUtc}");
        }

        throw context.Error(problem, $"If the times are in that zone, pass --timezone {named}. {AsUtc}");
    }

    // People write CET for a clock that keeps summer time too.
    private bool IsInSeason(DateTimeZone region, SampleTime time)
    {
        Offset written = zone!.MinOffset;
        if (region.GetUtcOffset(NodaConstants.UnixEpoch.PlusNanoseconds(time.Utc)) == written)
        {
            return true;
        }

        return context.Stop(
            "the heading names a zone that is not in use at this time of the year",
            $"If the clock keeps summer time, pass --timezone {region.Id}. If not, pass --timezone {written:m}."
        );
    }

    private static long Nanoseconds(Instant instant) =>
        (long)Int128.Clamp((instant - NodaConstants.UnixEpoch).ToInt128Nanoseconds(), -MaxNanoseconds, MaxNanoseconds);

    private static string Format(long wall) => Timestamps.Format(wall).TrimEnd('Z').Replace('T', ' ');

    private long? LookUp(DateTimeZone rules, long wall, RowOrder order)
    {
        ZoneLocalMapping mapping = rules.MapLocal(NodaConstants.UnixEpoch.PlusNanoseconds(wall).InUtc().LocalDateTime);
        return mapping.Count switch
        {
            0 => OffsetInSkippedHour(mapping, wall),
            1 => CacheOffset(mapping.EarlyInterval),
            _ => OffsetInRepeatedHour(mapping, wall, order),
        };
    }

    private long CacheOffset(ZoneInterval interval)
    {
        // The range stops a day short of each change, so that times near a change are looked up one by one.
        cached = (long.MinValue, long.MaxValue, interval.WallOffset.Nanoseconds);
        if (interval.HasStart)
        {
            cached.From = Nanoseconds(interval.Start) + ParsedTime.Day;
        }

        if (interval.HasEnd)
        {
            cached.To = Nanoseconds(interval.End) - ParsedTime.Day;
        }

        return cached.Offset;
    }

    private long? OffsetInSkippedHour(ZoneLocalMapping mapping, long wall)
    {
        Offset before = mapping.EarlyInterval.WallOffset;
        if (context.Options.ShiftMissingHour)
        {
            return before.Nanoseconds;
        }

        context.Stop(
            $"there is no {Format(wall)} in {mapping.Zone.Id}: the clocks skipped that hour",
            "If the logger ignores summer time, pass its offset, "
                + $"such as --timezone {before:m}. If it changed late, pass --shift-missing-hour."
        );
        return null;
    }

    private long? OffsetInRepeatedHour(ZoneLocalMapping mapping, long wall, RowOrder order)
    {
        long earlier = mapping.EarlyInterval.WallOffset.Nanoseconds;
        long later = mapping.LateInterval.WallOffset.Nanoseconds;
        RepeatedHour? meaning = context.Options.RepeatedHour;
        if (meaning == RepeatedHour.InOrder)
        {
            long hourStart = Nanoseconds(mapping.LateInterval.Start) + later;
            meaning = ByOrder(wall, order, hourStart, hourLength: earlier - later);
        }

        if (meaning is null)
        {
            StopAtRepeatedHour(wall, mapping.Zone);
            return null;
        }

        return meaning == RepeatedHour.Earlier ? earlier : later;
    }

    private void StopAtRepeatedHour(long wall, DateTimeZone rules)
    {
        string problem = $"{Format(wall)} is ambiguous: the clocks of {rules.Id} repeated that hour";
        if (context.Options.RepeatedHour == RepeatedHour.InOrder)
        {
            context.Stop(
                $"{problem}, and the rows around it are not in the order of time",
                "Put the oldest row first, or pass --repeated-hour earlier or later."
            );
            return;
        }

        context.Stop(
            problem,
            "Pass --repeated-hour in-order if the rows are in the order of time, "
                + "or else --repeated-hour earlier or later."
        );
    }

    private static RepeatedHour? ByOrder(long wall, RowOrder order, long hourStart, long hourLength)
    {
        if (order.Previous is not { } previous || previous < hourStart)
        {
            order.Occurrence = 1;
        }
        else if (previous >= hourStart + hourLength)
        {
            return null;
        }
        else if (wall < previous || (wall == previous && order.Step >= hourLength))
        {
            // With hourly rows, the step back shows only as the same time twice.
            order.Occurrence++;
        }

        return order.Occurrence switch
        {
            1 => RepeatedHour.Earlier,
            2 => RepeatedHour.Later,
            _ => null,
        };
    }
}
