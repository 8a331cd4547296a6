using System.Text.RegularExpressions;
using NodaTime;
using SciTS.Core;

namespace SciTS.Ingest.Import.Times;

/// <summary>What a time column's heading says of its zone and its unit.</summary>
internal static partial class TimeHeading
{
    /// <summary>Nanoseconds in the unit of "Time (s)" or "timestamp_ms".</summary>
    public static long? UnitOf(string heading) =>
        LastWord().Match(heading).Groups[1].Value.ToLowerInvariant() switch
        {
            "h" or "hr" or "hrs" or "hours" => 3600 * Timestamps.NanosecondsPerSecond,
            "min" or "mins" or "minutes" => 60 * Timestamps.NanosecondsPerSecond,
            "s" or "sec" or "secs" or "second" or "seconds" or "sek" or "sekunden" => Timestamps.NanosecondsPerSecond,
            "ms" or "msec" or "millis" or "milliseconds" => 1_000_000,
            "us" or "µs" or "μs" or "usec" or "microseconds" => 1000,
            "ns" or "nsec" or "nanoseconds" => 1,
            _ => null,
        };

    /// <summary>
    /// As <see cref="UnitOf"/>, for times that count from a start. Days are otherwise a spreadsheet's.
    /// </summary>
    public static long? ElapsedUnitOf(string heading)
    {
        if (LastWord().Match(heading).Groups[1].Value is "d" or "day" or "days")
        {
            return WrittenTime.Day;
        }

        return UnitOf($" {heading}");
    }

    public static StatedZone? ZoneOf(Reading reading, string heading)
    {
        if (Zones.InHeading(heading) is { } exact)
        {
            return new StatedZone(exact);
        }

        // People write CET for a clock that keeps summer time too, so --timezone goes before an abbreviation.
        if (reading.Options.Zone is not null)
        {
            return null;
        }

        string[] named =
        [
            .. Word()
                .Matches(heading)
                .Select(word => word.Value)
                .Where(word => word.Length > 1 && TimeWords.Find(word).Kind == TimeWord.Zone),
        ];
        if (named is [var only])
        {
            return new StatedZone(
                DateTimeZone.ForOffset(Offset.FromHours(TimeWords.Find(only).Number)),
                RegionOf(only)
            );
        }

        string other = named.FirstOrDefault() ?? OtherZone().Match(heading).Value;
        if (other == "")
        {
            return null;
        }

        throw reading.Error(
            $"the heading {Words.Quote(heading)} names a zone that may mean several things",
            other is "MST" or "CST"
                ? $"If it is America's standard time, pass --timezone {(other == "MST" ? "-07:00" : "-06:00")}. "
                    + "Or name another zone."
                : "Name the zone with --timezone, such as Europe/Berlin or +01:00."
        );
    }

    private static DateTimeZone? RegionOf(string abbreviation) =>
        abbreviation.ToUpperInvariant() switch
        {
            "CET" or "CEST" or "MEZ" or "MESZ" => Zones.Named("Europe/Berlin"),
            "EET" or "EEST" => Zones.Named("Europe/Helsinki"),
            "EST" or "EDT" => Zones.Named("America/New_York"),
            "MDT" => Zones.Named("America/Denver"),
            "PST" or "PDT" => Zones.Named("America/Los_Angeles"),
            _ => null,
        };

    [GeneratedRegex(@"[ _(\[/](\p{L}+)[)\]]?$")]
    private static partial Regex LastWord();

    [GeneratedRegex(@"\p{L}+")]
    private static partial Regex Word();

    [GeneratedRegex("(?<![A-Za-z])([ABCHIMNS][SD]T|(A[CEKW]|NZ|SA|WE)[SD]T|[ACEMP]T|WET|MSK|SGT|HKT|BRT)(?![A-Za-z])")]
    private static partial Regex OtherZone();
}
