using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Handles what is special in a WinCC data log: its finer time column and its shutdown markers.</summary>
internal sealed class WinCcLog(ReadContext context, string[] headings)
{
    private long? offSince;

    /// <summary>
    /// The column Time_ms, or -1. In spite of its name it holds a spreadsheet's days, times a million.
    /// </summary>
    public int FineColumn { get; } = Array.FindIndex(headings, heading => Headings.Key(heading) == "timems");

    public static bool IsOne(string[] headings) =>
        headings.Select(Headings.Key).ToHashSet().IsSupersetOf(["varname", "timestring"]);

    public static bool IsMarker(ReadOnlySpan<char> name) => name.StartsWith("$RT_");

    /// <summary>Whether this marker says that the runtime was shut down. The other markers do not mean a gap.</summary>
    public static bool IsOff(ReadOnlySpan<char> name) => name is "$RT_OFF$";

    public long? FineTime(DelimitedRow cells)
    {
        if (Numbers.TryExact(cells[FineColumn], out decimal count) && TimeParser.IsSerialDay(count / 1_000_000))
        {
            return TimeParser.WallOfSerialDay(count / 1_000_000);
        }

        return null;
    }

    public void WentOff(long time) => offSince ??= time;

    /// <summary>The first row after a shutdown ends a gap in each sensor so far.</summary>
    public void Recorded(long time)
    {
        if (offSince is { } start && time > start)
        {
            foreach (FileSensor sensor in context.Sensors.Used)
            {
                context.AddGap(sensor, start, time, "WinCC Runtime was off");
            }

            context.Note("the time from each $RT_OFF$ to the next row is recorded as a gap");
        }

        offSince = null;
    }
}
