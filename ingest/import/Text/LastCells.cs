using SciTS.Core.Files;

namespace SciTS.Ingest.Import.Text;

/// <summary>
/// Decides on a last line that has no line break. A logger may be in the middle of it, and 27.2 cut from 27.25 reads
/// as a good number. So the line is kept only if its last cell is as long as any above, or if the file is at rest.
/// </summary>
internal sealed class LastCells
{
    // So that no whole number is taken to be as long as a fraction.
    private const int DecimalMarkLength = 1 << 24;
    private const int RowsThatShowTheDecimals = 2;
    private const int RowsThatShowAFixedFormat = 10;

    private int shortest = int.MaxValue;
    private int longest = -1;
    private long rows;

    /// <summary>To be called with each row's last cell.</summary>
    /// <param name="sensor">That of the row's last value. Null where the file's numbers have one format.</param>
    /// <returns>False if it has left the row out.</returns>
    public bool Accepts(Reading reading, ReadOnlySpan<char> cell, FileSensor? sensor)
    {
        int mark = cell.LastIndexOfAny('.', ',');
        int length = mark < 0 ? cell.Length : DecimalMarkLength + cell.Length - mark;
        if (!reading.LineIsOpen)
        {
            shortest = Math.Min(shortest, length);
            longest = Math.Max(longest, length);
            rows++;
            return true;
        }

        bool isAsLongAsAny =
            length == longest && rows >= (mark < 0 ? RowsThatShowAFixedFormat : RowsThatShowTheDecimals);
        bool breaksFixedFormat = shortest == longest && length < shortest && rows >= RowsThatShowAFixedFormat;
        bool isWhole =
            (isAsLongAsAny && (sensor is null || !MayLackExponent(cell, sensor)))
            || (reading.File.IsAtRest && !breaksFixedFormat);
        return (isWhole && cell is not [.., StrictText.Undecodable])
            || reading.Reject($"its last cell {Words.Quote(cell)} may go on");
    }

    // 9.8765 below 0.0012 is likely the beginning of 9.8765e-05.
    private static bool MayLackExponent(ReadOnlySpan<char> cell, FileSensor sensor)
    {
        double largest = Math.Max(Math.Abs(sensor.Min), Math.Abs(sensor.Max));
        return Numbers.TryExact(cell, out decimal number)
            && Math.Abs(number) is >= 1 and < 10
            && largest is < 0.1 or > 1e5;
    }
}
