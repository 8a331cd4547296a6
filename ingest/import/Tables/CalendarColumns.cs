using System.Globalization;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Times whose year, month, day, hour, minute and second are numbers in columns of their own.</summary>
internal static class CalendarColumns
{
    /// <returns>Whether there are columns for a whole date.</returns>
    public static bool TakeDate(TableColumn[] all)
    {
        TableColumn? year = Find(all, after: -1, 2261, "year", "yyyy", "yy", "yr", "jahr");
        TableColumn? month = Find(all, after: -1, 12, "month", "mon", "mo", "mm", "monat");
        TableColumn? day = Find(all, after: -1, 31, "day", "dd", "dy", "tag");
        TableColumn? dayOfYear = Find(all, after: -1, 367, "doy", "dayofyear", "julianday", "jday", "yday", "day");
        if (year is not null && month is not null && day is not null)
        {
            year.Role = Role.Year;
            month.Role = Role.Month;
            day.Role = Role.Day;
            return true;
        }

        if (year is not null && dayOfYear is not null)
        {
            year.Role = Role.Year;
            dayOfYear.Role = Role.DayOfYear;
            return true;
        }

        return false;
    }

    /// <returns>Whether there is a column for the hour.</returns>
    public static bool TakeTimeOfDay(TableColumn[] all)
    {
        if (Find(all, after: -1, 24, "hour", "hh", "hr", "stunde") is not { } hour)
        {
            TableColumn? both = Find(all, after: -1, 2400, "hhmm", "hourminute", "hrmin", "hrmn");
            both?.Role = Role.HourAndMinute;
            return both is not null;
        }

        // The minute must follow the hour directly. Anywhere else, "min" means a minimum.
        hour.Role = Role.Hour;
        TableColumn? minute = Find(all, hour.Index, 59, "minute", "minutes", "min", "mn", "mm", "mi");
        if (minute is not null)
        {
            minute.Role = Role.Minute;
            TableColumn? second = Find(all, minute.Index, 61, "second", "seconds", "sec", "ss", "sekunde");
            second?.Role = Role.Second;
        }

        return true;
    }

    public static void RefuseIncomplete(ReadContext context, TableColumn[] all)
    {
        Role[] date =
        [
            .. all.Select(column => column.Role).Where(role => role is >= Role.Year and <= Role.DayOfYear).Order(),
        ];
        if (date.Length == 0)
        {
            return;
        }

        bool isWhole = date is [Role.Year, Role.Month, Role.Day] or [Role.Year, Role.DayOfYear];
        bool hasSecondDate = all.Any(column => column.Role == Role.Time && column.Shape != Shape.Clock);
        if (!isWhole || hasSecondDate)
        {
            throw context.Error(
                "the entries of --columns make no single date",
                "Give year with month and day, or year with doy, or date."
            );
        }
    }

    /// <summary>Formats the row's numbers as a date, a time of day or both.</summary>
    /// <returns>Null if it has rejected the row.</returns>
    public static string? Format(ReadContext context, TableColumn[] columns, IRowCells cells)
    {
        int year = 0;
        int month = 1;
        int day = 1;
        decimal? seconds = null;
        foreach (TableColumn column in columns)
        {
            if (!Numbers.TryExact(cells[column.Index], out decimal number) || !Fits(column.Role, number, year))
            {
                context.Reject($"{MessageText.Quote(cells[column.Index])} in {column.Label} is no part of a time");
                return null;
            }

            switch (column.Role)
            {
                case Role.Year:
                    year = ParsedTime.FullYear((int)number);
                    break;
                case Role.Month:
                    month = (int)number;
                    break;
                case Role.Day:
                    day = (int)number;
                    break;
                case Role.DayOfYear:
                    DateOnly date = new DateOnly(year, 1, 1).AddDays((int)number - 1);
                    month = date.Month;
                    day = date.Day;
                    seconds = decimal.IsInteger(number) ? null : number % 1 * 86_400;
                    break;
                default:
                    seconds = (seconds ?? 0) + SecondsOf(column.Role, number);
                    break;
            }
        }

        string dateText = year == 0 ? "" : $"{year:0000}-{month:00}-{day:00}";
        if (seconds is null)
        {
            return dateText;
        }

        return $"{dateText} {ClockText(seconds.Value)}".TrimStart();
    }

    private static TableColumn? Find(TableColumn[] all, int after, int max, params string[] keys) =>
        Array.Find(all, column =>
            column.IsFree
            && (after < 0 || column.Index == after + 1)
            && keys.Contains(column.Key)
            && column.IsMostlyWithin(0, max)
        );

    private static bool Fits(Role role, decimal number, int year) =>
        role switch
        {
            Role.Year => decimal.IsInteger(number) && number is (>= 0 and < 100) or (>= 1678 and <= 2261),
            Role.Month or Role.Day => decimal.IsInteger(number) && number is >= 1 and <= 31,
            Role.DayOfYear => number >= 1 && number < (DateTime.IsLeapYear(year) ? 367 : 366),
            Role.HourAndMinute => number is >= 0 and <= 2400 && number % 100 < 60,
            _ => number is >= 0 and <= 86_400,
        };

    private static decimal SecondsOf(Role role, decimal number) =>
        role switch
        {
            Role.Hour => number * 3600,
            Role.Minute => number * 60,
            Role.HourAndMinute => (decimal.Floor(number / 100) * 3600) + (number % 100 * 60),
            _ => number,
        };

    private static string ClockText(decimal seconds)
    {
        long nanoseconds = (long)decimal.Round(seconds * Timestamps.NanosecondsPerSecond);
        long whole = Math.DivRem(nanoseconds, Timestamps.NanosecondsPerSecond, out long fraction);
        return string.Create(
            CultureInfo.InvariantCulture,
            $"{whole / 3600:00}:{whole / 60 % 60:00}:{whole % 60:00}.{fraction:000000000}"
        );
    }
}
