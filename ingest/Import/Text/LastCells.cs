using SciTS.Core;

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
    /// <returns>False if it has left the row out.</returns>
    public bool Accepts(Reading reading, ReadOnlySpan<char> cell)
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

        bool isAsLongAsAny = length == longest && rows >= (mark < 0 ? RowsThatShowAFixedFormat : RowsThatShowTheDecimals);
        bool breaksFixedFormat = shortest == longest && length < shortest && rows >= RowsThatShowAFixedFormat;
        bool isWhole = isAsLongAsAny || (reading.File.IsAtRest && !breaksFixedFormat);
        return (isWhole && cell is not [.., StrictText.Undecodable])
            || reading.Reject($"its last cell {Words.Quote(cell)} may go on");
    }
}
