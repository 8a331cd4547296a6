using System.Diagnostics;
using System.Threading.Channels;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Store;

/// <summary>
/// A shard's one writer: it takes the spool's blocks to ClickHouse, and keeps trying while that is away.
/// </summary>
internal sealed class Drain(
    SpoolWriter spool,
    BlockQueue queue,
    BlockSender sender,
    StoreConnection store,
    Counters counters
)
{
    /// <summary>Large blocks make rollups and merges cheap. Memory sets this limit.</summary>
    public const int MostSamples = 1_800_000;

    // With many sensors, their rollups take most of a smaller block's time: it is no sooner in the store, and the rate
    // halves.
    private const int FewestSamples = 1_200_000;

    // A backlog gives up some of that rate, because live samples wait for each of its blocks.
    private const int FewestInBacklog = 800_000;

    // Writers are held back a little before a block is full, so that what they have under way still fits.
    private const double FullShare = 0.95;

    // Every block costs ClickHouse a part in each table, so there is about one a second unless somebody waits.
    private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(900);
    private static readonly TimeSpan ShortestPause = TimeSpan.FromMilliseconds(100);

    // A sample waits for the block under way and then for its own, and is to be in the store within 2 s.
    private static readonly TimeSpan BlockTime = TimeSpan.FromMilliseconds(700);
    private static readonly TimeSpan LongestHold = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan LongestRetry = TimeSpan.FromSeconds(1);

    private readonly Stopwatch sinceBlock = Stopwatch.StartNew();

    // Holds an item during a step, and while steps are held back.
    private readonly Channel<bool> turn = Channel.CreateBounded<bool>(1);
    private bool isLoaded;
    private int waiters;

    /// <summary>Ends by cancellation, or with the error that forbids writing to this database.</summary>
    public async Task RunAsync(CancellationToken cancel)
    {
        // The first blocks are slow: they bring the sensors' names, and nothing is warm yet.
        queue.BlockSamples = FewestSamples;
        for (TimeSpan retry = ShortestPause; ; )
        {
            if (await TryStepAsync(cancel) is null)
            {
                retry = ShortestPause;
                await WaitForWorkAsync(cancel);
            }
            else
            {
                await Task.Delay(retry, cancel);
                retry = 2 * retry < LongestRetry ? 2 * retry : LongestRetry;
            }
        }
    }

    /// <summary>Connects, and sends one block if there is one.</summary>
    /// <returns>The failure, if any.</returns>
    public async Task<Exception?> TryStepAsync(CancellationToken cancel)
    {
        await HoldAsync(cancel);
        try
        {
            StoreConnection.Sessions sessions = await store.ConnectAsync(cancel);
            await TellAllShardsAsync(queue.SendTo(store.DatabaseIds) is { } loss ? [loss] : [], cancel);
            if (!isLoaded && queue.Take() is { } block)
            {
                sinceBlock.Restart();
                sender.Load(block);
                isLoaded = true;
            }

            if (isLoaded)
            {
                (long setAside, List<Gap> lost) = await sender.SendAsync(sessions.Writer, cancel);
                await TellAllShardsAsync(lost, cancel);
                Stretch records = queue.Ledger.Sending!.Records;
                queue.Finish();
                isLoaded = false;
                counters.SamplesSetAside.Add(setAside);
                counters.SamplesStored.Add(sender.Samples - setAside);
                counters.BlocksStored.Add();
                FitBlocksToTime(records.To.Samples - records.From.Samples, sinceBlock.Elapsed);
            }

            queue.Free();
            Garbage.CollectIfMuch();
            store.Works();
            return null;
        }
        catch (Exception error) when (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested)
        {
            // The spool may now outlive the catalog, so its records are to name their sensors.
            if (store.Trouble is null)
            {
                spool.Sensors.AskForNewAnnouncements();
            }

            counters.StoreFailures.Add();
            store.Fails(error);
            queue.NoteEnd();
            return error;
        }
        finally
        {
            Release();
            spool.Changed.Send();
        }
    }

    /// <summary>
    /// Returns between two steps. Until <see cref="Release"/>, nothing is sent and the ledger stands still.
    /// </summary>
    public ValueTask HoldAsync(CancellationToken cancel) => turn.Writer.WriteAsync(true, cancel);

    public void Release() => turn.Reader.TryRead(out _);

    /// <summary>
    /// Holds a writer back while a full block waits for a ClickHouse that works. Otherwise the fastest writers would
    /// make everybody's samples late.
    /// </summary>
    public async ValueTask WaitForRoomAsync(CancellationToken cancel)
    {
        await spool.Changed.UntilAsync(
            () => queue.LiveShare < FullShare || store.Trouble is not null,
            LongestHold,
            cancel
        );
    }

    /// <summary>Hurries the records in [from, to) along.</summary>
    /// <returns>Whether they are in the store, and that works.</returns>
    public async Task<bool> FlushAsync(long from, long to, TimeSpan limit, CancellationToken cancel)
    {
        bool IsDone() => store.Trouble is null && queue.UnsentBytes(from, to) == 0;
        if (IsDone())
        {
            return true;
        }

        Interlocked.Increment(ref waiters);
        try
        {
            spool.Changed.Send();
            return await spool.Changed.UntilAsync(IsDone, limit, cancel);
        }
        finally
        {
            Interlocked.Decrement(ref waiters);
        }
    }

    // Any shard may be the one that is asked for the gaps.
    private async Task TellAllShardsAsync(List<Gap> gaps, CancellationToken cancel)
    {
        if (gaps.Count == 0 || !queue.IsOneOfSeveral)
        {
            return;
        }

        var delivery = new Delivery();
        delivery.Gaps.AddRange(gaps);
        try
        {
            await spool.WriteAsync(delivery, cancel);
        }
        catch (RefusedException)
        {
            // A full spool must still drain. The log, the health and the metrics have the loss.
        }
    }

    // A small block says little, because most of its time is the same for any.
    private void FitBlocksToTime(long samples, TimeSpan taken)
    {
        double fitted = queue.BlockSamples;
        if (samples >= queue.BlockSamples / 2)
        {
            fitted = Math.Min(samples * (BlockTime / taken), 1.25 * queue.BlockSamples);
        }

        queue.BlockSamples = (int)
            Math.Clamp(fitted, queue.Ledger.Backlog.Count > 0 ? FewestInBacklog : FewestSamples, MostSamples);
    }

    private async Task WaitForWorkAsync(CancellationToken cancel)
    {
        bool IsUrgent() => queue.HasWorkBesidesLive || queue.LiveShare >= FullShare || store.Trouble is not null;

        await spool.Changed.UntilAsync(IsUrgent, ShortestPause - sinceBlock.Elapsed, cancel);
        await spool.Changed.UntilAsync(
            () => IsUrgent() || (Volatile.Read(ref waiters) > 0 && queue.LiveShare > 0),
            Pause - sinceBlock.Elapsed,
            cancel
        );
        await spool.Changed.UntilAsync(() => IsUrgent() || queue.LiveShare > 0, Pause, cancel);
    }
}
