using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>While a sensor's stamp stays the same, its samples up to its newest time of then do too.</summary>
internal readonly record struct Stamp(int Generation, int LateSamples);

/// <param name="Floor">The head has every sample that is later than this.</param>
/// <param name="Stamp">Null if a change could go unnoticed.</param>
internal readonly record struct Coverage(long Floor, long Newest, Stamp? Stamp)
{
    /// <summary>Whether the head has every sample from this time on.</summary>
    public bool Covers(long from) => Floor < from;
}

/// <summary>What the head has of one sensor in a window.</summary>
/// <param name="Readings">In time order, and without repeats.</param>
/// <param name="FirstUnsent">The earliest time among those that ClickHouse may not have yet.</param>
/// <param name="Awaited">The spool's offset that must have been sent before ClickHouse has all the others.</param>
internal readonly record struct RecentSamples(Coverage Coverage, List<Reading> Readings, long FirstUnsent, long Awaited)
{
    /// <summary>Whether the head has more entries than were to be looked at.</summary>
    public bool IsCutShort { get; init; }
}

/// <summary>What the head knows of one sensor's last sample at or before a time.</summary>
/// <param name="IsCertain">Otherwise ClickHouse may have a later one.</param>
/// <param name="Awaited">The spool's offset that must have been sent before ClickHouse is asked.</param>
internal readonly record struct LastSample(Coverage Coverage, Reading? Reading, bool IsCertain, long Awaited)
{
    /// <summary>Whether the head has several values at that time.</summary>
    public bool IsOneOfSeveral { get; init; }

    /// <summary>Takes the later of this and the last of the samples that are not in the head.</summary>
    /// <returns>False if they have one time, and only the store can tell which comes last.</returns>
    public bool TryJoin(Reading? stored, out Reading? last)
    {
        if (Reading is not { } recent || stored is not { } other)
        {
            last = Reading ?? stored;
            return true;
        }

        last = recent.Time > other.Time ? recent : other;
        return recent.Time != other.Time || (recent.Content == other.Content && !IsOneOfSeveral);
    }
}

/// <summary>Reads one sensor's entries in the log, from the last one back. It is valid while the head is locked.</summary>
/// <param name="firstUnsent">ClickHouse has the entries before this position.</param>
internal readonly struct SensorView(SampleLog log, SensorState sensor, long firstUnsent, Stamp? stamp)
{
    public Coverage Coverage => new(sensor.Floor, sensor.Newest, stamp);

    public RecentSamples Read(Window window, int maxEntries)
    {
        List<Reading> readings = [];
        long floor = sensor.Floor;
        long awaited = sensor.AwaitedFor(window);
        long earliestUnsent = long.MaxValue;
        bool areInOrder = true;
        for (long position = sensor.LastPosition; position >= log.Start; position = log.PreviousOf(position))
        {
            ref readonly SampleLog.Entry entry = ref log[position];
            bool isSent = position < firstUnsent;

            // Neither this entry nor any before it is later.
            long latestLeft = entry.IsInOrder ? entry.Time : sensor.Newest;
            if (latestLeft < window.From || (isSent && Math.Min(latestLeft, window.To - 1) <= floor))
            {
                break;
            }

            if (--maxEntries < 0)
            {
                floor = Math.Max(floor, latestLeft);
                awaited = isSent ? awaited : long.MaxValue;
                break;
            }

            // Up to the floor, ClickHouse has the say on what it was sent, because a correction may have changed that.
            if (entry.Time >= window.From && entry.Time < window.To && !(isSent && entry.Time <= floor))
            {
                readings.Add(log.ReadingAt(position));
                areInOrder &= entry.IsInOrder;
                earliestUnsent = isSent ? earliestUnsent : Math.Min(earliestUnsent, entry.Time);
            }
        }

        readings.Reverse();
        return new RecentSamples(
            Coverage with
            {
                Floor = floor,
            },
            areInOrder ? readings : Reading.Join([], readings.OrderBy(reading => reading.Time)),
            earliestUnsent,
            awaited
        )
        {
            IsCutShort = maxEntries < 0,
        };
    }

    /// <param name="onlyCounted">Whether to pass over the samples that are not Good and finite.</param>
    public LastSample LastUntil(long time, bool onlyCounted)
    {
        bool canUseLatest =
            sensor.KnowsLatest
            && (sensor.Latest is not { } latest || (latest.Time <= time && (latest.Counts || !onlyCounted)));
        List<Reading> atLastTime = FindLast(time, onlyCounted, sentAfter: canUseLatest ? null : sensor.Floor);
        var found = new LastSample(
            Coverage,
            atLastTime.Count > 0 ? atLastTime[^1] : null,
            IsCertain: atLastTime.Count > 0 && atLastTime[0].Time > sensor.Floor,
            sensor.AwaitedFor(new Window(long.MinValue, long.CreateSaturating((Int128)time + 1)))
        )
        {
            IsOneOfSeveral = atLastTime.Count > 1,
        };
        if (!found.IsCertain && canUseLatest && found.TryJoin(sensor.Latest, out Reading? last))
        {
            return found with { Reading = last, IsCertain = true };
        }

        return found;
    }

    /// <param name="sentAfter">Of the entries that ClickHouse has, only those after this time count.</param>
    private List<Reading> FindLast(long time, bool onlyCounted, long? sentAfter)
    {
        List<Reading> found = [];
        long first = time <= sentAfter ? Math.Max(log.Start, firstUnsent) : log.Start;
        for (long position = sensor.LastPosition; position >= first; position = log.PreviousOf(position))
        {
            ref readonly SampleLog.Entry entry = ref log[position];
            long best = found.Count > 0 ? found[0].Time : long.MinValue;
            bool counts = position >= firstUnsent || !(entry.Time <= sentAfter);
            if (counts && entry.Time >= best && entry.Time <= time && (!onlyCounted || log.ReadingAt(position).Counts))
            {
                if (entry.Time > best)
                {
                    found.Clear();
                }

                found.Add(log.ReadingAt(position));
            }

            if (entry.IsInOrder && found.Count > 0 && entry.Time <= found[0].Time)
            {
                break;
            }
        }

        found.Reverse();
        return found.Count > 1 ? Reading.Join([], found) : found;
    }
}
