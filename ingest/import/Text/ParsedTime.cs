using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>A date, a time of day or both, taken apart but with the order of day and month still open.</summary>
internal struct ParsedTime
{
    public const long Day = 86_400 * Timestamps.NanosecondsPerSecond;

    private static readonly int EpochDay = new DateOnly(1970, 1, 1).DayNumber;

    /// <summary>
    /// The date's numbers as they stand. Where <see cref="Orders"/> is 0, they are year, month and day.
    /// </summary>
    public (int First, int Second, int Third) Date;

    /// <summary>The orders that the date's shape allows, or 0 if it names its own.</summary>
    public DateOrder Orders;

    public bool HasDate;

    public bool HasMonthName;

    public bool HasDots;

    /// <summary>Nanoseconds since midnight.</summary>
    public long? TimeOfDay;

    /// <summary>Nanoseconds ahead of UTC.</summary>
    public long? Offset;

    /// <summary>Two-digit years are those from 1970 to 2069.</summary>
    public static int FullYear(int year) =>
        year switch
        {
            < 70 => year + 2000,
            < 100 => year + 1900,
            _ => year,
        };

    /// <summary>
    /// Nanoseconds since 1970 on the writer's clock. Null if there is no such day, or none that the store can hold.
    /// </summary>
    public readonly long? Wall(DateOrder order)
    {
        (int year, int month, int day) = order switch
        {
            DateOrder.Dmy => (Date.Third, Date.Second, Date.First),
            DateOrder.Mdy => (Date.Third, Date.First, Date.Second),
            _ => Date,
        };
        year = FullYear(year);
        if (
            year is >= 1678 and <= 2261
            && month is >= 1 and <= 12
            && day >= 1
            && day <= DateTime.DaysInMonth(year, month)
        )
        {
            return ((new DateOnly(year, month, day).DayNumber - EpochDay) * Day) + (TimeOfDay ?? 0);
        }

        return null;
    }
}
