using SciTS.Core;
using SciTS.Ingest.Import.Input;

namespace SciTS.Ingest.Import.Text;

/// <summary>The time from which a file's elapsed times count.</summary>
/// <param name="Wall">Nanoseconds since 1970 on the clock that it was written by.</param>
/// <param name="Offset">That clock's nanoseconds ahead of UTC, if it names them.</param>
public sealed record StartTime(long Wall, long? Offset, bool HasTimeOfDay)
{
    public static StartTime Parse(string text)
    {
        bool hasYearFirst = TimeScanner.TryScan(text, out ParsedTime written) && written.HasDate && written.Orders == 0;
        if (hasYearFirst && written.Wall(DateOrder.Ymd) is { } wall)
        {
            return new StartTime(wall, written.Offset, HasTimeOfDay: written.TimeOfDay is not null);
        }

        throw new InputException(
            $"{MessageText.Quote(text)} is no date and time with the year first.",
            "Write it as 2026-03-24T08:00:00, with Z or an offset if it is not in the zone of --timezone."
        );
    }
}
