using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the columns that make up a row's time, where the user has not named them.</summary>
internal sealed partial class TimeColumns
{
    private readonly Reading reading;
    private readonly TableColumn[] all;

    public TimeColumns(Reading reading, TableColumn[] all)
    {
        this.reading = reading;
        this.all = all;
        bool isNamed = all.Any(column => column.Role is Role.Time or Role.Year);
        Array.ForEach(all, CorrectShape);

        // Beside a time of day, a column of seconds can only hold their fractions.
        if (Of(Role.Hour) is null && all.Any(column => column.Shape is Shape.Clock or Shape.DateAndTime))
        {
            Of(Role.Second)?.Role = Role.Fraction;
        }

        if (!isNamed)
        {
            TakeTime();
        }

        TakeDateOfClock();
        Main = Of(Role.Time) ?? Of(Role.Year) ?? throw NoTimes();
        TakeTimeOfDay();
        CalendarColumns.RefuseIncomplete(reading, all);
        TakeHalfOfDay();
        TakeZone();
        TakeFraction();
        if (Parts.Length == 1 && reading.Options.SensorColumn is null && reading.Options.Columns is null)
        {
            Pairs = TimePairs.Find(all, Main);
        }

        TableColumn[] unused = Array.FindAll(all, column => column.IsFree && !Pairs.ContainsKey(column));
        foreach (
            TableColumn column in unused.Where(column => Pairs.Count > 0 ? column.Heading != "" : HoldsTimes(column))
        )
        {
            column.Role = Pairs.ContainsValue(column) ? Role.ChannelTime : Role.LeftOut;
        }

        Others = isNamed || Pairs.Count > 0 ? [] : Array.FindAll(unused, column => column.Role == Role.LeftOut);
    }

    /// <summary>The column with the time, or with its first part.</summary>
    public TableColumn Main { get; }

    /// <summary>All columns of the row's time, in the order in which a time is written.</summary>
    public TableColumn[] Parts =>
        [.. all.Where(column => column.Role is >= Role.Time and <= Role.Nanoseconds).OrderBy(column => column.Role)];

    /// <summary>Each value column's time column, if they have their own.</summary>
    public Dictionary<TableColumn, TableColumn> Pairs { get; } = [];

    /// <summary>The time columns that were left out without the user's word.</summary>
    public TableColumn[] Others { get; }

    /// <summary>Whether the rows have a date, and nothing has given them a time of day.</summary>
    public bool AreBareDates =>
        (Main.Shape == Shape.Date || Main.Role == Role.Year)
        && all.Count(column => column.Role == Role.Time) <= 1
        && !all.Any(column => column.Role is Role.TimeOfDay or (>= Role.Hour and <= Role.HourAndMinute));

    /// <summary>The column after the last of <see cref="Parts"/>.</summary>
    public int Next => Parts.Max(column => column.Index) + 1;

    /// <summary>The entry of --columns for a column that may hold the time of day.</summary>
    public static string TimeOfDayEntry(TableColumn column)
    {
        if (!column.HoldsNumbers)
        {
            return "time";
        }

        switch (TimeHeading.UnitOf(column.Title) / Timestamps.NanosecondsPerSecond)
        {
            case 1:
                return "second";
            case 60:
                return "minute";
        }

        decimal max = column.Values().DefaultIfEmpty().Max();
        if (max <= 24)
        {
            return "hour";
        }

        if (max <= 2400 && column.Values().All(number => number % 100 < 60))
        {
            return "hhmm";
        }

        return "second";
    }

    private TableColumn? Of(Role role) => Array.Find(all, column => column.Role == role);

    private TableColumn? Take(Role role, Func<TableColumn, bool> fits)
    {
        TableColumn? found = Of(role) ?? Array.Find(all, column => column.IsFree && fits(column));
        found?.Role = role;
        return found;
    }

    // One cell cannot show that 09.10.00 is a time of day, or that 20260324 is a date without one.
    private void CorrectShape(TableColumn column)
    {
        if (column.Shape == Shape.Count && column.Most(IsCompactDate))
        {
            bool isDate = Headings.NamesDate(column.Heading) || (column.Heading == "" && column.Role == Role.Time);
            if (isDate)
            {
                column.Shape = Shape.Date;
            }
        }

        bool followsDate = column.Index > 0 && all[column.Index - 1].Shape == Shape.Date;
        bool isBesideDate =
            column.Hint == Role.Time
                ? all.Any(other => other != column && other.Shape == Shape.Date)
                : followsDate && column.Heading == "";
        if (isBesideDate && !Headings.NamesDate(column.Heading) && column.Most(DottedClock().IsMatch))
        {
            column.Shape = Shape.Clock;
        }
    }

    private void TakeTime()
    {
        bool hasClock = all.Any(column => column.Shape == Shape.Clock);
        Func<TableColumn, bool>[] absolute =
        [
            column => column.Hint == Role.Time && column.Shape == Shape.DateAndTime,
            column => column.Hint == Role.Time && column.Shape == Shape.Date && hasClock,
            column => column.Hint == Role.Time && HoldsUnixTimes(column),
            column => column.Hint == Role.Time && HoldsSerialDays(column) && !all.Any(one => one.Shape == Shape.Date),
            column => column.Hint == Role.Time && column.Shape == Shape.Date,
            column => column.Shape >= Shape.Date,
        ];
        if (absolute.Any(fits => Take(Role.Time, fits) is not null) || CalendarColumns.TakeDate(all))
        {
            return;
        }

        Func<TableColumn, bool>[] others =
        [
            column => HoldsUnixTimes(column) && (column.Index == 0 || Headings.MayNameTime(column.Heading)),
            column => column.Hint == Role.Time && column.Shape == Shape.Clock,
            column => column.Hint == Role.Time && (column.Key != "ts" || column.Index == 0),
            column => Headings.MayNameTime(column.Heading) && column.Shape >= Shape.Number,
            column => column.Shape == Shape.Clock,
            column => column.Index == 0 && column.Shape == Shape.Count && !IsConstant(column),
            column => column.Heading == "" && HoldsUnixTimes(column),
            column => column is { Index: 0, Heading: "" } && all.Length == 2 && reading.Options.Start is not null,
        ];
        _ = others.Any(fits => Take(Role.Time, fits) is not null);
    }

    private static bool HoldsUnixTimes(TableColumn column) =>
        column.Shape == Shape.Count
        && Numbers.TryExact(column.First, out decimal count)
        && (UnixTimes.IsPlausible(count) || column.First.Length >= 12);

    // "Ts" is as often a temperature, and "Time (s)" counts no days.
    private static bool HoldsSerialDays(TableColumn column) =>
        column.Shape == Shape.Count && column.Key != "ts" && TimeHeading.UnitOf(column.Title) is null;

    // The user may have named the time of day alone.
    private void TakeDateOfClock()
    {
        if (Parts is [{ Role: Role.Time, Shape: Shape.Clock } clock] && all.Any(IsFreeDate))
        {
            clock.Role = Role.TimeOfDay;
            Take(Role.Time, IsFreeDate);
        }

        static bool IsFreeDate(TableColumn column) => column is { IsFree: true, Shape: Shape.Date };
    }

    private void TakeTimeOfDay()
    {
        if (!AreBareDates)
        {
            return;
        }

        int next = Next;
        TableColumn? clock = Take(Role.TimeOfDay, column => column.Shape == Shape.Clock && column.Hint == Role.Time)
            ?? Take(Role.TimeOfDay, column => column.Shape == Shape.Clock && column.Index == next);
        if (clock is not null || (reading.Options.TimeColumn is null && CalendarColumns.TakeTimeOfDay(all)))
        {
            return;
        }

        // Taken for a sensor, a column called "time" would leave every row at midnight.
        clock = Take(Role.TimeOfDay, column =>
            column is { Hint: Role.Time, Key: not "ts", Shape: < Shape.Clock }
            && !Headings.NamesDate(column.Heading)
            && !HoldsUnixTimes(column)
        );
        if (clock is { HoldsNumbers: true } && !clock.Most(PaddedClock().IsMatch))
        {
            string asTime = NamedColumns.Flag(reading.Options, clock.Index, TimeOfDayEntry(clock));
            throw reading.Error(
                $"{clock.Label} seems to hold the time of day as a number, such as {clock.Cells[^1]}",
                $"If so, pass {asTime}. {NamedColumns.Help}"
            );
        }
    }

    private void TakeHalfOfDay()
    {
        int next = Next;
        Take(Role.HalfOfDay, column =>
            (column.Key is "ampm" or "meridiem" || column.Index == next)
            && column.Most(cell => TimeWords.Find(cell.AsSpan().TrimEnd('.')).Kind == TimeWord.HalfOfDay)
        );
    }

    // "Tz" with plain numbers is a torque or a temperature.
    private void TakeZone()
    {
        int next = Next;
        TableColumn? zone = Take(Role.Zone, column => column.Key switch
            {
                "timezone" or "utcoffset" or "zeitzone" => column.IsMostlyWithin(-14, 14)
                    || column.Most(ZoneLike().IsMatch),
                "tz" or "tzcd" => column.Most(ZoneLike().IsMatch),
                _ => column.Index == next && column.Most(IsZoneWord),
            });
        if (zone is { Shape: Shape.Text } && !TimeScanner.TryScan($"00:00 {zone.First}", out _))
        {
            string name = zone.First.Contains('/') ? zone.First : "ZONE";
            throw reading.Error(
                $"{zone.Label} names the zone {Words.Quote(zone.First)}, which is no single offset",
                $"Pass --timezone {name} {NamedColumns.Flag(reading.Options, zone.Index, "-")}."
            );
        }

        static bool IsZoneWord(string cell) => cell.Length > 1 && TimeWords.Find(cell).Kind == TimeWord.Zone;
    }

    // Away from the time, or with other numbers, a column called "ms" is a sensor.
    private void TakeFraction()
    {
        if (Parts[^1].Role >= Role.Milliseconds)
        {
            return;
        }

        int next = Next;
        foreach (TableColumn column in all.Where(column => column.IsFree))
        {
            bool follows = column.Index == next;
            bool isWhole = follows && column.HoldsWholeNumbers;
            (Role role, int limit, bool isSure) = column.Key switch
            {
                "millisecond" or "milliseconds" or "millisekunde" or "millisekunden" or "millitm" => (
                    Role.Milliseconds,
                    1000,
                    true
                ),
                "microsecond" or "microseconds" => (Role.Microseconds, 1_000_000, true),
                "nanosecond" or "nanoseconds" => (Role.Nanoseconds, 1_000_000_000, true),
                "fractionalsecond" or "fractionalseconds" or "subsecond" or "subseconds" => (Role.Fraction, 1, true),
                "ms" or "msec" or "msecs" or "millis" or "millisec" when isWhole => (Role.Milliseconds, 1000, false),
                "µs" or "μs" or "usec" when isWhole => (Role.Microseconds, 1_000_000, false),
                "nsec" or "nanos" when isWhole || HoldsUnixTimes(Main) => (Role.Nanoseconds, 1_000_000_000, false),
                "sec" when follows && !AreBareDates => (Role.Fraction, 1, false),
                _ => (Role.Other, 0, false),
            };
            if (role == Role.Other || !column.IsMostlyWithin(0, limit - 0.000_000_001m))
            {
                continue;
            }

            column.Role = role;
            if (!isSure)
            {
                string flag = NamedColumns.Flag(reading.Options, column.Index, NamedColumns.SensorEntry(column));
                reading.Note(
                    $"{column.Label} is taken for the fractions of the times' seconds; if it is a sensor, pass {flag}"
                );
            }

            return;
        }
    }

    private bool HoldsTimes(TableColumn column)
    {
        if (column.Shape == Shape.DateAndTime)
        {
            return true;
        }

        // "T2 Time" holds times beside "T1 Time", but "Run time" is a sensor beside "Timestamp".
        bool isLikeMain = Main.Hint != Role.Time && column.Shape == Main.Shape && TimePairs.NamesTimes(column.Heading);
        return (column.Hint == Role.Time || isLikeMain)
            && (column.Shape >= Shape.Clock || HoldsUnixTimes(column) || HoldsSerialDays(column));
    }

    private InputException NoTimes()
    {
        string problem = $"none of the columns {Words.Labels(all)} holds dates";
        if (Array.Find(all, column => column.IsFree && column.Most(IsCompactDate)) is { } date)
        {
            TableColumn? clock = all.ElementAtOrDefault(date.Index + 1);
            bool isClock = clock is not null && clock.Most(PaddedClock().IsMatch);
            (int, string)[] entries = isClock
                ? [(date.Index, "date"), (date.Index + 1, "time")]
                : [(date.Index, "date")];
            string parts = isClock ? "the date, and the next the time of day" : "the date";
            return reading.Error(
                problem,
                $"If {date.Label} is {parts}, pass {NamedColumns.Flag(reading.Options, entries)}. {NamedColumns.Help}"
            );
        }

        // Further right, or beside a year, numbers that rise are as likely a reading.
        TableColumn? rising = all.Take(2).FirstOrDefault(column => column.IsFree && Rises(column));
        if (rising is null || all.Any(column => column.HoldsWholeNumbers && column.IsMostlyWithin(1970, 2069)))
        {
            return reading.Error(
                problem,
                $"Say which hold the time, such as --columns year,month,day,hour,minute,... {NamedColumns.Help}"
            );
        }

        string flag =
            rising.Heading == ""
                ? NamedColumns.Flag(reading.Options, rising.Index, "time")
                : $"--time-column {Words.Argument(rising.Heading)}";
        return reading.Error(problem, $"If {rising.Label} is the time since a start, pass {flag}. {NamedColumns.Help}");
    }

    private static bool IsCompactDate(string cell) =>
        cell is ['1' or '2', _, _, _, _, _, _, _]
        && TimeScanner.TryScan(cell, out WrittenTime written)
        && written.Wall(DateOrder.Ymd) is not null;

    // A station's number may have the size of a spreadsheet's day.
    private static bool IsConstant(TableColumn column) =>
        column.Cells.Length > 1 && column.All(cell => cell == column.First);

    private static bool Rises(TableColumn column) =>
        column.HoldsNumbers && column.Values().Zip(column.Values().Skip(1)).All(pair => pair.First < pair.Second);

    [GeneratedRegex("^([01]?[0-9]|2[0-4])[.-][0-5][0-9][.-][0-5][0-9]([.,][0-9]+)?$")]
    private static partial Regex DottedClock();

    [GeneratedRegex(@"^[0-2][0-9][0-5][0-9]([0-5][0-9](\.[0-9]+)?)?$")]
    private static partial Regex PaddedClock();

    [GeneratedRegex(
        "^(Z|[A-Z]{3,4}([+-][0-9:]+)?|[+-][0-9]{1,2}:[0-9]{2}|([+-]0[0-9]|[+]1[0-4])([034][05])?|[A-Z][a-z]+/.+)$"
    )]
    private static partial Regex ZoneLike();
}
