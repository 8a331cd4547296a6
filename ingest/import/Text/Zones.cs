using System.Globalization;
using System.Text.RegularExpressions;
using NodaTime;
using NodaTime.TimeZones;
using SciTS.Core;
using SciTS.Ingest.Import.Input;

namespace SciTS.Ingest.Import.Text;

/// <summary>Time zones by name. The rules come with NodaTime, so a file reads the same on every machine.</summary>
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
            $"{MessageText.Quote(name)} is not a time zone.",
            $"Did you mean '{byCity ?? Spelling.Nearest(name, zones.Ids)}'? An offset such as +01:00 works too."
        );
    }

    /// <summary>
    /// The zone that a heading such as "Time (UTC)", "Time [Europe/Berlin]" or "Date Time, GMT+01:00" states.
    /// </summary>
    internal static DateTimeZone? InHeading(string heading) =>
        Fixed(StatedOffset().Match(heading))
        ?? Fixed(BracketedOffset().Match(heading))
        ?? DateTimeZoneProviders.Tzdb.GetZoneOrNull(Region().Match(heading).Value);

    private static DateTimeZone? Fixed(Match match)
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

    [GeneratedRegex(
        "^(UTC|GMT)?(?<sign>[+-])(?<hours>[0-9]{1,2})(:?(?<minutes>[0-5][0-9]))?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex BareOffset();

    [GeneratedRegex(@"[(\[](?<sign>[+-])(?<hours>[0-9]{2}):?(?<minutes>[0-5][0-9])[)\]]")]
    private static partial Regex BracketedOffset();

    [GeneratedRegex("[A-Z][A-Za-z]+(/[A-Z][A-Za-z_-]+)+")]
    private static partial Regex Region();

    [GeneratedRegex(
        "(?<![a-z])(UTC|GMT)(?![a-z])( ?(?<sign>[+-])(?<hours>[0-9]{1,2})(:?(?<minutes>[0-5][0-9]))?)?",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex StatedOffset();
}
