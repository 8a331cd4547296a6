using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds from when a time column counts, if it holds neither dates nor Unix times.</summary>
/// <param name="cells">Reads the start, in the column's zone and the file's order of dates.</param>
internal sealed partial class TimeOrigin(Reading reading, TableColumn column, TimeCells cells, Preamble preamble)
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long ModifiedJulianOf1970 = 40_587;
    private const long MatlabOf1970 = 719_529;
    private const decimal JulianOf1970 = 2_440_587.5m;

    private readonly long? unit = reading.Options.Precision ?? TimeHeading.ElapsedUnitOf(column.Title);

    /// <returns>Null if the column needs no start.</returns>
    /// <exception cref="InputException">It needs one, and only the user knows it.</exception>
    public ElapsedTimes? Find()
    {
        ImportOptions options = reading.Options;
        bool isNumber = Numbers.TryExact(column.First, out decimal first);
        if (!isNumber && column.Shape != Shape.Clock && !ElapsedTimes.IsDuration(column.First))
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
            return new ElapsedTimes(reading, Moment.At(0), WrittenTime.Day)
            {
                Zero = MatlabOf1970,
                Clock = cells.Clock,
            };
        }

        if (
            options.Epoch is null
            && column.Title.Contains("gps", StringComparison.OrdinalIgnoreCase)
            && UnixTimes.IsPlausible(first)
        )
        {
            throw reading.Error(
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
            bool isModified = first < 1_000_000;
            reading.Note($"the times are {(isModified ? "modified " : "")}Julian dates");
            return new ElapsedTimes(reading, Moment.At(0), WrittenTime.Day)
            {
                Zero = isModified ? ModifiedJulianOf1970 : JulianOf1970,
            };
        }

        RefuseOtherEpoch(first);
        return IsAbsolute(first) ? null : FromPreamble(first);
    }

    // One bad first row must not make a column of Unix times look like elapsed ones.
    private bool IsAbsolute(decimal first) =>
        column.Cells.Count(cell => Numbers.TryExact(cell, out decimal number) && UnixTimes.IsPlausible(number)) * 2
            > column.Cells.Length
        || UnixTimes.IsPlausible(first)
        || (cells.StatedUnit is null && column.Shape == Shape.Count);

    // Some instruments count their seconds from 2000, which look like Unix times of thirty years before.
    private void RefuseOtherEpoch(decimal first)
    {
        if (UnixTimes.Plausible(first) is { } asUnix && preamble.StartFarFrom(asUnix) is var (start, line))
        {
            throw reading.Error(
                $"as a Unix time, {column.First} is {Timestamps.Format(asUnix)}, "
                    + $"but {reading.LineWord} {line} names {start}",
                $"If that is the first row's time, pass --start {start}. If they are Unix times, pass --epoch unix."
            );
        }
    }

    private ElapsedTimes CountFrom(StartTime start, decimal first)
    {
        const decimal TenYears = 3650m * WrittenTime.Day;
        if (unit is null)
        {
            reading.Note("the times are taken as seconds; --precision says otherwise");
        }

        // No recording waits so long for its first row, so the count began somewhere else.
        bool startIsFirstRow = Math.Abs(first) > TenYears / (unit ?? Second);
        return new ElapsedTimes(reading, Place(start), unit ?? Second) { Zero = startIsFirstRow ? first : 0 };
    }

    private ElapsedTimes ClockFrom(StartTime start)
    {
        if (NamesMinutesAndSeconds().IsMatch(column.Title))
        {
            return new ElapsedTimes(reading, Place(start), Second) { HasNoHours = true };
        }

        const long Hour = 3600 * Second;
        long sinceMidnight = ((start.Wall % WrittenTime.Day) + WrittenTime.Day) % WrittenTime.Day;
        bool isNearStart = FirstClock is { } first && first > Hour && Math.Abs(first - sinceMidnight) < Hour;
        if (start.HasTimeOfDay && !isNearStart)
        {
            return new ElapsedTimes(reading, Place(start), Second);
        }

        long midnight = start.Wall - sinceMidnight;
        reading.Note("the times are those of the day, from the date of --start; a step back begins the next day");
        return new ElapsedTimes(reading, new Moment(midnight - (start.Offset ?? 0), midnight), Second)
        {
            AreTimesOfDay = true,
            Clock = start.Offset is null ? cells.Clock : null,
        };
    }

    private long? FirstClock
    {
        get
        {
            if (!TimeScanner.TryScan(column.First, out WrittenTime written))
            {
                return null;
            }

            return written.Clock;
        }
    }

    private Moment Place(StartTime start)
    {
        Moment moment = Moment.At(start.Wall - (start.Offset ?? 0));
        if (start.Offset is null && !cells.Clock.TryPlace(start.Wall, new RowOrder(), out moment))
        {
            throw reading.Problem!;
        }

        reading.Note($"the times count from {Timestamps.Format(moment.Utc)}");
        return moment;
    }

    private InputException NeedsDate()
    {
        const string AsDate =
            "If the times are those of the day, pass the first row's date, such as --start 2026-03-24.";
        string problem = $"the time {Words.Quote(column.First)} has no date";
        if (FirstClock is null or < 60 * Second)
        {
            return NeedsStart(problem, AsDate);
        }

        string remedy = preamble.Start() is var (time, line)
            ? $"If the first row is of the day in {reading.LineWord} {line}, pass --start {time.Split('T')[0]}."
            : AsDate;
        return reading.Error(problem, $"{remedy} If they count from a start, give --start its time too.");
    }

    private ElapsedTimes FromPreamble(decimal first)
    {
        if (
            unit is null or Second
            && preamble.AnchorOf(first) is var (count, date, line)
            && cells.TryRead(date, new RowOrder(), finer: null, out Moment start)
        )
        {
            // The date may stop at the minute. The count then has the seconds, if it agrees on the minute.
            const int QuarterHour = 900;
            decimal seconds = count % 60;
            bool lacksSeconds = (count - seconds) % QuarterHour * Second == start.Written % (QuarterHour * Second);
            reading.Note(
                $"the times count from {reading.LineWord} {line}, which pairs {count} with {Words.Quote(date)}"
            );
            return new ElapsedTimes(reading, start, Second) { Zero = lacksSeconds ? count - seconds : count };
        }

        string problem = $"the time {column.First} in {column.Label} is no date, and seems to count from a start";
        if (UnixTimes.MayBeLabView(first))
        {
            throw reading.Error(
                problem,
                "If it is LabVIEW's seconds since 1904, pass --epoch labview. "
                    + "Or give the first row's time with --start."
            );
        }

        if (unit is null && first is > MatlabOf1970 and < MatlabOf1970 + 36_500)
        {
            throw NeedsStart(problem, "If they are MATLAB's days, pass --epoch matlab instead.");
        }

        throw NeedsStart(problem, unit is null ? "Unless they are seconds, name their unit with --precision." : "");
    }

    private InputException NeedsStart(string problem, string more)
    {
        string remedy = preamble.Start() is var (time, line)
            ? $"If the times count from the one in {reading.LineWord} {line}, pass --start {time}."
            : "Say when it began with --start T, where T is such as 2026-03-24T08:00:00.";
        return reading.Error(problem, $"{remedy} {more}".TrimEnd());
    }

    [GeneratedRegex("(?<![a-z])(m?jd|julian ?date)(?![a-z])", RegexOptions.IgnoreCase)]
    private static partial Regex NamesJulianDates();

    [GeneratedRegex("(?<![h:a-z])(mm?|min):(ss?|sec)", RegexOptions.IgnoreCase)]
    private static partial Regex NamesMinutesAndSeconds();
}
