using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// One reading of a hole from the history. It picks the values between the two that are stored, and finds out how much
/// of the hole the history covers. A history is believed only where it agrees with us: it has to show those two values
/// too.
/// </summary>
internal sealed class HoleReading(Variable variable, Hole hole)
{
    /// <summary>A historian may keep times only to the millisecond.</summary>
    public const long Tolerance = Timestamps.NanosecondsPerMillisecond;

    // A variable that was still for longer is read from its doubt on, not from its last change.
    private const long LongestRunUp = 3600 * Timestamps.NanosecondsPerSecond;

    private readonly Mark before = hole.From;
    private bool isPastFrom;
    private bool isAtEnd;
    private bool hasShownFrom;
    private bool hasShownTo;
    private long newest;

    public Variable Variable { get; } = variable;

    public Hole Hole { get; } = hole;

    public long Start { get; } =
        hole.From.Print != 0
        && Math.Min(hole.Doubt.Since, hole.To.Time) is var since
        && since - hole.From.Time > LongestRunUp
            ? since
            : hole.From.Time;

    public ArraySegment<byte> Continuation { get; set; } = ArraySegment<byte>.Empty;

    /// <summary>The status of the last page.</summary>
    public uint Status { get; set; }

    public bool HasPicked { get; private set; }

    /// <summary>Whether the history has got as far as the value after the hole.</summary>
    public bool IsComplete => newest >= Hole.To.Time - Tolerance;

    /// <summary>
    /// The page's values that are not stored yet. The caller stores each before it asks for the next.
    /// </summary>
    public IEnumerable<(DataValue Value, long Time)> Pick(DataValue[] page)
    {
        List<(DataValue Value, Mark Mark)> values =
        [
            .. from value in page
            where TimeOf(value) != 0 && !IsPlaceholder(value)
            orderby TimeOf(value)
            select (value, Mark.Of(value, TimeOf(value))),
        ];
        if (values.Count > 0)
        {
            if (Hole.HistoryStart == 0)
            {
                Hole.HistoryStart = values[0].Mark.Time;
            }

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
        hasShownTo |= twin >= 0;
        hasShownFrom |= marks.Exists(mark => mark.Print == before.Print && mark.Time <= Start + Tolerance);
        bool lacksFrom =
            !hasShownFrom && before.Print != 0 && Hole.HistoryStart <= before.Time && newest > Start + Tolerance;
        if (
            lacksFrom
            || Array.Exists(page, value =>
                IsPlaceholder(value) && TimeOf(value) > Start && TimeOf(value) < Hole.To.Time
            )
        )
        {
            Hole.HistoryStart = long.MaxValue;
        }
        foreach (
            (DataValue value, Mark mark) in values
                .Take(end)
                .Skip(first)
                .Where(value => value.Mark.Time >= Hole.From.Time)
        )
        {
            isPastFrom = true;

            // Only changes, as in a subscription.
            if (mark.Print != Hole.From.Print)
            {
                Hole.From = mark;
                HasPicked = true;
                yield return (value, mark.Time);
            }
        }
    }

    /// <summary>What is left unknown if no more is read.</summary>
    public (long Start, long End)? Unknown()
    {
        long since = Hole.Doubt.Since;
        bool coversStart = Hole.HistoryStart != 0 && Hole.HistoryStart - Tolerance <= since;
        return (coversStart, hasShownTo) switch
        {
            (true, true) => null,
            (false, true) => (since, Math.Min(Hole.HistoryStart, Hole.Until)),
            (true, false) when !IsComplete => (Math.Max(since, Math.Max(newest, Hole.From.Time)), Hole.Until),
            _ => (since, Hole.Until),
        };
    }

    private static long TimeOf(DataValue value) => value.SourceTime != 0 ? value.SourceTime : value.ServerTime;

    // The history's way to say that it has nothing.
    private static bool IsPlaceholder(DataValue value) =>
        (value.Status & 0xFFFF_0000)
            is StatusCodes.BadBoundNotFound
                or StatusCodes.BadBoundNotSupported
                or StatusCodes.BadNoData
                or StatusCodes.BadDataLost;

    // Where equal values share a time, the choice risks a value twice and never one lost.
    private static int IndexOf(Mark stored, List<Mark> marks, bool earliest)
    {
        int exact = earliest ? marks.IndexOf(stored) : marks.LastIndexOf(stored);
        if (exact >= 0)
        {
            return exact;
        }

        return marks.FindIndex(mark => mark.Print == stored.Print && Math.Abs(mark.Time - stored.Time) < Tolerance);
    }
}
