using SciTS.Core.Questions;
using SciTS.Store.Folding;
using SciTS.Store.Memory;
using SciTS.Store.Shards;
using SciTS.Store.Sql;
using SciTS.Store.Stored;

namespace SciTS.Store.Queries;

/// <summary>
/// Reads the summaries of a query's sensors. It takes what it can from earlier results and from the head, and asks
/// ClickHouse only about the sensors for which those two do not meet.
/// </summary>
internal sealed class SummaryReader(ReadSession session, IReadOnlyList<Series> series, Buckets buckets)
{
    /// <summary>Gives each sensor's summaries in time order.</summary>
    /// <param name="isKept">Whether earlier results are used, and these are kept.</param>
    public async Task<List<Summary>[]> ReadAsync(Window window, bool isKept, CancellationToken cancel)
    {
        Track[] tracks = [.. series.Select(one => new Track(one, new SummaryList(buckets, one.Known)))];
        long wholeFrom = window.To;
        if (isKept && buckets.EvenWidth > 0 && session.Reach != Reach.Shared)
        {
            // Only whole buckets can serve a window that starts at another time.
            long first = buckets.NumberAt(window.From);
            wholeFrom = buckets.StartOf(first) == window.From ? window.From : Math.Min(buckets.EndOf(first), window.To);
        }

        if (window.From < wholeFrom)
        {
            await AppendAsync(tracks, window with { To = wholeFrom }, cancel);
        }

        if (wholeFrom < window.To)
        {
            await AppendAndKeepAsync(tracks, window with { From = wholeFrom }, cancel);
        }

        return Array.ConvertAll(tracks, track => track.List.Summaries);
    }

    private async Task AppendAndKeepAsync(Track[] tracks, Window window, CancellationToken cancel)
    {
        // The head is read only from where the kept summaries end, which most of the time is the same for all.
        List<Track> open = [];
        foreach (IGrouping<long, Track> group in tracks.GroupBy(track => FindKept(track, window)))
        {
            Track[] members = [.. group];
            RecentSamples[] recent = await ReadHeadAsync(members, window with { From = group.Key }, cancel);
            foreach ((Track track, RecentSamples samples) in members.Zip(recent))
            {
                if (track.Kept is { } kept && kept.Stamp != samples.Coverage.Stamp)
                {
                    track.Kept = null;
                    open.Add(track);
                }
                else if (!TryAppendFromMemory(track, samples, window))
                {
                    open.Add(track);
                }
            }
        }

        if (open.Count > 0)
        {
            await AppendOpenAsync([.. open], window, cancel);
        }

        foreach (Track track in session.IsBehind ? [] : tracks)
        {
            Keep(track, window);
        }
    }

    /// <returns>The start of the bucket in which the sensor's kept summaries end, or that of the window.</returns>
    private long FindKept(Track track, Window window)
    {
        Series one = track.Series;
        if (
            !session.Memory.Kept.Summaries.TryGet((one.Id, buckets.EvenWidth, one.Needs), out KeptSummaries? kept)
            || kept.From > window.From
            || kept.To <= window.From
            || Array.Exists(kept.Summaries, summary =>
                summary.Start >= window.From
                && one.Known.EdgeAfter(summary.Start) < summary.End
                && summary.End < window.To
            )
        )
        {
            return window.From;
        }

        // A window that ends within them cannot use its last bucket.
        track.Kept = kept.To <= window.To ? kept : kept with { To = BucketStartAt(window.To) };
        return BucketStartAt(track.Kept.To);
    }

    private static bool TryAppendFromMemory(Track track, RecentSamples recent, Window window)
    {
        long from = track.Kept?.To ?? window.From;
        if (from < window.To && !recent.Coverage.Covers(from))
        {
            return false;
        }

        AppendKept(track, window with { To = from });
        track.List.Add(recent.Readings, from);
        track.Coverage = recent.Coverage;
        return true;
    }

    // All are read from the bucket in which the first of them has nothing more kept.
    private async Task AppendOpenAsync(Track[] open, Window window, CancellationToken cancel)
    {
        long from = open.Min(track => track.Kept is { } kept ? BucketStartAt(kept.To) : window.From);
        Array.ForEach(open, track => AppendKept(track, window with { To = from }));
        await AppendAsync(open, window with { From = from }, cancel);
    }

    private static void AppendKept(Track track, Window window)
    {
        foreach (ref readonly Summary summary in (track.Kept?.Summaries).AsSpan())
        {
            if (summary.Start >= window.From && summary.Start < window.To)
            {
                track.List.Add(summary);
            }
        }
    }

    private void Keep(Track track, Window window)
    {
        // A sample that came late since the kept summaries were checked may be missing from them.
        if (track.Coverage is not { Stamp: { } stamp } coverage || (track.Kept is { } used && used.Stamp != stamp))
        {
            return;
        }

        long to = coverage.Newest < window.To ? coverage.Newest + 1 : window.To;
        if (to > window.From)
        {
            Series one = track.Series;
            Summary[] summaries = [.. track.List.Summaries.SkipWhile(summary => summary.Start < window.From)];
            session.Memory.Kept.Summaries.Set(
                (one.Id, buckets.EvenWidth, one.Needs),
                new KeptSummaries(stamp, window.From, to, summaries)
            );
        }
    }

    private async Task AppendAsync(Track[] tracks, Window window, CancellationToken cancel)
    {
        List<(Track Track, RecentSamples Recent)> open = [];
        foreach ((Track track, RecentSamples recent) in tracks.Zip(await ReadHeadAsync(tracks, window, cancel)))
        {
            track.Coverage = recent.Coverage;
            if (recent.Coverage.Covers(window.From))
            {
                track.List.Add(recent.Readings, window.From);
            }
            else
            {
                open.Add((track, recent));
            }
        }

        foreach (var group in open.GroupBy(one => one.Track.Series.Needs))
        {
            await AppendStoredAsync(
                [.. group.Select(one => one.Track)],
                [.. group.Select(one => one.Recent)],
                window,
                cancel
            );
        }
    }

    private async Task AppendStoredAsync(
        Track[] tracks,
        RecentSamples[] recent,
        Window window,
        CancellationToken cancel
    )
    {
        Series[] stored = Array.ConvertAll(tracks, track => track.Series);
        HeadJoin join = await HeadJoin.OpenAsync(session, stored, recent, window, cancel);
        if (join.ClickHouse is null)
        {
            return;
        }

        ILookup<ulong, Summary> summaries = await new StoredSummaries(
            join.ClickHouse,
            session.Expiry,
            stored,
            buckets
        ).ReadAsync(window with { To = join.Cut }, cancel);
        Coverage[] afterwards = session.Memory.Head.CoverageOf([.. stored.Select(one => one.Id)], session.Reach);
        long readUntil = recent.Max(one => Math.Max(one.Coverage.Floor, join.Cut - 1));
        foreach ((int index, Track track) in tracks.Index())
        {
            foreach (Summary summary in summaries[track.Series.Id])
            {
                track.List.Add(summary);
            }

            track.List.Add(join.Readings[index], join.Cut);

            // ClickHouse may have given samples that came after the head was read, and which it would give again.
            long newest = recent[index].Coverage.Newest;
            if (newest < readUntil && afterwards[index].Newest != newest)
            {
                track.Coverage = null;
            }
        }
    }

    private Task<RecentSamples[]> ReadHeadAsync(Track[] tracks, Window window, CancellationToken cancel) =>
        HeadJoin.ReadHeadAsync(session, Array.ConvertAll(tracks, track => track.Series), window, series.Count, cancel);

    private long BucketStartAt(long time) => buckets.StartOf(buckets.NumberAt(time));

    private sealed record Track(Series Series, SummaryList List)
    {
        /// <summary>The earlier result that its summaries begin with.</summary>
        public KeptSummaries? Kept { get; set; }

        /// <summary>As of when its last summaries were read. It is null if they must not be kept.</summary>
        public Coverage? Coverage { get; set; }
    }
}
