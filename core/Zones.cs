using System.Globalization;
using System.Text.RegularExpressions;
using NodaTime;
using NodaTime.TimeZones;

namespace SciTS.Core;

/// <summary>Time zones by name. The rules come with NodaTime, so they are the same on every machine.</summary>
public static partial class Zones
{
    /// <param name="name">Such as Europe/Berlin, +01:00, or a zone's name in Windows.</param>
    public static DateTimeZone Named(string name)
    {
        IDateTimeZoneProvider zones = DateTimeZoneProviders.Tzdb;
        string? id = zones.Ids.FirstOrDefault(known => known.Equals(name, StringComparison.OrdinalIgnoreCase))
            ?? TzdbDateTimeZoneSource.Default.WindowsToTzdbIds.GetValueOrDefault(name);

        // Names go before offsets, because the database's signs are reversed: its Etc/GMT+1 lies west of Greenwich.
        if (id is not null)
        {
            return zones[id];
        }

        if (Fixed(BareOffset().Match(name)) is { } offset)
        {
            return offset;
        }

        string? byCity = zones.Ids.FirstOrDefault(known =>
            known.EndsWith($"/{name}", StringComparison.OrdinalIgnoreCase)
        );
        throw new InputException(
            $"{Printable.Quote(name)} is not a time zone.",
            $"Did you mean '{byCity ?? Spelling.Nearest(name, zones.Ids)}'? An offset such as +01:00 works too."
        );
    }

    /// <summary>Gives the zone of a match with the groups <c>sign</c>, <c>hours</c> and <c>minutes</c>, or null.</summary>
    public static DateTimeZone? Fixed(Match match)
    {
        int Number(string group)
        {
            if (!match.Groups[group].Success)
            {
                return 0;
            }

            return int.Parse(match.Groups[group].Value, CultureInfo.InvariantCulture);
        }

        int minutes = (Number("hours") * 60) + Number("minutes");
        if (!match.Success || minutes > 18 * 60)
        {
            return null;
        }

        if (match.Groups["sign"].Value == "-")
        {
            minutes = -minutes;
        }

        return DateTimeZone.ForOffset(Offset.FromSeconds(60 * minutes));
    }

    /// <summary>
    /// Gives the time at which the zone's clocks show what those in UTC show at <paramref name="clock"/>. Of two such
    /// times it is the earlier, and a skipped time moves on with the clocks.
    /// </summary>
    public static long FromLocal(long clock, DateTimeZone zone) =>
        TimeOf(zone.AtLeniently(InstantAt(clock).InUtc().LocalDateTime).ToInstant());

    internal static Instant InstantAt(long time) => NodaConstants.UnixEpoch.PlusNanoseconds(time);

    internal static long TimeOf(Instant instant) =>
        long.CreateSaturating((instant - NodaConstants.UnixEpoch).ToBigIntegerNanoseconds());

    [GeneratedRegex(
        "^(UTC|GMT)?(?<sign>[+-])(?<hours>[0-9]{1,2})(:?(?<minutes>[0-5][0-9]))?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex BareOffset();
}
