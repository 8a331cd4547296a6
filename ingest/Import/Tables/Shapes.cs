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
            return isTime || UnixTimes.IsPlausible(number) || TimeCells.IsSerialDay(number) ? Shape.Count : Shape.Number;
        }

        return cell.IsEmpty ? Shape.Empty
            : !isTime ? (Numbers.IsNumber(cell) ? Shape.Number : Shape.Text)
            : !time.HasDate ? Shape.Clock
            : time.Clock is null ? Shape.Date
            : Shape.DateAndTime;
    }
}
