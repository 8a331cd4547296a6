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

    public static DateTimeZone? ZoneOf(Reading reading, string heading)
    {
        if (Zones.InHeading(heading) is { } exact)
        {
            return exact;
        }

        // People write CET for a clock that keeps summer time too, so --timezone goes before an abbreviation.
        if (reading.Options.Zone is not null)
        {
            return null;
        }

        (TimeWord Kind, int Hours)[] named =
        [
            .. Word()
                .Matches(heading)
                .Where(word => word.Length > 1)
                .Select(word => TimeWords.Find(word.ValueSpan))
                .Where(word => word.Kind == TimeWord.Zone),
        ];
        return named switch
        {
            [var only] => DateTimeZone.ForOffset(Offset.FromHours(only.Hours)),
            [] when !OtherZone().IsMatch(heading) => null,
            _ => throw reading.Error(
                $"the heading {Words.Quote(heading)} names a zone that may mean several things",
                "Name the zone with --timezone, such as Europe/Berlin or +01:00."
            ),
        };
    }

    [GeneratedRegex(@"[ _(\[/](\p{L}+)[)\]]?$")]
    private static partial Regex LastWord();

    [GeneratedRegex(@"\p{L}+")]
    private static partial Regex Word();

    [GeneratedRegex("(?<![A-Za-z])([ABCHIMNS][SD]T|(A[CEKW]|NZ|SA|WE)[SD]T|[ACEMP]T|WET|MSK|SGT|HKT|BRT)(?![A-Za-z])")]
    private static partial Regex OtherZone();
}
