using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>What a WinCC data log has that other long tables do not.</summary>
internal sealed class WinCcLog(Reading reading, string[] headings)
{
    private long? offSince;

    /// <summary>
    /// The column Time_ms, or -1. In spite of its name it holds a spreadsheet's days, times a million.
    /// </summary>
    public int FineColumn { get; } = Array.FindIndex(headings, heading => Headings.Key(heading) == "timems");

    public static bool IsOne(string[] headings) =>
        headings.Select(Headings.Key).ToHashSet().IsSupersetOf(["varname", "timestring"]);

    public static bool IsMarker(ReadOnlySpan<char> name) => name.StartsWith("$RT_");

    /// <summary>
    /// The marker that the runtime was shut down. The others leave no time unrecorded, or have no time.
    /// </summary>
    public static bool IsOff(ReadOnlySpan<char> name) => name is "$RT_OFF$";

    public long? FineTime(Cells cells)
    {
        if (Numbers.TryExact(cells[FineColumn], out decimal count) && TimeCells.IsSerialDay(count / 1_000_000))
        {
            return TimeCells.WallOfSerialDay(count / 1_000_000);
        }

        return null;
    }

    public void WentOff(long? time) => offSince ??= time;

    /// <summary>The first row after a shutdown ends a gap in each sensor so far.</summary>
    public void Recorded(long time)
    {
        if (offSince is { } start && time > start)
        {
            foreach (FileSensor sensor in reading.Sensors.Used)
            {
                reading.AddGap(sensor, start, time, "WinCC Runtime was off");
            }

            reading.Note("the time from each $RT_OFF$ to the next row is recorded as a gap");
        }

        offSince = null;
    }
}
