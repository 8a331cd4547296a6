using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// One reading of a hole from the history. It picks the values between the two that are stored, and finds out how much of the hole
/// the history covers. An answer with no values proves nothing: the history has to show a value at or before the hole, and its end.
/// </summary>
internal sealed class HoleReading(Variable variable, Hole hole)
{
    /// <summary>A historian may keep times only to the millisecond.</summary>
    public const long Tolerance = Timestamps.NanosecondsPerMillisecond;

    // A variable that was still for longer is read from its doubt on, not from its last change.
    private const long LongestRunUp = 3600 * Timestamps.NanosecondsPerSecond;

    private bool isPastFrom;
    private bool isAtEnd;
    private long newest;

    public Variable Variable { get; } = variable;

    public Hole Hole { get; } = hole;

    public long Start { get; } =
        hole.From.Print != 0 && Math.Min(hole.Doubt.Since, hole.To.Time) is var since && since - hole.From.Time > LongestRunUp
            ? since
            : hole.From.Time;

    public ArraySegment<byte> Continuation { get; set; } = ArraySegment<byte>.Empty;

    /// <summary>The status of the last page.</summary>
    public uint Status { get; set; }

    public bool HasPicked { get; private set; }

    /// <summary>Whether the history has got as far as the value after the hole.</summary>
    public bool IsComplete => newest >= Hole.To.Time - Tolerance;

    /// <summary>The page's values that are not stored yet. The caller stores each before it asks for the next.</summary>
    public IEnumerable<(DataValue Value, long Time)> Pick(DataValue[] page)
    {
        List<(DataValue Value, Mark Mark)> values =
        [
            .. from value in page
            let time = value.SourceTime != 0 ? value.SourceTime : value.ServerTime
            where
                time != 0
                && (value.Status & 0xFFFF_0000) is not (StatusCodes.BadBoundNotFound or StatusCodes.BadBoundNotSupported or StatusCodes.BadNoData)
            orderby time
            select (value, Mark.Of(value, time)),
        ];
        if (values.Count > 0)
        {
            Hole.HistoryStart = Hole.HistoryStart != 0 ? Hole.HistoryStart : values[0].Mark.Time;
            newest = Math.Max(newest, values[^1].Mark.Time);
        }

        List<Mark> marks = values.ConvertAll(value => value.Mark);
        int first = isPastFrom ? 0 : IndexOf(Hole.From, marks, earliest: true) + 1;
        int twin = IndexOf(Hole.To, marks, earliest: false);
        int end =
            isAtEnd ? 0
            : twin >= 0 ? twin
            : marks.FindLastIndex(mark => mark.Time <= Hole.To.Time) + 1;
        isAtEnd |= end < marks.Count;
        foreach ((DataValue value, Mark mark) in values.Take(end).Skip(first).Where(value => value.Mark.Time >= Hole.From.Time))
        {
            isPastFrom = true;

            // Only changes, as in a subscription.
            if (mark.Print != Hole.From.Print)
            {
                (Hole.From, HasPicked) = (mark, true);
                yield return (value, mark.Time);
            }
        }
    }

    /// <summary>What is left unknown if no more is read.</summary>
    public (long Start, long End)? Unknown()
    {
        long since = Hole.Doubt.Since;
        bool coversStart = Hole.HistoryStart != 0 && Hole.HistoryStart - Tolerance <= since;

        // Some servers give the first value of a new item the present time, which no history has.
        bool coversEnd = IsComplete || (Hole.HistoryStart != 0 && !StatusCodes.IsBad(Status) && Hole.From.Print == Hole.To.Print);
        return coversStart && coversEnd
            ? null
            : (
                coversStart ? Math.Max(since, Math.Max(newest, Hole.From.Time)) : since,
                coversEnd ? Math.Min(Hole.HistoryStart, Hole.Until) : Hole.Until
            );
    }

    // Where equal values share a time, the choice risks a value twice and never one lost.
    private static int IndexOf(Mark stored, List<Mark> marks, bool earliest)
    {
        int exact = earliest ? marks.IndexOf(stored) : marks.LastIndexOf(stored);
        return exact >= 0 ? exact : marks.FindIndex(mark => mark.Print == stored.Print && Math.Abs(mark.Time - stored.Time) < Tolerance);
    }
}
