using System.Text.RegularExpressions;
using NodaTime;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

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
    /// Like <see cref="UnitOf"/>, for elapsed times. Only those can be in days: other days are a spreadsheet's dates.
    /// </summary>
    public static long? ElapsedUnitOf(string heading)
    {
        if (LastWord().Match(heading).Groups[1].Value is "d" or "day" or "days")
        {
            return ParsedTime.Day;
        }

        return UnitOf($" {heading}");
    }

    public static StatedZone? ZoneOf(ReadContext context, string heading)
    {
        if (StatedZones.InHeading(heading) is { } exact)
        {
            return new StatedZone(exact);
        }

        // People also write CET for a clock that keeps summer time, so --timezone overrides an abbreviation.
        if (context.Options.Zone is not null)
        {
            return null;
        }

        IEnumerable<string> words = Word().Matches(heading).Select(word => word.Value);
        string[] named = [.. words.Where(word => word.Length > 1 && TimeWords.Find(word).Kind == TimeWord.Zone)];
        if (named.Length == 1)
        {
            var offset = Offset.FromHours(TimeWords.Find(named[0]).Number);
            return new StatedZone(DateTimeZone.ForOffset(offset), RegionOf(named[0]));
        }

        string other = named.FirstOrDefault() ?? OtherZone().Match(heading).Value;
        if (other == "")
        {
            return null;
        }

        string remedy = other switch
        {
            "MST" => "If it is America's standard time, pass --timezone -07:00. Or name another zone.",
            "CST" => "If it is America's standard time, pass --timezone -06:00. Or name another zone.",
            _ => "Name the zone with --timezone, such as Europe/Berlin or +01:00.",
        };
        throw context.Error(
            $"the heading {MessageText.Quote(heading)} names a zone that may mean several things",
            remedy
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
