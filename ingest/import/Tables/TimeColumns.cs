using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the columns that make up a row's time, where the user has not named them.</summary>
internal sealed partial class TimeColumns
{
    private readonly ReadContext context;
    private readonly TableColumn[] all;

    public TimeColumns(ReadContext context, TableColumn[] all)
    {
        this.context = context;
        this.all = all;
        bool isNamed = all.Any(column => column.Role is Role.Time or Role.Year);
        Array.ForEach(all, CorrectShape);

        // Beside a time of day, a column of seconds can only hold their fractions.
        if (Find(Role.Hour) is null && all.Any(column => column.Shape is Shape.Clock or Shape.DateAndTime))
        {
            Find(Role.Second)?.Role = Role.Fraction;
        }

        if (!isNamed)
        {
            TakeTime();
        }

        TakeDateOfClock();
        Main = Find(Role.Time) ?? Find(Role.Year) ?? throw NoTimes();
        TakeTimeOfDay();
        CalendarColumns.RefuseIncomplete(context, all);
        TakeHalfOfDay();
        TakeZone();
        TakeFraction();
        if (Parts.Length == 1 && context.Options.SensorColumn is null && context.Options.Columns is null)
        {
            Pairs = TimePairs.Find(all, Main);
        }

        if (Pairs.Count > 0)
        {
            TakeChannelTimes();
            return;
        }

        TableColumn[] otherTimes = Array.FindAll(all, column => column.IsFree && HoldsTimes(column));
        foreach (TableColumn column in otherTimes)
        {
            column.Role = Role.LeftOut;
        }

        if (!isNamed)
        {
            Others = otherTimes;
        }
    }

    /// <summary>The column with the time, or with its first part.</summary>
    public TableColumn Main { get; }

    /// <summary>All columns of the row's time, in the order in which a time is written.</summary>
    public TableColumn[] Parts =>
        [.. all.Where(column => column.Role is >= Role.Time and <= Role.Nanoseconds).OrderBy(column => column.Role)];

    /// <summary>Each value column's time column, if they have their own.</summary>
    public Dictionary<TableColumn, TableColumn> Pairs { get; } = [];

    /// <summary>Further time columns that were left out although the user did not ask for it.</summary>
    public TableColumn[] Others { get; } = [];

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

    private TableColumn? Find(Role role) => Array.Find(all, column => column.Role == role);

    private void TakeChannelTimes()
    {
        foreach (TableColumn column in all)
        {
            if (column.IsFree && column.Heading != "" && !Pairs.ContainsKey(column))
            {
                column.Role = Pairs.ContainsValue(column) ? Role.ChannelTime : Role.LeftOut;
            }
        }
    }

    /// <summary>Tries the tests in order, and gives the time role to the first column that passes one.</summary>
    private bool TakeTimeByFirst(Func<TableColumn, bool>[] tests)
    {
        foreach (Func<TableColumn, bool> test in tests)
        {
            if (Take(Role.Time, test) is not null)
            {
                return true;
            }
        }

        return false;
    }

    private TableColumn? Take(Role role, Func<TableColumn, bool> fits)
    {
        TableColumn? found = Find(role) ?? Array.Find(all, column => column.IsFree && fits(column));
        found?.Role = role;
        return found;
    }

    // A cell alone cannot show that 09.10.00 is a time of day or that 20260324 is a date. The headings can.
    private void CorrectShape(TableColumn column)
    {
        if (column.Shape == Shape.Count && column.Mostly(IsCompactDate))
        {
            bool isDate = Headings.NamesDate(column.Heading) || (column.Heading == "" && column.Role == Role.Time);
            if (isDate)
            {
                column.Shape = Shape.Date;
            }
        }

        if (IsBesideDate(column) && !Headings.NamesDate(column.Heading) && column.Mostly(DottedClock().IsMatch))
        {
            column.Shape = Shape.Clock;
        }
    }

    private bool IsBesideDate(TableColumn column)
    {
        if (column.Hint == Role.Time)
        {
            return all.Any(other => other != column && other.Shape == Shape.Date);
        }

        return column.Heading == "" && column.Index > 0 && all[column.Index - 1].Shape == Shape.Date;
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
        if (TakeTimeByFirst(absolute) || CalendarColumns.TakeDate(all))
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
            column => column is { Index: 0, Heading: "" } && all.Length == 2 && context.Options.Start is not null,
        ];
        TakeTimeByFirst(others);
    }

    private static bool HoldsUnixTimes(TableColumn column) =>
        column.Shape == Shape.Count
        && Numbers.TryExact(column.First, out decimal count)
        && (EpochTimeParser.IsPlausible(count) || column.First.Length >= 12);

    // "Ts" is just as often a temperature, and a heading with a unit, such as "Time (s)", does not count days.
    private static bool HoldsSerialDays(TableColumn column) =>
        column.Shape == Shape.Count && column.Key != "ts" && TimeHeading.UnitOf(column.Title) is null;

    // If the user named only the column with the time of day, its date is looked for here.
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
        if (clock is not null || (context.Options.TimeColumn is null && CalendarColumns.TakeTimeOfDay(all)))
        {
            return;
        }

        // If a column called "time" were taken for a sensor, every row would be stored at midnight.
        clock = Take(Role.TimeOfDay, column =>
            column.Hint == Role.Time
            && column.Key != "ts"
            && column.Shape < Shape.Clock
            && !Headings.NamesDate(column.Heading)
            && !HoldsUnixTimes(column)
        );
        if (clock is { HoldsNumbers: true } && !clock.Mostly(PaddedClock().IsMatch))
        {
            string asTime = ColumnOptions.Flag(context.Options, clock.Index, TimeOfDayEntry(clock));
            throw context.Error(
                $"{clock.Label} seems to hold the time of day as a number, such as {clock.Cells[^1]}",
                $"If so, pass {asTime}. {ColumnOptions.Help}"
            );
        }
    }

    // An "AM/PM" column is part of the time.
    private void TakeHalfOfDay()
    {
        int next = Next;
        Take(Role.HalfOfDay, column =>
            (column.Key is "ampm" or "meridiem" || column.Index == next)
            && column.Mostly(cell => TimeWords.Find(cell.AsSpan().TrimEnd('.')).Kind == TimeWord.HalfOfDay)
        );
    }

    // A "Timezone" column is part of the time. "Tz" with plain numbers is not: it is a torque or a temperature.
    private void TakeZone()
    {
        int next = Next;
        TableColumn? zone = Take(Role.Zone, column => column.Key switch
            {
                "timezone" or "utcoffset" or "zeitzone" => column.IsMostlyWithin(-14, 14)
                    || column.Mostly(ZoneLike().IsMatch),
                "tz" or "tzcd" => column.Mostly(ZoneLike().IsMatch),
                _ => column.Index == next && column.Mostly(IsZoneWord),
            });
        if (zone is { Shape: Shape.Text } && !TimeScanner.TryScan($"00:00 {zone.First}", out _))
        {
            string name = zone.First.Contains('/') ? zone.First : "ZONE";
            throw context.Error(
                $"{zone.Label} names the zone {MessageText.Quote(zone.First)}, which is no single offset",
                $"Pass --timezone {name} {ColumnOptions.Flag(context.Options, zone.Index, "-")}."
            );
        }

        static bool IsZoneWord(string cell) => cell.Length > 1 && TimeWords.Find(cell).Kind == TimeWord.Zone;
    }

    // Columns such as "Millisecond" are part of the time. Short names such as "ms" are so only beside the time,
    // and only with fitting numbers. Otherwise they are sensors.
    private void TakeFraction()
    {
        if (Parts[^1].Role >= Role.Milliseconds)
        {
            return;
        }

        int next = Next;
        foreach (TableColumn column in all.Where(column => column.IsFree))
        {
            Role? certain = FractionByFullName(column.Key);
            Role? found = certain ?? FractionByShortName(column, followsTime: column.Index == next);
            if (found is not { } role || !column.IsMostlyWithin(0, UnitsInSecond(role) - 0.000_000_001m))
            {
                continue;
            }

            column.Role = role;
            if (certain is null)
            {
                string flag = ColumnOptions.Flag(context.Options, column.Index, ColumnOptions.SensorEntry(column));
                context.Note(
                    $"{column.Label} is taken for the fractions of the times' seconds; if it is a sensor, pass {flag}"
                );
            }

            return;
        }
    }

    private static Role? FractionByFullName(string key) =>
        key switch
        {
            "millisecond" or "milliseconds" or "millisekunde" or "millisekunden" or "millitm" => Role.Milliseconds,
            "microsecond" or "microseconds" => Role.Microseconds,
            "nanosecond" or "nanoseconds" => Role.Nanoseconds,
            "fractionalsecond" or "fractionalseconds" or "subsecond" or "subseconds" => Role.Fraction,
            _ => null,
        };

    private Role? FractionByShortName(TableColumn column, bool followsTime)
    {
        bool isWhole = followsTime && column.HoldsWholeNumbers;
        return column.Key switch
        {
            "ms" or "msec" or "msecs" or "millis" or "millisec" when isWhole => Role.Milliseconds,
            "µs" or "μs" or "usec" when isWhole => Role.Microseconds,
            "nsec" or "nanos" when isWhole || HoldsUnixTimes(Main) => Role.Nanoseconds,
            "sec" when followsTime && !AreBareDates => Role.Fraction,
            _ => null,
        };
    }

    /// <summary>How many units of a column of fractions make a second.</summary>
    public static int UnitsInSecond(Role fraction) =>
        fraction switch
        {
            Role.Milliseconds => 1000,
            Role.Microseconds => 1_000_000,
            Role.Nanoseconds => 1_000_000_000,
            _ => 1,
        };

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
        string problem = $"none of the columns {TableColumn.Labels(all)} holds dates";
        if (Array.Find(all, column => column.IsFree && column.Mostly(IsCompactDate)) is { } date)
        {
            TableColumn? clock = all.ElementAtOrDefault(date.Index + 1);
            List<(int, string)> entries = [(date.Index, "date")];
            string parts = "the date";
            if (clock is not null && clock.Mostly(PaddedClock().IsMatch))
            {
                entries.Add((clock.Index, "time"));
                parts += ", and the next the time of day";
            }

            return context.Error(
                problem,
                $"If {date.Label} is {parts}, pass {ColumnOptions.Flag(context.Options, entries)}. {ColumnOptions.Help}"
            );
        }

        // Rising numbers suggest elapsed time only in the first two columns, and only if no column holds years.
        TableColumn? rising = all.Take(2).FirstOrDefault(column => column.IsFree && Rises(column));
        if (rising is null || all.Any(column => column.HoldsWholeNumbers && column.IsMostlyWithin(1970, 2069)))
        {
            return context.Error(
                problem,
                $"Say which hold the time, such as --columns year,month,day,hour,minute,... {ColumnOptions.Help}"
            );
        }

        string flag = $"--time-column {MessageText.Argument(rising.Heading)}";
        if (rising.Heading == "")
        {
            flag = ColumnOptions.Flag(context.Options, rising.Index, "time");
        }

        return context.Error(
            problem,
            $"If {rising.Label} is the time since a start, pass {flag}. {ColumnOptions.Help}"
        );
    }

    private static bool IsCompactDate(string cell) =>
        cell.Length == "yyyyMMdd".Length
        && cell[0] is '1' or '2'
        && TimeScanner.TryScan(cell, out ParsedTime written)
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
        "^(Z|[A-Z]{3,4}([+-][0-9:]+)?|[+-][0-9]{1,2}:[0-9]{2}" + "|([+-]0[0-9]|[+]1[0-4])([034][05])?|[A-Z][a-z]+/.+)$"
    )]
    private static partial Regex ZoneLike();
}
