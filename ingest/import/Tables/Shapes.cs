using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>What a cell looks like. Later members are more like a time, and comparisons rely on that.</summary>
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
        bool isTime = TimeScanner.TryScan(cell, out ParsedTime time);
        if (Numbers.TryExact(cell, out decimal number))
        {
            if (isTime || EpochTimeParser.IsPlausible(number) || TimeParser.IsSerialDay(number))
            {
                return Shape.Count;
            }

            return Shape.Number;
        }

        if (isTime && time.HasDate)
        {
            return time.TimeOfDay is null ? Shape.Date : Shape.DateAndTime;
        }

        if (isTime || (cell.Contains(':') && ElapsedTimeParser.IsDuration(cell)))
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
