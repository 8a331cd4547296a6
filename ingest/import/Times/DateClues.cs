using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Ingest.Import.Times;

/// <summary>What settles the order of a file's dates where each of them is valid in several orders.</summary>
/// <param name="fileStem">The file's name, which may have the first row's date with its year in full.</param>
internal sealed partial class DateClues(string? fileStem)
{
    private WrittenTime? first;
    private (int First, int Second, int Third) previous;

    // From one day to the next only the day changes. These are the lines at which only the first or last number did.
    private long firstNumberStepsAt;
    private long lastNumberStepsAt;

    /// <summary>The clue that settled the order, if one did.</summary>
    public string? Reason { get; private set; }

    private bool DayComesLast => lastNumberStepsAt > 0 && firstNumberStepsAt == 0;

    private bool DayComesFirst => firstNumberStepsAt > 0 && lastNumberStepsAt == 0;

    public void Observe(in WrittenTime written, long line)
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
    public void StartAgain() => first = null;

    /// <summary>To be called at the file's end.</summary>
    /// <param name="heading">Of the time column. It may spell the order out, as "Date (MM/DD/YYYY)" does.</param>
    public void Settle(Choice dates, string heading)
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

    /// <summary>Why the order that is left must not be taken without asking, or null.</summary>
    public string? Objection(Choice dates)
    {
        bool yearIsFirst = dates.Left == (int)DateOrder.Ymd;
        if (Reason is not null || !(yearIsFirst ? DayComesFirst : DayComesLast))
        {
            return null;
        }

        long line = yearIsFirst ? firstNumberStepsAt : lastNumberStepsAt;
        return $"line {line}: with the year {(yearIsFirst ? "first" : "last")}, the dates step by whole years";
    }

    private void Apply(Choice dates, DateOrder orders, string reason)
    {
        if (!dates.IsSettled && dates.Narrow((int)orders, line: 0) != 0 && dates.IsSettled)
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

    private DateOrder OrdersThatGiveTheNamesDate(WrittenTime start)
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
        return Enum.GetValues<DateOrder>()
            .Where(order => start.Wall(order) == named)
            .Aggregate((DateOrder)0, (all, order) => all | order);
    }

    [GeneratedRegex("dd?[./-]mm?[./-]yy|mm?[./-]dd?[./-]yy|yy[./-]mm?[./-]d", RegexOptions.IgnoreCase)]
    private static partial Regex Pattern();

    [GeneratedRegex("(?<![0-9])(19|20)[0-9]{2}[._-]?[0-9]{2}[._-]?[0-9]{2}")]
    private static partial Regex FullDate();
}
