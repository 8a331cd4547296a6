using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the origin of a time column that holds neither dates nor Unix times.</summary>
/// <param name="cells">Reads the start, in the column's zone and the file's order of dates.</param>
internal sealed partial class TimeOrigin(ReadContext context, TableColumn column, TimeParser cells, Preamble preamble)
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long ModifiedJulianOf1970 = 40_587;
    private const long MatlabOf1970 = 719_529;
    private const decimal JulianOf1970 = 2_440_587.5m;

    private readonly long? unit = context.Options.Precision ?? TimeHeading.ElapsedUnitOf(column.Title);

    /// <returns>Null if the column needs no start.</returns>
    /// <exception cref="InputException">It needs one, and only the user knows it.</exception>
    public ElapsedTimeParser? Find()
    {
        ImportOptions options = context.Options;
        bool isNumber = Numbers.TryExact(column.First, out decimal first);
        if (!isNumber && column.Shape != Shape.Clock && !ElapsedTimeParser.IsDuration(column.First))
        {
            return null;
        }

        if (options.Start is { } start)
        {
            return isNumber ? CountFrom(start, first) : ClockFrom(start);
        }

        if (!isNumber)
        {
            throw NeedsDate();
        }

        if (options.Epoch == Epoch.Matlab)
        {
            return new ElapsedTimeParser(context, SampleTime.At(0), ParsedTime.Day)
            {
                Zero = MatlabOf1970,
                Clock = cells.Clock,
            };
        }

        if (
            options.Epoch is null
            && column.Title.Contains("gps", StringComparison.OrdinalIgnoreCase)
            && EpochTimeParser.IsPlausible(first)
        )
        {
            throw context.Error(
                $"{column.Label} may count GPS seconds, which begin ten years after Unix times",
                "If it does, pass --epoch gps. If they are Unix times from a GPS receiver, pass --epoch unix."
            );
        }

        if (options.Precision is not null || options.Epoch is not null)
        {
            return null;
        }

        if (NamesJulianDates().IsMatch(column.Title) && first > 15_000)
        {
            return JulianDates(first);
        }

        RefuseOtherEpoch(first);
        if (IsAbsolute(first))
        {
            return null;
        }

        return FromPreamble(first);
    }

    private ElapsedTimeParser JulianDates(decimal first)
    {
        if (first < 1_000_000)
        {
            context.Note("the times are modified Julian dates");
            return new ElapsedTimeParser(context, SampleTime.At(0), ParsedTime.Day) { Zero = ModifiedJulianOf1970 };
        }

        context.Note("the times are Julian dates");
        return new ElapsedTimeParser(context, SampleTime.At(0), ParsedTime.Day) { Zero = JulianOf1970 };
    }

    private bool IsAbsolute(decimal first)
    {
        if (EpochTimeParser.IsPlausible(first) || (cells.StatedUnit is null && column.Shape == Shape.Count))
        {
            return true;
        }

        // One bad first row must not make a column of Unix times look like elapsed ones.
        int unixTimes = column.Values().Count(EpochTimeParser.IsPlausible);
        return unixTimes * 2 > column.Cells.Length;
    }

    // Some instruments count their seconds from 2000, which look like Unix times of thirty years before.
    private void RefuseOtherEpoch(decimal first)
    {
        if (
            EpochTimeParser.ToTimeIfPlausible(first) is { } asUnix
            && preamble.StartFarFrom(asUnix) is var (start, line)
        )
        {
            throw context.Error(
                $"as a Unix time, {column.First} is {Timestamps.Format(asUnix)}, "
                    + $"but {context.LineWord} {line} names {start}",
                $"If that is the first row's time, pass --start {start}. If they are Unix times, pass --epoch unix."
            );
        }
    }

    private ElapsedTimeParser CountFrom(StartTime start, decimal first)
    {
        const decimal TenYears = 3650m * ParsedTime.Day;
        if (unit is null)
        {
            context.Note("the times are taken as seconds; --precision says otherwise");
        }

        // A first count of more than ten years has some other origin, so it stands for --start itself.
        bool startIsFirstRow = Math.Abs(first) > TenYears / (unit ?? Second);
        return new ElapsedTimeParser(context, ToUtc(start), unit ?? Second) { Zero = startIsFirstRow ? first : 0 };
    }

    private ElapsedTimeParser ClockFrom(StartTime start)
    {
        if (NamesMinutesAndSeconds().IsMatch(column.Title))
        {
            return new ElapsedTimeParser(context, ToUtc(start), Second) { HasNoHours = true };
        }

        const long Hour = 3600 * Second;
        long sinceMidnight = ((start.Wall % ParsedTime.Day) + ParsedTime.Day) % ParsedTime.Day;
        bool isNearStart = FirstClock is { } first && first > Hour && Math.Abs(first - sinceMidnight) < Hour;
        if (start.HasTimeOfDay && !isNearStart)
        {
            return new ElapsedTimeParser(context, ToUtc(start), Second);
        }

        long midnight = start.Wall - sinceMidnight;
        context.Note("the times are those of the day, from the date of --start; a step back begins the next day");
        return new ElapsedTimeParser(context, new SampleTime(midnight - (start.Offset ?? 0), midnight), Second)
        {
            AreTimesOfDay = true,
            Clock = start.Offset is null ? cells.Clock : null,
        };
    }

    private long? FirstClock
    {
        get
        {
            if (!TimeScanner.TryScan(column.First, out ParsedTime written))
            {
                return null;
            }

            return written.TimeOfDay;
        }
    }

    private SampleTime ToUtc(StartTime start)
    {
        SampleTime moment = SampleTime.At(start.Wall - (start.Offset ?? 0));
        if (start.Offset is null && !cells.Clock.TryToUtc(start.Wall, new RowOrder(), out moment))
        {
            throw context.Problem!;
        }

        context.Note($"the times count from {Timestamps.Format(moment.Utc)}");
        return moment;
    }

    private InputException NeedsDate()
    {
        const string AsDate =
            "If the times are those of the day, pass the first row's date, such as --start 2026-03-24.";
        string problem = $"the time {MessageText.Quote(column.First)} has no date";
        if (FirstClock is null or < 60 * Second)
        {
            return NeedsStart(problem, AsDate);
        }

        string remedy = AsDate;
        if (preamble.Start() is var (time, line))
        {
            remedy = $"If the first row is of the day in {context.LineWord} {line}, pass --start {time.Split('T')[0]}.";
        }

        return context.Error(problem, $"{remedy} If they count from a start, give --start its time too.");
    }

    /// <summary>
    /// Finds the origin of a count of seconds in a preamble line that pairs such a count with a date.
    /// </summary>
    private ElapsedTimeParser FromPreamble(decimal first)
    {
        if (unit is not (null or Second) || preamble.AnchorOf(first) is not var (count, date, line))
        {
            throw NeedsOrigin(first);
        }

        if (!cells.TryRead(date, new RowOrder(), finerTime: null, out SampleTime start))
        {
            throw NeedsOrigin(first);
        }

        // The date may lack seconds. The count then supplies them, if both agree on the minute in some time zone.
        const int QuarterHour = 900;
        decimal wholeMinutes = count - (count % 60);
        bool lacksSeconds = wholeMinutes % QuarterHour * Second == start.Written % (QuarterHour * Second);
        context.Note(
            $"the times count from {context.LineWord} {line}, which pairs {count} with {MessageText.Quote(date)}"
        );
        return new ElapsedTimeParser(context, start, Second) { Zero = lacksSeconds ? wholeMinutes : count };
    }

    private InputException NeedsOrigin(decimal first)
    {
        string problem = $"the time {column.First} in {column.Label} is no date, and seems to count from a start";
        if (EpochTimeParser.MayBeLabView(first))
        {
            return context.Error(
                problem,
                "If it is LabVIEW's seconds since 1904, pass --epoch labview. "
                    + "Or give the first row's time with --start."
            );
        }

        if (unit is not null)
        {
            return NeedsStart(problem, more: "");
        }

        if (first is > MatlabOf1970 and < MatlabOf1970 + 36_500)
        {
            return NeedsStart(problem, "If they are MATLAB's days, pass --epoch matlab instead.");
        }

        return NeedsStart(problem, "Unless they are seconds, name their unit with --precision.");
    }

    private InputException NeedsStart(string problem, string more)
    {
        string remedy = "Say when it began with --start T, where T is such as 2026-03-24T08:00:00.";
        if (preamble.Start() is var (time, line))
        {
            remedy = $"If the times count from the one in {context.LineWord} {line}, pass --start {time}.";
        }

        return context.Error(problem, $"{remedy} {more}".TrimEnd());
    }

    [GeneratedRegex("(?<![a-z])(m?jd|julian ?date)(?![a-z])", RegexOptions.IgnoreCase)]
    private static partial Regex NamesJulianDates();

    [GeneratedRegex("(?<![h:a-z])(mm?|min):(ss?|sec)", RegexOptions.IgnoreCase)]
    private static partial Regex NamesMinutesAndSeconds();
}
