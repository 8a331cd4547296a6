using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>
/// Reads times that count from a start: numbers, or h:mm:ss. A method that returns false has rejected the row.
/// </summary>
/// <param name="unit">Nanoseconds in the unit of the numbers.</param>
internal sealed partial class ElapsedTimes(Reading reading, Moment start, long unit)
{
    private const decimal Farthest = 9e18m;

    private decimal previous;
    private long days;

    /// <summary>The number that stands for the start.</summary>
    public decimal Zero { get; init; }

    /// <summary>If so, the start is their first midnight.</summary>
    public bool AreTimesOfDay { get; init; }

    /// <summary>Whether 01:30 is minutes and seconds.</summary>
    public bool HasNoHours { get; init; }

    /// <summary>Set where times of day name no offset.</summary>
    public WallClock? Clock { get; init; }

    public bool TryRead(ReadOnlySpan<char> text, RowOrder order, out Moment time)
    {
        time = default;
        if (Nanoseconds(text) is not { } elapsed)
        {
            return reading.Reject(text.IsEmpty ? "it has no time" : $"{Words.Quote(text)} is no time since the start");
        }

        if (AreTimesOfDay)
        {
            // Summer time steps back by an hour, and midnight by more.
            if (previous - elapsed > 2 * WrittenTime.Day / 24)
            {
                days++;
            }

            previous = elapsed;
            elapsed += (decimal)days * WrittenTime.Day;
        }

        if (Math.Abs(start.Utc + elapsed) > Farthest)
        {
            return reading.Reject($"{Words.Quote(text)} puts it beyond the years that the store holds");
        }

        time = new Moment((long)(start.Utc + elapsed), (long)(start.Written + elapsed));
        return Clock is null || Clock.TryPlace(time.Written, order, out time);
    }

    private decimal? Nanoseconds(ReadOnlySpan<char> text)
    {
        if (Numbers.TryExact(text, out decimal count))
        {
            if (Math.Abs(count) < (2 * Farthest / unit) + Math.Abs(Zero))
            {
                return Rounded((count - Zero) * unit);
            }

            return null;
        }

        if (
            Duration().Match(HasNoHours && text.Count(':') == 1 ? $"0:{text}" : text.ToString()) is
            { Success: true } match
        )
        {
            decimal Part(string name) => Numbers.TryExact(match.Groups[name].ValueSpan, out decimal part) ? part : 0;
            decimal seconds =
                (Part("days") * 86_400) + (Part("hours") * 3600) + (Part("minutes") * 60) + Part("seconds");
            return decimal.Round(seconds * Timestamps.NanosecondsPerSecond);
        }

        bool isTimeOfDay =
            TimeScanner.TryScan(text, out WrittenTime written) && written is { HasDate: false, Offset: null };
        return isTimeOfDay ? written.Clock : null;
    }

    private decimal Rounded(decimal nanoseconds)
    {
        if (Math.Abs(nanoseconds) < 1000 && !decimal.IsInteger(nanoseconds))
        {
            reading.Note("the times are finer than the store's nanoseconds, and are rounded to them");
        }

        return decimal.Round(nanoseconds);
    }

    /// <summary>Whether a cell is such as 100:00:05, 04:30.5 or "0.5 sec", which no time of day is.</summary>
    public static bool IsDuration(ReadOnlySpan<char> text) => Duration().IsMatch(text);

    // Two parts are minutes and seconds only if they have a fraction.
    [GeneratedRegex(
        "^(((?<days>[0-9]{1,5}) days?,? "
            + ")?(?<hours>[0-9]{1,6}):(?<minutes>[0-5]?[0-9]):(?<seconds>[0-5]?[0-9]([.,][0-9]+)?)"
            + "|(?<minutes>[0-9]{1,6}):(?<seconds>[0-5][0-9][.,][0-9]+)"
            + "|(?<seconds>[0-9]{1,9}([.,][0-9]+)?) ?s(ec)?|(?<minutes>[0-9]{1,9}([.,][0-9]+)?) ?min)$"
    )]
    private static partial Regex Duration();
}
