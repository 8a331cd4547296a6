using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Core;

/// <summary>Times as nanoseconds since the Unix epoch, UTC, and their ISO 8601 spelling.</summary>
public static partial class Timestamps
{
    public const long NanosecondsPerMillisecond = 1_000_000;
    public const long NanosecondsPerSecond = 1_000_000_000;

    public static long Now => From(DateTimeOffset.UtcNow);

    public static long From(DateTimeOffset time) => (time - DateTimeOffset.UnixEpoch).Nanoseconds();

    public static long Nanoseconds(this TimeSpan duration) => checked(duration.Ticks * TimeSpan.NanosecondsPerTick);

    /// <summary>Drops what is finer than 100 ns.</summary>
    public static DateTime ToDateTime(long time) =>
        DateTime.UnixEpoch.AddTicks(FloorDivide(time, TimeSpan.NanosecondsPerTick));

    /// <summary>The start of the bucket that holds a time. Buckets are counted from the epoch.</summary>
    public static long BucketStart(long time, TimeSpan width) =>
        long.CreateSaturating((Int128)FloorDivide(time, width.Nanoseconds()) * width.Nanoseconds());

    public static string Format(long time)
    {
        long seconds = FloorDivide(time, NanosecondsPerSecond);
        long fraction = time - (seconds * NanosecondsPerSecond);
        string whole = DateTime
            .UnixEpoch.AddTicks(seconds * TimeSpan.TicksPerSecond)
            .ToString("s", CultureInfo.InvariantCulture);
        return fraction == 0 ? $"{whole}Z" : $"{whole}.{fraction:D9}".TrimEnd('0') + "Z";
    }

    /// <exception cref="FormatException"><see cref="TryParse"/> does not take the text.</exception>
    public static long Parse(string text) =>
        TryParse(text, out long time) ? time : throw new FormatException($"'{text}' is not a time.");

    /// <summary>Reads an ISO 8601 date, or date and time. Without a zone it is UTC.</summary>
    public static bool TryParse(string text, out long time) =>
        TryParseClamped(text, out time) && ToDateTime(time).Year is >= 1678 and <= 2261;

    /// <summary>
    /// Also takes the times before and after those that 64 bits hold, as the first or the last of them.
    /// </summary>
    public static bool TryParseClamped(string text, out long time)
    {
        time = 0;
        Match match = Iso8601().Match(text.Trim());
        if (!match.Success)
        {
            return false;
        }

        string zone = match.Groups["zone"].Value;
        if (zone.ToUpperInvariant() is "" or "Z" or "UTC")
        {
            zone = "Z";
        }

        string clock = match.Groups["clock"].Success ? match.Groups["clock"].Value : "00:00";
        string withoutFraction = $"{match.Groups["date"]} {clock}{zone}";
        if (!DateTimeOffset.TryParse(withoutFraction, CultureInfo.InvariantCulture, out DateTimeOffset whole))
        {
            return false;
        }

        long fraction = long.Parse(match.Groups["fraction"].Value.PadRight(9, '0'), CultureInfo.InvariantCulture);
        time = long.CreateSaturating(((Int128)whole.ToUnixTimeSeconds() * NanosecondsPerSecond) + fraction);
        return true;
    }

    /// <summary>Whether a time in ISO 8601 ends with Z or an offset.</summary>
    public static bool StatesZone(string text) => Iso8601().Match(text.Trim()).Groups["zone"].Success;

    public static long FloorDivide(long dividend, long divisor)
    {
        (long quotient, long remainder) = Math.DivRem(dividend, divisor);
        return remainder < 0 ? quotient - 1 : quotient;
    }

    [GeneratedRegex(
        @"^(?<date>[0-9]{4}-[0-9]{1,2}-[0-9]{1,2})"
            + @"([T ](?<clock>[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?)((?<=:.*:.*)[.,](?<fraction>[0-9]{1,9}))?)?"
            + @" ?(?<zone>Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)?$",
        RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture
    )]
    private static partial Regex Iso8601();
}
