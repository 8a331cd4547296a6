using SciTS.Core.Files;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

/// <summary>
/// Decides whether to keep a last line that has no line break. A logger may be in the middle of writing it, and 27.2
/// cut from 27.25 is a valid number. So the line is kept only if its last cell is as long as any above it, or if the
/// file is no longer being written.
/// </summary>
internal sealed class TruncationCheck
{
    // Added to the length of a fraction, so that no whole number counts as being as long as one.
    private const int DecimalMarkLength = 1 << 24;
    private const int RowsThatShowTheDecimals = 2;
    private const int RowsThatShowAFixedFormat = 10;

    private int shortest = int.MaxValue;
    private int longest = -1;
    private long rows;

    /// <summary>Call with each row's last cell.</summary>
    /// <param name="sensor">The sensor of the row's last value. Null if all the file's numbers have one format.</param>
    /// <returns>False if it has left the row out.</returns>
    public bool Accepts(ReadContext context, ReadOnlySpan<char> cell, FileSensor? sensor)
    {
        int mark = cell.LastIndexOfAny('.', ',');
        int length = mark < 0 ? cell.Length : DecimalMarkLength + cell.Length - mark;
        if (!context.LineMayBeCut)
        {
            shortest = Math.Min(shortest, length);
            longest = Math.Max(longest, length);
            rows++;
            return true;
        }

        int rowsNeeded = mark < 0 ? RowsThatShowAFixedFormat : RowsThatShowTheDecimals;
        bool looksWhole = length == longest && rows >= rowsNeeded && (sensor is null || !MayLackExponent(cell, sensor));
        bool breaksFixedFormat = shortest == longest && length < shortest && rows >= RowsThatShowAFixedFormat;
        bool isWhole = looksWhole || (context.File.IsFinished && !breaksFixedFormat);
        if (isWhole && !cell.EndsWith(StrictText.Undecodable))
        {
            return true;
        }

        return context.Reject($"its last cell {MessageText.Quote(cell)} may go on");
    }

    // After values such as 0.0012, a cell of 9.8765 is probably the beginning of 9.8765e-05.
    private static bool MayLackExponent(ReadOnlySpan<char> cell, FileSensor sensor)
    {
        double largest = Math.Max(Math.Abs(sensor.Min), Math.Abs(sensor.Max));
        return Numbers.TryExact(cell, out decimal number)
            && Math.Abs(number) is >= 1 and < 10
            && largest is < 0.1 or > 1e5;
    }
}
