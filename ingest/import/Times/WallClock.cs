using NodaTime;
using NodaTime.TimeZones;
using SciTS.Core;

namespace SciTS.Ingest.Import.Times;

/// <summary>A sample's time, in nanoseconds since 1970.</summary>
/// <param name="Written">Before a zone was applied.</param>
internal readonly record struct Moment(long Utc, long Written)
{
    public static Moment At(long utc) => new(utc, utc);
}

/// <summary>The course of one series' times, which shows where the clocks went back.</summary>
internal sealed class RowOrder
{
    public long? Previous { get; set; }

    public long Step { get; set; }

    /// <summary>In the repeated hour, which time round it is.</summary>
    public int Round { get; set; }
}

/// <summary>The zone that a heading states.</summary>
/// <param name="Region">For an abbreviation, a place that uses it for a part of the year.</param>
internal sealed record StatedZone(DateTimeZone Zone, DateTimeZone? Region = null);

/// <summary>Turns times that name no zone into UTC.</summary>
/// <param name="stated">The zone that the file states for all of them.</param>
internal sealed class WallClock(Reading reading, StatedZone? stated = null)
{
    private const long Farthest = long.MaxValue - WrittenTime.Day;

    private readonly DateTimeZone? zone = stated?.Zone ?? reading.Options.Zone;

    // Wall times in [from, to) have this offset, and no other.
    private (long From, long To, long Offset) plain;
    private bool noted;

    public bool TryPlace(long wall, RowOrder order, out Moment time)
    {
        if (!noted)
        {
            noted = true;
            RefuseToIgnorePreamble();
            reading.Note(
                zone is null
                    ? "the times name no zone, and are taken as UTC; --timezone says otherwise"
                    : "the times name no zone, and are taken as "
                        + $"{zone.Id}{(stated is null ? "" : ", as their heading says")}"
            );
        }

        long? offset =
            zone is null ? 0
            : wall >= plain.From && wall < plain.To ? plain.Offset
            : LookUp(zone, wall, order);
        if (wall != order.Previous)
        {
            order.Step = (wall - order.Previous) ?? 0;
        }

        order.Previous = wall;
        time = new Moment(wall - (offset ?? 0), wall);
        return offset is not null && (stated?.Region is null || IsInSeason(stated.Region, time));
    }

    // The line may tell the zone of the times, or only that of the place.
    private void RefuseToIgnorePreamble()
    {
        if (zone is not null || reading.ZoneInPreamble is not var (named, line))
        {
            return;
        }

        const string AsUtc = "If they are in UTC, pass --timezone UTC.";
        string problem = $"the times name no zone, but {reading.LineWord} {line} names {named ?? "one"}";
        throw named is null
            ? reading.Error(problem, $"Give their zone with --timezone, such as Europe/Berlin or +01:00. {AsUtc}")
            : reading.Error(problem, $"If the times are in that zone, pass --timezone {named}. {AsUtc}");
    }

    // People write CET for a clock that keeps summer time too.
    private bool IsInSeason(DateTimeZone region, Moment time)
    {
        Offset written = zone!.MinOffset;
        return region.GetUtcOffset(NodaConstants.UnixEpoch.PlusNanoseconds(time.Utc)) == written
            || reading.Stop(
                "the heading names a zone that is not in use at this time of the year",
                $"If the clock keeps summer time, pass --timezone {region.Id}. If not, pass --timezone {written:m}."
            );
    }

    private static long Nanoseconds(Instant instant) =>
        (long)Int128.Clamp((instant - NodaConstants.UnixEpoch).ToInt128Nanoseconds(), -Farthest, Farthest);

    private long? LookUp(DateTimeZone rules, long wall, RowOrder order)
    {
        ZoneLocalMapping mapping = rules.MapLocal(NodaConstants.UnixEpoch.PlusNanoseconds(wall).InUtc().LocalDateTime);
        ZoneInterval early = mapping.EarlyInterval;
        ZoneInterval late = mapping.LateInterval;
        string Written() => Timestamps.Format(wall).TrimEnd('Z').Replace('T', ' ');
        if (mapping.Count == 1)
        {
            // Within a day of a change, each time is looked up.
            long from = early.HasStart ? Nanoseconds(early.Start) + WrittenTime.Day : long.MinValue;
            plain = (
                from,
                early.HasEnd ? Nanoseconds(early.End) - WrittenTime.Day : long.MaxValue,
                early.WallOffset.Nanoseconds
            );
            return plain.Offset;
        }

        if (mapping.Count == 0 && !reading.Options.ShiftMissingHour)
        {
            _ = reading.Stop(
                $"there is no {Written()} in {rules.Id}: the clocks skipped that hour",
                "If the logger ignores summer time, pass its offset, "
                    + $"such as --timezone {early.WallOffset:m}. If it changed late, pass --shift-missing-hour."
            );
            return null;
        }

        RepeatedHour? meaning = mapping.Count == 0 ? RepeatedHour.Earlier : reading.Options.RepeatedHour;
        bool inOrder = meaning == RepeatedHour.InOrder;
        if (inOrder)
        {
            meaning = ByOrder(
                wall,
                order,
                Nanoseconds(late.Start) + late.WallOffset.Nanoseconds,
                (early.WallOffset - late.WallOffset).Nanoseconds
            );
        }

        if (meaning is null)
        {
            _ = reading.Stop(
                $"{Written()} is ambiguous: the clocks of {rules.Id} repeated that "
                    + $"hour{(inOrder ? ", and the rows around it are not in the order of time" : "")}",
                inOrder
                    ? "Put the oldest row first, or pass --repeated-hour earlier or later."
                    : "Pass --repeated-hour in-order if the rows are in the order of time, "
                        + "or else --repeated-hour earlier or later."
            );
            return null;
        }

        return (meaning == RepeatedHour.Earlier ? early : late).WallOffset.Nanoseconds;
    }

    private static RepeatedHour? ByOrder(long wall, RowOrder order, long hourStart, long hourLength)
    {
        if (order.Previous is not { } previous || previous < hourStart)
        {
            order.Round = 1;
        }
        else if (previous >= hourStart + hourLength)
        {
            return null;
        }
        else if (wall < previous || (wall == previous && order.Step >= hourLength))
        {
            // In hourly rows, the same time twice is the step back.
            order.Round++;
        }

        return order.Round switch
        {
            1 => RepeatedHour.Earlier,
            2 => RepeatedHour.Later,
            _ => null,
        };
    }
}
