using System.Globalization;
using System.Text.RegularExpressions;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

/// <summary>
/// Collects evidence for the order of day, month and year, for files whose dates are all valid in several orders.
/// </summary>
/// <param name="fileStem">The file's name, which may have the first row's date with its year in full.</param>
internal sealed partial class DateOrderHints(string? fileStem)
{
    private ParsedTime? first;
    private (int First, int Second, int Third) previous;

    // From one day to the next only the day changes. These are the lines at which only the first or last number did.
    private long firstNumberStepsAt;
    private long lastNumberStepsAt;

    /// <summary>The evidence that settled the order, for a message. Null if none did.</summary>
    public string? Reason { get; private set; }

    private bool DayComesLast => lastNumberStepsAt > 0 && firstNumberStepsAt == 0;

    private bool DayComesFirst => firstNumberStepsAt > 0 && lastNumberStepsAt == 0;

    public void Observe(in ParsedTime written, long line)
    {
        if (first is not null && written.Date != previous && (written.Orders & DateOrder.Ymd) != 0)
        {
            if (written.Date with { First = previous.First } == previous)
            {
                firstNumberStepsAt = line;
            }
            else if (written.Date with { Third = previous.Third } == previous)
            {
                lastNumberStepsAt = line;
            }
        }

        first ??= written;
        previous = written.Date;
    }

    /// <summary>Makes ready for the file to be read from its start again.</summary>
    public void StartNextPass() => first = null;

    /// <summary>Call at the end of the file.</summary>
    /// <param name="heading">The time column's heading, which may state the order, as "Date (MM/DD/YYYY)" does.</param>
    public void Settle(Candidates dates, string heading)
    {
        if (first is not { } start)
        {
            return;
        }

        Apply(dates, OrderIn(heading), "their heading says");
        Apply(dates, OrdersThatGiveTheNamesDate(start), "the file's name shows");
        const string Steps = "only then do they step by days and not by years";
        if (DayComesLast)
        {
            Apply(dates, DateOrder.Ymd, Steps);
        }
        else if (DayComesFirst)
        {
            Apply(dates, DateOrder.Dmy | DateOrder.Mdy, Steps);
        }
    }

    /// <summary>Why the remaining order is suspect and the user must be asked. Null if it is not.</summary>
    public string? Objection(Candidates dates)
    {
        if (Reason is not null)
        {
            return null;
        }

        bool yearIsFirst = dates.Remaining == (int)DateOrder.Ymd;
        if (yearIsFirst && DayComesFirst)
        {
            return $"line {firstNumberStepsAt}: with the year first, the dates step by whole years";
        }

        if (!yearIsFirst && DayComesLast)
        {
            return $"line {lastNumberStepsAt}: with the year last, the dates step by whole years";
        }

        return null;
    }

    private void Apply(Candidates dates, DateOrder orders, string reason)
    {
        if (dates.IsSettled)
        {
            return;
        }

        dates.Narrow((int)orders, line: 0);
        if (dates.IsSettled)
        {
            Reason = reason;
        }
    }

    private static DateOrder OrderIn(string heading) =>
        Pattern().Match(heading).Value.ToLowerInvariant() switch
        {
            ['d', ..] => DateOrder.Dmy,
            ['m', ..] => DateOrder.Mdy,
            ['y', ..] => DateOrder.Ymd,
            _ => 0,
        };

    private DateOrder OrdersThatGiveTheNamesDate(ParsedTime start)
    {
        string digits = string.Concat(FullDate().Match(fileStem ?? "").Value.Where(char.IsAsciiDigit));
        if (
            !DateOnly.TryParseExact(
                digits,
                "yyyyMMdd",
                CultureInfo.InvariantCulture,
                DateTimeStyles.None,
                out DateOnly day
            )
        )
        {
            return 0;
        }

        long? named = (start with { Date = (day.Year, day.Month, day.Day) }).Wall(DateOrder.Ymd);
        DateOrder matching = 0;
        foreach (DateOrder order in Enum.GetValues<DateOrder>())
        {
            if (start.Wall(order) == named)
            {
                matching |= order;
            }
        }

        return matching;
    }

    [GeneratedRegex("dd?[./-]mm?[./-]yy|mm?[./-]dd?[./-]yy|yy[./-]mm?[./-]d", RegexOptions.IgnoreCase)]
    private static partial Regex Pattern();

    [GeneratedRegex("(?<![0-9])(19|20)[0-9]{2}[._-]?[0-9]{2}[._-]?[0-9]{2}")]
    private static partial Regex FullDate();
}
