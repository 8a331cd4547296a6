using System.Text.RegularExpressions;
using NodaTime;
using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>Finds the time zones that files state.</summary>
internal static partial class StatedZones
{
    /// <summary>
    /// The zone that a heading such as "Time (UTC)", "Time [Europe/Berlin]" or "Date Time, GMT+01:00" states.
    /// </summary>
    public static DateTimeZone? InHeading(string heading) =>
        Zones.Fixed(StatedOffset().Match(heading))
        ?? Zones.Fixed(BracketedOffset().Match(heading))
        ?? DateTimeZoneProviders.Tzdb.GetZoneOrNull(Region().Match(heading).Value);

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
