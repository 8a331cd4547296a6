using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Core;

/// <summary>Lengths of time as people write them: 500ms, 10s, 15m, 1h30m, 2d.</summary>
public static partial class Durations
{
    private static readonly TimeSpan MaxDuration = TimeSpan.FromDays(73_000);

    private static readonly (string[] Names, long Ticks)[] Units =
    [
        (["d", "day", "days"], TimeSpan.TicksPerDay),
        (["h", "hr", "hour", "hours"], TimeSpan.TicksPerHour),
        (["m", "min", "mins", "minute", "minutes"], TimeSpan.TicksPerMinute),
        (["s", "sec", "second", "seconds"], TimeSpan.TicksPerSecond),
        (["ms"], TimeSpan.TicksPerMillisecond),
    ];

    /// <summary>Takes whole milliseconds up to 200 years. Units are lower case, because 1M may mean a month.</summary>
    public static bool TryParse(string text, out TimeSpan duration)
    {
        duration = default;
        Match match = Terms().Match(text.Trim());
        decimal ticks = 0;
        foreach ((Capture number, Capture name) in match.Groups["number"].Captures.Zip(match.Groups["unit"].Captures))
        {
            long unit = Units.FirstOrDefault(known => known.Names.Contains(name.Value)).Ticks;
            if (unit == 0)
            {
                return false;
            }

            ticks += decimal.Parse(number.Value, CultureInfo.InvariantCulture) * unit;
        }

        if (!match.Success || ticks > MaxDuration.Ticks || ticks % TimeSpan.TicksPerMillisecond != 0)
        {
            return false;
        }

        duration = TimeSpan.FromTicks((long)ticks);
        return true;
    }

    /// <summary>Uses the largest unit that needs no fraction.</summary>
    public static string Format(TimeSpan duration)
    {
        (string[] names, long ticks) = Units.FirstOrDefault(unit => duration.Ticks % unit.Ticks == 0, Units[^1]);
        return $"{duration.Ticks / ticks}{names[0]}";
    }

    public static long WholeMilliseconds(this TimeSpan duration) => duration.Ticks / TimeSpan.TicksPerMillisecond;

    [GeneratedRegex(
        @"^((?<number>[0-9]{1,13}(\.[0-9]{1,9})?)\s*(?<unit>[a-z]+)\s*){1,5}$",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex Terms();
}
