using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Store.Folding;
using SciTS.Store.Memory;
using SciTS.Store.Stored;

namespace SciTS.Store.Queries;

/// <summary>
/// Shares a window out between ClickHouse and the head. ClickHouse answers the times before a cut, where it has every
/// sample. From the cut on, each sensor's samples are known one by one.
/// <para>
/// The head has all of those, unless a sample that is still to be sent lies before some floor. The raw samples from
/// there on are then read too, and the two sets are united, so it does not matter how far a block has been stored.
/// </para>
/// </summary>
/// <param name="ClickHouse">Null if nothing is to be read from it.</param>
/// <param name="Readings">For each sensor, in time order. Those before the cut are to be left out.</param>
internal sealed record HeadJoin(ClickHouseSession? ClickHouse, long Cut, List<Reading>[] Readings)
{
    // One query looks at no more of the head's entries. That bounds its memory, and the time that writers wait for it.
    private const int MaxEntries = 1_000_000;

    // For more than these, it needs a turn.
    private const int FewEntries = 50_000;

    /// <summary>Reads the head, and takes what raw retention may have removed for missing from it.</summary>
    /// <param name="share">The number of sensors among which the query's entries are shared.</param>
    public static async Task<RecentSamples[]> ReadHeadAsync(
        ReadSession session,
        (ulong Sensor, Window Window)[] wanted,
        int share,
        CancellationToken cancel
    )
    {
        RecentSamples[] recent = session.Memory.Head.Read(wanted, FewEntries / share, session.Reach);
        if (Array.Exists(recent, one => one.IsCutShort))
        {
            await session.Store.WaitForTurnAsync(cancel);
            recent = session.Memory.Head.Read(wanted, MaxEntries / share, session.Reach);
        }

        long rawFrom = session.Expiry.StartOf(Tier.Raw);
        return Array.ConvertAll(recent, one =>
            one with
            {
                Coverage = one.Coverage with { Floor = Math.Max(one.Coverage.Floor, rawFrom) },
            }
        );
    }

    public static async Task<HeadJoin> OpenAsync(
        ReadSession session,
        IReadOnlyList<Series> series,
        RecentSamples[] recent,
        Window window,
        CancellationToken cancel
    )
    {
        List<Reading>[] readings = Array.ConvertAll(recent, one => one.Readings);
        if (Array.TrueForAll(recent, one => one.Coverage.Covers(window.From)) || window.Length == 0)
        {
            return new HeadJoin(ClickHouse: null, window.From, readings);
        }

        long floor = recent.Max(one => one.Coverage.Floor);
        long headFrom = floor < window.To ? floor + 1 : window.To;
        long firstUnsent = recent.Min(one => one.FirstUnsent);
        ClickHouseSession clickHouse = await session.OpenForSamplesAsync(recent.Max(one => one.Awaited), floor, cancel);
        if (firstUnsent >= headFrom)
        {
            return new HeadJoin(clickHouse, RoundCut(headFrom, Math.Min(firstUnsent, window.To)), readings);
        }

        var overlap = new Window(
            Math.Max(window.From, Timestamps.BucketStart(firstUnsent, Tier.Minute.Width)),
            headFrom
        );
        if (
            !session.Expiry.HasExpired(Tier.Raw, overlap.From)
            && await new StoredSamples(clickHouse, series, overlap).TryReadFewAsync(cancel) is { } stored
        )
        {
            return new HeadJoin(clickHouse, overlap.From, [.. stored.Zip(readings, Reading.Join)]);
        }

        return new HeadJoin(
            await session.OpenForSamplesAsync(ReadSession.WholeSpool, floor, cancel),
            headFrom,
            readings
        );
    }

    // With a cut on a whole hour or minute, fewer tiers are read.
    private static long RoundCut(long earliest, long latest)
    {
        foreach (Tier tier in Tier.Rollups.Reverse())
        {
            long start = Timestamps.BucketStart(latest, tier.Width);
            if (start >= earliest)
            {
                return start;
            }
        }

        return earliest;
    }
}
