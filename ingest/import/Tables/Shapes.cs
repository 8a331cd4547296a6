using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>What a cell looks like.</summary>
internal enum Shape
{
    Empty,
    Text,
    Number,

    /// <summary>A number of the size of a Unix time, a spreadsheet's day or 20260324.</summary>
    Count,
    Clock,
    Date,
    DateAndTime,
}

internal static class Shapes
{
    public static Shape Of(ReadOnlySpan<char> cell)
    {
        bool isTime = TimeScanner.TryScan(cell, out WrittenTime time);
        if (Numbers.TryExact(cell, out decimal number))
        {
            if (isTime || UnixTimes.IsPlausible(number) || TimeCells.IsSerialDay(number))
            {
                return Shape.Count;
            }

            return Shape.Number;
        }

        if (isTime && time.HasDate)
        {
            return time.Clock is null ? Shape.Date : Shape.DateAndTime;
        }

        if (isTime || (cell.Contains(':') && ElapsedTimes.IsDuration(cell)))
        {
            return Shape.Clock;
        }

        if (cell.IsEmpty)
        {
            return Shape.Empty;
        }

        return Numbers.IsNumber(cell) ? Shape.Number : Shape.Text;
    }
}
