using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Checks a second time column that is left out. It must repeat the row's time, but may differ by rounding, or by a
/// steady number of quarter hours, which is another time zone.
/// </summary>
internal sealed partial class RedundantTimeColumn(ReadContext context, TableColumn column, string used)
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long Hour = 3600 * Second;
    private const long ZoneStep = Hour / 4;

    private readonly bool mayBeDays = TimeHeading.UnitOf(column.Title) is null;
    private long? firstShift;

    /// <param name="usedText">The row's time as it is written.</param>
    /// <returns>False if it has stopped the import.</returns>
    public bool Agrees(IRowCells cells, ReadOnlySpan<char> usedText, SampleTime time)
    {
        ReadOnlySpan<char> text = cells[column.Index];
        if (Repeats(text, usedText, time))
        {
            return true;
        }

        string problem =
            $"{column.Label} has {MessageText.Quote(text)}, which is not the time in {MessageText.Quote(used)}";
        if (context.LineMayBeCut)
        {
            return context.Reject(problem);
        }

        string remedy =
            $"If {MessageText.Quote(used)} times all values, pass --time-column {MessageText.Argument(used)}. "
            + "If each has values of its own, import the file once for each: "
            + "name it with --time-column, and --ignore the values of the others.";
        if (column.HoldsNumbers)
        {
            string asSensor = ColumnOptions.Flag(context.Options, column.Index, ColumnOptions.SensorEntry(column));
            remedy = $"If it is a sensor, pass {asSensor}. {remedy}";
        }

        return context.Stop(problem, remedy);
    }

    private bool Repeats(ReadOnlySpan<char> text, ReadOnlySpan<char> usedText, SampleTime time)
    {
        if (!TimeScanner.TryScan(text, out ParsedTime written))
        {
            // Anything that is not an absolute time, such as the seconds since the start, cannot be compared.
            long? count = TimeOfCount(text);
            return count is null || IsShifted((Int128)count.Value - time.Utc, text, usedText);
        }

        if (!written.HasDate)
        {
            Int128 ahead = ((Int128)(written.TimeOfDay ?? 0) - time.Utc) % ParsedTime.Day;
            if (ahead < -ParsedTime.Day + Hour)
            {
                ahead += ParsedTime.Day;
            }

            return IsShifted(ahead, text, usedText, period: ParsedTime.Day);
        }

        DateOrder possible = written.Orders == 0 ? DateOrder.Ymd : written.Orders;
        ReadOnlySpan<DateOrder> orders = [DateOrder.Ymd, DateOrder.Dmy, DateOrder.Mdy];
        foreach (DateOrder order in orders)
        {
            if (!possible.HasFlag(order) || written.Wall(order) is not { } wall)
            {
                continue;
            }

            Int128 ahead = (Int128)wall - (written.Offset ?? 0) - time.Utc;
            if (DateAgrees(written, ahead, text, usedText))
            {
                return true;
            }
        }

        return false;
    }

    private long? TimeOfCount(ReadOnlySpan<char> text)
    {
        if (!Numbers.TryExact(text, out decimal number))
        {
            return null;
        }

        if (EpochTimeParser.ToTimeIfPlausible(number) is { } unixTime)
        {
            return unixTime;
        }

        if (mayBeDays && TimeParser.IsSerialDay(number))
        {
            return TimeParser.WallOfSerialDay(number);
        }

        return null;
    }

    private bool DateAgrees(in ParsedTime written, Int128 ahead, ReadOnlySpan<char> text, ReadOnlySpan<char> usedText)
    {
        // A bare date agrees if the row's time falls on that day in some zone.
        if (written.TimeOfDay is null)
        {
            return ahead > -38 * Hour && ahead <= 14 * Hour;
        }

        bool bothNameZones =
            written.Offset is not null && TimeScanner.TryScan(usedText, out ParsedTime own) && own.Offset is not null;
        if (bothNameZones)
        {
            return IsRounding(ahead, text, usedText);
        }

        return IsShifted(ahead, text, usedText);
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
            context.Note($"{column.Label} is taken for the times of {MessageText.Quote(used)} in another zone");
        }

        firstShift ??= shift;
        long change = Math.Abs(shift - firstShift.Value) * ZoneStep;
        return change is 0 or Hour || (period != 0 && Math.Abs(period - change) is 0 or Hour);
    }

    private static bool IsRounding(Int128 difference, ReadOnlySpan<char> text, ReadOnlySpan<char> usedText)
    {
        Int128 size = Int128.Abs(difference);
        if (size < Second)
        {
            return true;
        }

        return size < 60 * Second && (NoSeconds().IsMatch(text) || NoSeconds().IsMatch(usedText));
    }

    [GeneratedRegex("(^|[ T])[0-9]{1,2}:[0-9]{2}(?![:0-9])")]
    private static partial Regex NoSeconds();
}
