using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>
/// Reads times that count from a start: numbers, or h:mm:ss. A method that returns false has rejected the row.
/// </summary>
/// <param name="unit">Nanoseconds in the unit of the numbers.</param>
internal sealed partial class ElapsedTimeParser(ReadContext context, SampleTime start, long unit)
{
    private const decimal MaxNanoseconds = 9e18m;

    private decimal previous;
    private long days;

    /// <summary>The number that stands for the start.</summary>
    public decimal Zero { get; init; }

    /// <summary>Whether the cells are times of day. The start is then the first midnight.</summary>
    public bool AreTimesOfDay { get; init; }

    /// <summary>Whether 01:30 is minutes and seconds.</summary>
    public bool HasNoHours { get; init; }

    /// <summary>Converts the times to UTC, if they are local ones.</summary>
    public WallClock? Clock { get; init; }

    public bool TryRead(ReadOnlySpan<char> text, RowOrder order, out SampleTime time)
    {
        time = default;
        if (Nanoseconds(text) is not { } elapsed)
        {
            return context.Reject(
                text.IsEmpty ? "it has no time" : $"{MessageText.Quote(text)} is no time since the start"
            );
        }

        if (AreTimesOfDay)
        {
            // A step back of more than two hours is midnight. The end of summer time steps back by only one.
            if (previous - elapsed > 2 * ParsedTime.Day / 24)
            {
                days++;
            }

            previous = elapsed;
            elapsed += (decimal)days * ParsedTime.Day;
        }

        if (Math.Abs(start.Utc + elapsed) > MaxNanoseconds)
        {
            return context.Reject($"{MessageText.Quote(text)} puts it beyond the years that the store holds");
        }

        time = new SampleTime((long)(start.Utc + elapsed), (long)(start.Written + elapsed));
        return Clock is null || Clock.TryToUtc(time.Written, order, out time);
    }

    private decimal? Nanoseconds(ReadOnlySpan<char> text)
    {
        if (Numbers.TryExact(text, out decimal count))
        {
            if (Math.Abs(count) < (2 * MaxNanoseconds / unit) + Math.Abs(Zero))
            {
                return Rounded((count - Zero) * unit);
            }

            return null;
        }

        bool lacksHours = HasNoHours && text.Count(':') == 1;
        Match duration = Duration().Match(lacksHours ? $"0:{text}" : text.ToString());
        if (duration.Success)
        {
            decimal seconds =
                (Part(duration, "days") * 86_400)
                + (Part(duration, "hours") * 3600)
                + (Part(duration, "minutes") * 60)
                + Part(duration, "seconds");
            return decimal.Round(seconds * Timestamps.NanosecondsPerSecond);
        }

        if (TimeScanner.TryScan(text, out ParsedTime written) && !written.HasDate && written.Offset is null)
        {
            return written.TimeOfDay;
        }

        return null;
    }

    private static decimal Part(Match duration, string name)
    {
        if (!Numbers.TryExact(duration.Groups[name].ValueSpan, out decimal part))
        {
            return 0;
        }

        return part;
    }

    private decimal Rounded(decimal nanoseconds)
    {
        if (Math.Abs(nanoseconds) < 1000 && !decimal.IsInteger(nanoseconds))
        {
            context.Note("the times are finer than the store's nanoseconds, and are rounded to them");
        }

        return decimal.Round(nanoseconds);
    }

    /// <summary>Whether a cell is a duration, such as 100:00:05, 04:30.5 or "0.5 sec".</summary>
    public static bool IsDuration(ReadOnlySpan<char> text) => Duration().IsMatch(text);

    // Two parts are minutes and seconds only if they have a fraction.
    [GeneratedRegex(
        "^(((?<days>[0-9]{1,5}) days?,? )?"
            + "(?<hours>[0-9]{1,6}):(?<minutes>[0-5]?[0-9]):(?<seconds>[0-5]?[0-9]([.,][0-9]+)?)"
            + "|(?<minutes>[0-9]{1,6}):(?<seconds>[0-5][0-9][.,][0-9]+)"
            + "|(?<seconds>[0-9]{1,9}([.,][0-9]+)?) ?s(ec)?|(?<minutes>[0-9]{1,9}([.,][0-9]+)?) ?min)$"
    )]
    private static partial Regex Duration();
}
