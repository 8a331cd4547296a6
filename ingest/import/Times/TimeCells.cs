using SciTS.Core;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>Reads a table's times, in whichever spelling. A method that returns false has rejected the row.</summary>
internal sealed class TimeCells(Reading reading, StatedZone? statedZone)
{
    // Spreadsheets count days from 1899-12-30.
    private const int SerialOf1970 = 25_569;

    private readonly UnixTimes unix = new(reading);
    private readonly Choice dates = reading.Conclusions.Dates;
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

    public WallClock Clock { get; } = new(reading, statedZone);

    /// <summary>Nanoseconds in the unit that the heading gives the times.</summary>
    public long? StatedUnit { get; init; }

    /// <summary>Set where the cells count from a start, and do not hold dates.</summary>
    public ElapsedTimes? Elapsed { get; set; }

    /// <summary>From 1979 to 2064.</summary>
    public static bool IsSerialDay(decimal number) => number is >= 29_000 and < 60_000;

    /// <summary>Rounded to the millisecond, which is as fine as a spreadsheet's days are.</summary>
    public static long WallOfSerialDay(decimal days) =>
        (long)decimal.Round((days - SerialOf1970) * 86_400_000) * Timestamps.NanosecondsPerMillisecond;

    /// <param name="finer">
    /// The same wall time from another column, which settles the date's order and adds a fraction of a second.
    /// </param>
    public bool TryRead(ReadOnlySpan<char> text, RowOrder order, long? finer, out Moment time)
    {
        if (Elapsed is not null)
        {
            return Elapsed.TryRead(text, order, out time);
        }

        time = default;
        if (
            !seen.HasFlag(Spellings.Unix)
            && TimeScanner.TryScan(text, out WrittenTime written)
            && written.HasDate
            && !IsCount(text)
        )
        {
            if (WallOf(text, written, finer) is not { } wall)
            {
                return false;
            }

            seen |= written.Offset is null ? 0 : Spellings.Offset;
            time = Moment.At(wall - (written.Offset ?? 0));
            return written.Offset is not null || Clock.TryPlace(wall, order, out time);
        }

        // A number among dates is a fault, such as a row that has slipped by a column.
        if (seen is not (0 or Spellings.Serial or Spellings.Unix) || !Numbers.TryExact(text, out decimal number))
        {
            return reading.Reject(text.IsEmpty ? "it has no time" : $"{Words.Quote(text)} is not a date and time");
        }

        if (seen == 0 && StatedUnit is { } unit && reading.Options.Precision is null && unix.UnitOf(number) != unit)
        {
            return reading.Reject(
                $"in the unit of its heading, the time {number} is no date from 1979 to 2065",
                "If it does count from 1970, name its unit with --precision s, ms, us or ns."
            );
        }

        if (
            seen == Spellings.Serial
            || (seen == 0 && reading.Options is { Precision: null, Epoch: null } && IsSerialDay(number))
        )
        {
            seen = Spellings.Serial;
            if (IsSerialDay(number))
            {
                return Clock.TryPlace(WallOfSerialDay(number), order, out time);
            }

            return reading.Reject($"{number} is not a spreadsheet's day from 1979 to 2064");
        }

        bool good = unix.TryRead(number, out time);
        if (good)
        {
            seen = Spellings.Unix;
        }

        return good;
    }

    /// <summary>Settles the order of the dates, and says how the times are written.</summary>
    public void Finish(string heading)
    {
        DateClues clues = reading.Conclusions.DateClues;
        clues.Settle(dates, heading);
        string? shown = dates.SettledAt > 0 && dates.IsSettled ? $"{reading.LineWord} {dates.SettledAt} shows" : null;
        string reason = (clues.Reason ?? shown) is { } cause ? $", as {cause}" : "";
        foreach (Spellings one in Enum.GetValues<Spellings>().Where(one => one != Spellings.Unix && seen.HasFlag(one)))
        {
            reading.Note(
                one switch
                {
                    Spellings.YearFirst => "the dates are year-month-day",
                    Spellings.MonthName => "the dates name their month",
                    Spellings.Ordered => $"the dates are {Words.Of((DateOrder)(dates.Left & -dates.Left))}{reason}",
                    Spellings.Offset => "the times name their "
                        + $"zone{(reading.Options.Zone is null ? "" : ", and --timezone does not change those")}",
                    _ => "the times are a spreadsheet's days since 1899-12-30, to judge by their size",
                }
            );
        }
    }

    // With a unit or an epoch given, 20260324 is a count and no date.
    private bool IsCount(ReadOnlySpan<char> text) =>
        ((reading.Options.Precision ?? StatedUnit) is not null || reading.Options.Epoch is not null)
        && Numbers.TryExact(text, out _);

    private long? WallOf(ReadOnlySpan<char> text, in WrittenTime written, long? finer)
    {
        long? wall = written.Orders == 0 ? written.Wall(DateOrder.Ymd) : InFilesOrder(text, written, finer);
        if (wall is null && written.Orders == 0)
        {
            _ = reading.Reject($"{Words.Quote(text)} is no day of the years 1678 to 2261");
        }

        seen |=
            wall is null ? 0
            : written.Orders != 0 ? Spellings.Ordered
            : written.HasMonthName ? Spellings.MonthName
            : Spellings.YearFirst;
        if (finer is null)
        {
            return wall;
        }

        long unwritten =
            (wall % (60 * Timestamps.NanosecondsPerSecond) == 0 ? 60 : 1) * Timestamps.NanosecondsPerSecond;
        return finer >= wall && finer < wall + unwritten ? finer : wall;
    }

    private long? InFilesOrder(ReadOnlySpan<char> text, in WrittenTime written, long? finer)
    {
        // With dots a two-digit year comes last, unless the user says that it does not.
        bool yearIsLast = written.HasDots && reading.Options.DateOrder is null;
        DateOrder shapes = yearIsLast ? written.Orders & ~DateOrder.Ymd : written.Orders;
        int possible = 0;
        int agreeing = 0;
        long? any = null;
        bool differ = false;
        for (int order = 1; order <= (int)DateOrder.Ymd; order <<= 1)
        {
            if (((int)shapes & dates.Left & order) != 0 && written.Wall((DateOrder)order) is { } wall)
            {
                possible |= order;
                agreeing |= finer is { } other && Math.Abs((double)other - wall) < WrittenTime.Day ? order : 0;
                differ = differ || (any ?? wall) != wall;
                any = wall;
            }
        }

        int chosen = dates.Narrow(agreeing != 0 ? agreeing : possible, reading.Line);
        if (chosen == 0)
        {
            string rule = dates.IsSettled ? $" in the order {Words.Of((DateOrder)dates.Left)}" : "";
            _ = reading.Reject(
                $"{Words.Quote(text)} is no "
                    + $"date{rule}{(dates.IsSettled && dates.SettledAt > 0 ? $", which {reading.LineWord} {dates.SettledAt} has" : "")}"
            );
            return null;
        }

        reading.Conclusions.DateClues.Observe(written, reading.Line);
        if (differ && !dates.IsSettled)
        {
            dates.Question(reading.Line, text);
        }

        return written.Wall((DateOrder)chosen);
    }
}
