using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Times;

/// <summary>A time column that is left out. It may only repeat the row's time, in another spelling or zone.</summary>
internal sealed partial class OtherTimes(Reading reading, TableColumn column, string used)
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long Hour = 3600 * Second;
    private const long ZoneStep = Hour / 4;

    private readonly bool mayBeDays = TimeHeading.UnitOf(column.Title) is null;
    private long? firstShift;

    /// <param name="usedText">The row's time as it is written.</param>
    /// <returns>False if it has stopped the import.</returns>
    public bool Agrees(IRowCells cells, ReadOnlySpan<char> usedText, Moment time)
    {
        ReadOnlySpan<char> text = cells[column.Index];
        if (Repeats(text, usedText, time))
        {
            return true;
        }

        string problem = $"{column.Label} has {Words.Quote(text)}, which is not the time in {Words.Quote(used)}";
        if (reading.LineIsOpen)
        {
            return reading.Reject(problem);
        }

        string asSensor = NamedColumns.Flag(reading.Options, column.Index, NamedColumns.SensorEntry(column));
        return reading.Stop(
            problem,
            (column.HoldsNumbers ? $"If it is a sensor, pass {asSensor}. " : "")
                + $"If {Words.Quote(used)} times all values, pass --time-column {Words.Argument(used)}. "
                + "If each has values of its own, import the file once for each: "
                + "name it with --time-column, and --ignore the values of the others."
        );
    }

    private bool Repeats(ReadOnlySpan<char> text, ReadOnlySpan<char> usedText, Moment time)
    {
        if (!TimeScanner.TryScan(text, out WrittenTime written))
        {
            // Any other number is no time of day, but such as the seconds since the start.
            return !Numbers.TryExact(text, out decimal number)
                || (
                    UnixTimes.Plausible(number)
                    ?? (mayBeDays && TimeCells.IsSerialDay(number) ? TimeCells.WallOfSerialDay(number) : null)
                )
                    is not { } count
                || IsShifted((Int128)count - time.Utc, text, usedText);
        }

        if (!written.HasDate)
        {
            Int128 ahead = ((Int128)(written.Clock ?? 0) - time.Utc) % WrittenTime.Day;
            return IsShifted(
                ahead < -WrittenTime.Day + Hour ? ahead + WrittenTime.Day : ahead,
                text,
                usedText,
                period: WrittenTime.Day
            );
        }

        foreach (DateOrder order in (ReadOnlySpan<DateOrder>)[DateOrder.Ymd, DateOrder.Dmy, DateOrder.Mdy])
        {
            if (
                (written.Orders == 0 ? order == DateOrder.Ymd : written.Orders.HasFlag(order))
                && written.Wall(order) is { } wall
            )
            {
                Int128 ahead = (Int128)wall - (written.Offset ?? 0) - time.Utc;
                bool bothNameZones =
                    written.Offset is not null
                    && TimeScanner.TryScan(usedText, out WrittenTime own)
                    && own.Offset is not null;
                if (
                    written.Clock is null ? ahead > -38 * Hour && ahead <= 14 * Hour
                    : bothNameZones ? IsRounding(ahead, text, usedText)
                    : IsShifted(ahead, text, usedText)
                )
                {
                    return true;
                }
            }
        }

        return false;
    }

    /// <summary>Whether a zone explains the difference: it is the same in every row, but for summer time.</summary>
    private bool IsShifted(Int128 ahead, ReadOnlySpan<char> text, ReadOnlySpan<char> usedText, long period = 0)
    {
        long shift = (long)Math.Round((double)ahead / ZoneStep);
        if (Math.Abs(shift) > 26 * 4 || !IsRounding(ahead - (shift * ZoneStep), text, usedText))
        {
            return false;
        }

        if (firstShift is null && shift != 0 && period == 0)
        {
            reading.Note($"{column.Label} is taken for the times of {Words.Quote(used)} in another zone");
        }

        long change = Math.Abs(shift - (firstShift ??= shift)) * ZoneStep;
        return change is 0 or Hour || (period != 0 && Math.Abs(period - change) is 0 or Hour);
    }

    private static bool IsRounding(Int128 difference, ReadOnlySpan<char> text, ReadOnlySpan<char> usedText) =>
        Int128.Abs(difference) is var size
        && (size < Second || (size < 60 * Second && (NoSeconds().IsMatch(text) || NoSeconds().IsMatch(usedText))));

    [GeneratedRegex("(^|[ T])[0-9]{1,2}:[0-9]{2}(?![:0-9])")]
    private static partial Regex NoSeconds();
}
