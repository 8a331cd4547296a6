using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// One reading of a pending gap from the history. It picks the values between the two that are stored, and finds out
/// how much of the pending gap the history covers. A history is believed only where it agrees with us: it has to show
/// those two values too.
/// </summary>
internal sealed class HistoryRead(Variable variable, PendingGap pending)
{
    /// <summary>A historian may keep times only to the millisecond.</summary>
    public const long Tolerance = Timestamps.NanosecondsPerMillisecond;

    // A variable that was still for longer is read from its suspected loss on, not from its last change.
    private const long MaxLeadTime = 3600 * Timestamps.NanosecondsPerSecond;

    private readonly ValueStamp before = pending.From;
    private bool isPastFrom;
    private bool isAtEnd;
    private bool hasShownFrom;
    private bool hasShownTo;
    private long newest;

    public Variable Variable { get; } = variable;

    public PendingGap Pending { get; } = pending;

    public long Start { get; } = StartOf(pending);

    public ArraySegment<byte> Continuation { get; set; } = ArraySegment<byte>.Empty;

    /// <summary>The status of the last page.</summary>
    public uint Status { get; set; }

    public bool HasPicked { get; private set; }

    /// <summary>Whether the history has got as far as the value after the pending gap.</summary>
    public bool IsComplete => newest >= Pending.To.Time - Tolerance;

    /// <summary>
    /// The page's values that are not stored yet. The caller stores each before it asks for the next.
    /// </summary>
    public IEnumerable<(DataValue Value, long Time)> Pick(DataValue[] page)
    {
        List<(DataValue Value, ValueStamp Stamp)> values =
        [
            .. page.Where(value => TimeOf(value) != 0 && !IsPlaceholder(value))
                .OrderBy(TimeOf)
                .Select(value => (value, ValueStamp.Of(value, TimeOf(value)))),
        ];
        if (values.Count > 0)
        {
            if (Pending.HistoryStart == 0)
            {
                Pending.HistoryStart = values[0].Stamp.Time;
            }

            newest = Math.Max(newest, values[^1].Stamp.Time);
        }

        List<ValueStamp> stamps = values.ConvertAll(value => value.Stamp);
        int first = isPastFrom ? 0 : IndexOf(Pending.From, stamps, earliest: true) + 1;
        int twin = IndexOf(Pending.To, stamps, earliest: false);
        int end = twin;
        if (isAtEnd)
        {
            end = 0;
        }
        else if (twin < 0)
        {
            end = stamps.FindLastIndex(stamp => stamp.Time <= Pending.To.Time) + 1;
        }

        isAtEnd |= end < stamps.Count;
        hasShownTo |= twin >= 0;
        hasShownFrom |= stamps.Exists(stamp => stamp.Hash == before.Hash && stamp.Time <= Start + Tolerance);
        bool lacksFrom =
            !hasShownFrom && before.Hash != 0 && Pending.HistoryStart <= before.Time && newest > Start + Tolerance;
        bool admitsLoss = Array.Exists(page, value =>
            IsPlaceholder(value) && TimeOf(value) > Start && TimeOf(value) < Pending.To.Time
        );
        if (lacksFrom || admitsLoss)
        {
            Pending.HistoryStart = long.MaxValue;
        }
        foreach ((DataValue value, ValueStamp stamp) in values.Take(end).Skip(first))
        {
            if (stamp.Time < Pending.From.Time)
            {
                continue;
            }

            isPastFrom = true;

            // Only changes are stored, as in a subscription.
            if (stamp.Hash != Pending.From.Hash)
            {
                Pending.From = stamp;
                HasPicked = true;
                yield return (value, stamp.Time);
            }
        }
    }

    /// <summary>What is left unknown if no more is read.</summary>
    public (long Start, long End)? Unknown()
    {
        long since = Pending.Loss.Since;
        bool coversStart = Pending.HistoryStart != 0 && Pending.HistoryStart - Tolerance <= since;
        if (coversStart && hasShownTo)
        {
            return null;
        }

        if (hasShownTo)
        {
            return (since, Math.Min(Pending.HistoryStart, Pending.Until));
        }

        if (coversStart && !IsComplete)
        {
            return (Math.Max(since, Math.Max(newest, Pending.From.Time)), Pending.Until);
        }

        return (since, Pending.Until);
    }

    private static long StartOf(PendingGap pending)
    {
        long since = Math.Min(pending.Loss.Since, pending.To.Time);
        bool wasStillForLong = pending.From.Hash != 0 && since - pending.From.Time > MaxLeadTime;
        return wasStillForLong ? since : pending.From.Time;
    }

    private static long TimeOf(DataValue value) => value.SourceTime != 0 ? value.SourceTime : value.ServerTime;

    // These statuses are the history's way to say that it has nothing.
    private static bool IsPlaceholder(DataValue value) =>
        (value.Status & 0xFFFF_0000)
            is StatusCodes.BadBoundNotFound
                or StatusCodes.BadBoundNotSupported
                or StatusCodes.BadNoData
                or StatusCodes.BadDataLost;

    // Where equal values share a time, the choice risks a value twice and never one lost.
    private static int IndexOf(ValueStamp stored, List<ValueStamp> stamps, bool earliest)
    {
        int exact = earliest ? stamps.IndexOf(stored) : stamps.LastIndexOf(stored);
        if (exact >= 0)
        {
            return exact;
        }

        return stamps.FindIndex(stamp => stamp.Hash == stored.Hash && Math.Abs(stamp.Time - stored.Time) < Tolerance);
    }
}
