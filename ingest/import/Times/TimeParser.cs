using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>Reads a table's times, in whichever spelling. A method that returns false has rejected the row.</summary>
internal sealed class TimeParser(ReadContext context, StatedZone? statedZone)
{
    // Spreadsheets count days from 1899-12-30.
    private const int SerialOf1970 = 25_569;

    private readonly EpochTimeParser unix = new(context);
    private readonly Candidates dates = context.Inferences.Dates;
    private Spellings seen;

    [Flags]
    private enum Spellings
    {
        YearFirst = 1,
        MonthName = 2,
        Ordered = 4,
        Offset = 8,
        Serial = 16,
        Unix = 32,
    }

    public WallClock Clock { get; } = new(context, statedZone);

    /// <summary>Nanoseconds in the unit that the heading gives the times.</summary>
    public long? StatedUnit { get; init; }

    /// <summary>Set where the cells count from a start, and do not hold dates.</summary>
    public ElapsedTimeParser? Elapsed { get; set; }

    /// <summary>Whether the number is a spreadsheet's day from 1979 to 2064.</summary>
    public static bool IsSerialDay(decimal number) => number is >= 29_000 and < 60_000;

    /// <summary>Rounded to the millisecond, which is as fine as a spreadsheet's days are.</summary>
    public static long WallOfSerialDay(decimal days) =>
        (long)decimal.Round((days - SerialOf1970) * 86_400_000) * Timestamps.NanosecondsPerMillisecond;

    /// <param name="finerTime">
    /// The same wall time from another column, which settles the date's order and adds a fraction of a second.
    /// </param>
    public bool TryRead(ReadOnlySpan<char> text, RowOrder order, long? finerTime, out SampleTime time)
    {
        if (Elapsed is not null)
        {
            return Elapsed.TryRead(text, order, out time);
        }

        if (
            !seen.HasFlag(Spellings.Unix)
            && TimeScanner.TryScan(text, out ParsedTime written)
            && written.HasDate
            && !IsCount(text)
        )
        {
            return TryReadDate(text, written, order, finerTime, out time);
        }

        // A number among dates is an error, such as a row that has slipped by a column.
        if (seen is not (0 or Spellings.Serial or Spellings.Unix) || !Numbers.TryExact(text, out decimal number))
        {
            time = default;
            return context.Reject(
                text.IsEmpty ? "it has no time" : $"{MessageText.Quote(text)} is not a date and time"
            );
        }

        return TryReadNumber(number, order, out time);
    }

    /// <summary>Settles the order of the dates, and says how the times are written.</summary>
    public void Finish(string heading)
    {
        DateOrderHints hints = context.Inferences.DateHints;
        hints.Settle(dates, heading);
        if (seen.HasFlag(Spellings.YearFirst))
        {
            context.Note("the dates are year-month-day");
        }

        if (seen.HasFlag(Spellings.MonthName))
        {
            context.Note("the dates name their month");
        }

        if (seen.HasFlag(Spellings.Ordered))
        {
            context.Note(DescribeDateOrder(hints));
        }

        if (seen.HasFlag(Spellings.Offset))
        {
            string ignoredZone = context.Options.Zone is null ? "" : ", and --timezone does not change those";
            context.Note($"the times name their zone{ignoredZone}");
        }

        if (seen.HasFlag(Spellings.Serial))
        {
            context.Note("the times are a spreadsheet's days since 1899-12-30, to judge by their size");
        }
    }

    private string DescribeDateOrder(DateOrderHints hints)
    {
        string note = $"the dates are {((DateOrder)dates.Preferred).Describe()}";
        if (hints.Reason is not null)
        {
            return $"{note}, as {hints.Reason}";
        }

        if (dates.IsSettled && dates.SettledAtLine > 0)
        {
            return $"{note}, as {context.LineWord} {dates.SettledAtLine} shows";
        }

        return note;
    }

    // With a unit or an epoch given, 20260324 is a count and not a date.
    private bool IsCount(ReadOnlySpan<char> text)
    {
        bool expectsCounts =
            context.Options.Precision is not null || StatedUnit is not null || context.Options.Epoch is not null;
        return expectsCounts && Numbers.TryExact(text, out _);
    }

    private bool TryReadNumber(decimal number, RowOrder order, out SampleTime time)
    {
        time = default;
        if (seen == 0 && context.Options.Precision is null)
        {
            if (StatedUnit is { } unit && unix.UnitOf(number) != unit)
            {
                return context.Reject(
                    $"in the unit of its heading, the time {number} is no date from 1979 to 2065",
                    "If it does count from 1970, name its unit with --precision s, ms, us or ns."
                );
            }

            if (context.Options.Epoch is null && IsSerialDay(number))
            {
                seen = Spellings.Serial;
            }
        }

        if (seen == Spellings.Serial)
        {
            if (!IsSerialDay(number))
            {
                return context.Reject($"{number} is not a spreadsheet's day from 1979 to 2064");
            }

            return Clock.TryToUtc(WallOfSerialDay(number), order, out time);
        }

        if (!unix.TryRead(number, out time))
        {
            return false;
        }

        seen = Spellings.Unix;
        return true;
    }

    private bool TryReadDate(
        ReadOnlySpan<char> text,
        in ParsedTime written,
        RowOrder order,
        long? finerTime,
        out SampleTime time
    )
    {
        long? found = written.Orders == 0 ? InOwnOrder(text, written) : InFilesOrder(text, written, finerTime);
        if (found is not { } wall)
        {
            time = default;
            return false;
        }

        if (finerTime is not null)
        {
            wall = Refine(wall, finerTime.Value);
        }

        if (written.Offset is not { } offset)
        {
            return Clock.TryToUtc(wall, order, out time);
        }

        seen |= Spellings.Offset;
        time = SampleTime.At(wall - offset);
        return true;
    }

    /// <summary>Takes the finer time if it only adds the seconds or the fraction that the written one lacks.</summary>
    private static long Refine(long wall, long finerTime)
    {
        const long Minute = 60 * Timestamps.NanosecondsPerSecond;
        long resolution = wall % Minute == 0 ? Minute : Timestamps.NanosecondsPerSecond;
        if (finerTime >= wall && finerTime < wall + resolution)
        {
            return finerTime;
        }

        return wall;
    }

    /// <summary>Reads a date that has its year first or names its month. Null if it has rejected the row.</summary>
    private long? InOwnOrder(ReadOnlySpan<char> text, in ParsedTime written)
    {
        long? wall = written.Wall(DateOrder.Ymd);
        if (wall is null)
        {
            context.Reject($"{MessageText.Quote(text)} is no day of the years 1678 to 2261");
            return null;
        }

        seen |= written.HasMonthName ? Spellings.MonthName : Spellings.YearFirst;
        return wall;
    }

    /// <summary>
    /// Reads a date such as 04/03/26, and rules out the orders that it does not fit. Null if it has rejected the row.
    /// </summary>
    private long? InFilesOrder(ReadOnlySpan<char> text, in ParsedTime written, long? finerTime)
    {
        // With dots, a two-digit year comes last unless the user says otherwise.
        int candidates = (int)written.Orders & dates.Remaining;
        if (written.HasDots && context.Options.DateOrder is null)
        {
            candidates &= ~(int)DateOrder.Ymd;
        }

        int valid = 0;
        int agreeWithFiner = 0;
        long? firstWall = null;
        bool isAmbiguous = false;
        for (int order = 1; order <= (int)DateOrder.Ymd; order <<= 1)
        {
            if ((candidates & order) == 0 || written.Wall((DateOrder)order) is not { } wall)
            {
                continue;
            }

            valid |= order;
            if (finerTime is { } other && Math.Abs((double)other - wall) < ParsedTime.Day)
            {
                agreeWithFiner |= order;
            }

            firstWall ??= wall;
            isAmbiguous |= firstWall != wall;
        }

        int chosen = dates.Narrow(agreeWithFiner != 0 ? agreeWithFiner : valid, context.Line);
        if (chosen == 0)
        {
            RejectDate(text);
            return null;
        }

        context.Inferences.DateHints.Observe(written, context.Line);
        if (isAmbiguous && !dates.IsSettled)
        {
            dates.RequireConfirmation(context.Line, text);
        }

        seen |= Spellings.Ordered;
        return written.Wall((DateOrder)chosen);
    }

    private void RejectDate(ReadOnlySpan<char> text)
    {
        string problem = $"{MessageText.Quote(text)} is no date";
        if (dates.IsSettled)
        {
            problem += $" in the order {((DateOrder)dates.Remaining).Describe()}";
            if (dates.SettledAtLine > 0)
            {
                problem += $", which {context.LineWord} {dates.SettledAtLine} has";
            }
        }

        context.Reject(problem);
    }
}
