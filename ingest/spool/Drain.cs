using System.Diagnostics;
using System.Threading.Channels;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A shard's one writer. It takes the spool's blocks to ClickHouse, and keeps trying while that is away.
/// </summary>
public sealed class Drain
{
    /// <summary>Large blocks make rollups and merges cheap. Two fit into a head of the default size.</summary>
    internal const int MaxBlockSamples = 2_300_000;

    // With many sensors, their rollups take most of a smaller block's time. It is no sooner in the store, and the rate
    // halves.
    private const int MinBlockSamples = 2_000_000;

    // A backlog gives up some of that rate, because live samples wait for each of its blocks.
    private const int MinBacklogBlockSamples = 800_000;

    // Writers are held back a little before a block is full, so that what they have under way still fits.
    private const double FullBlockFraction = 0.95;

    // A query does not wait for a backlog that is larger than this.
    private const long MaxAwaitedBacklogBytes = 100 << 20;

    // Every block costs ClickHouse a part in each table, so there is about one a second unless somebody waits.
    private static readonly TimeSpan NormalPause = TimeSpan.FromMilliseconds(900);
    private static readonly TimeSpan MinPause = TimeSpan.FromMilliseconds(100);

    // A large block is followed by a rest as long as it took, so that the next has more samples for each rollup row.
    // Otherwise blocks stay small just when the processors are busiest.
    private const int LargeBlockSamples = 100_000;
    private static readonly TimeSpan MaxRest = TimeSpan.FromSeconds(2);

    // A sample waits for the block under way and then for its own, and is to be in the store within 2 s.
    private static readonly TimeSpan TargetBlockTime = TimeSpan.FromMilliseconds(700);
    private static readonly TimeSpan MaxBackpressure = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan MaxRetryPause = TimeSpan.FromSeconds(1);

    private readonly IDisk disk;
    private readonly SpoolWriter spool;
    private readonly BlockQueue queue;
    private readonly IShardWriter store;
    private readonly SpoolMetrics metrics;
    private readonly ILogger logger;
    private readonly Stopwatch sinceBlockStart = Stopwatch.StartNew();

    // This is a lock that can be awaited. It holds an item during a step, and while the drain is paused.
    private readonly Channel<bool> stepLock = Channel.CreateBounded<bool>(1);
    private TimeSpan pause = NormalPause;
    private bool hasLoadedBlock;
    private int flushWaiters;

    internal Drain(
        IDisk disk,
        SpoolWriter spool,
        BlockQueue queue,
        IShardWriter store,
        SpoolMetrics metrics,
        ILogger logger
    )
    {
        this.disk = disk;
        this.spool = spool;
        this.queue = queue;
        this.store = store;
        this.metrics = metrics;
        this.logger = logger;
    }

    /// <summary>The writer id of the block that has been begun and not finished, if there is one.</summary>
    public uint? UnfinishedWriter => queue.Ledger.Sending?.Writer;

    /// <summary>Ends by cancellation, or with the error that forbids writing to this database.</summary>
    public async Task RunAsync(CancellationToken cancel)
    {
        // The first blocks are slow, because they bring the sensors' names and nothing is warm yet.
        queue.TargetBlockSamples = MinBlockSamples;
        var backoff = new Backoff(MinPause, MaxRetryPause);
        while (true)
        {
            Exception? failure = await TryStepAsync(cancel);
            if (failure is null)
            {
                backoff.Reset();
                await WaitForWorkAsync(cancel);
            }
            else
            {
                await backoff.WaitAsync(cancel);
            }
        }
    }

    /// <summary>Connects, and sends one block if there is one.</summary>
    /// <returns>The failure, if there was one.</returns>
    public async Task<Exception?> TryStepAsync(CancellationToken cancel)
    {
        await PauseAsync(cancel);
        try
        {
            await StepAsync(cancel);
            store.ReportSuccess();
            return null;
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
        {
            // The spool may now outlive the catalog, so its records are to name their sensors.
            if (store.Failure is null)
            {
                spool.Sensors.AskForNewAnnouncements();
            }

            metrics.StoreFailures.Add();
            store.ReportFailure(error);
            queue.RecordSpoolEnd();
            return error;
        }
        finally
        {
            Resume();
            spool.Changed.Set();
        }
    }

    /// <summary>
    /// Returns between two steps. Until <see cref="Resume"/>, nothing is sent and the ledger stands still.
    /// </summary>
    public ValueTask PauseAsync(CancellationToken cancel) => stepLock.Writer.WriteAsync(true, cancel);

    public void Resume() => stepLock.Reader.TryRead(out _);

    /// <summary>
    /// Holds a writer back while a full block waits for a ClickHouse that works. Otherwise the fastest writers would
    /// make everybody's samples late.
    /// </summary>
    public async ValueTask WaitForRoomAsync(CancellationToken cancel) =>
        await spool.Changed.WaitUntilAsync(() => !IsBlockFull() || store.Failure is not null, MaxBackpressure, cancel);

    /// <summary>Has the records in [from, to) sent without the usual pause, and waits for that.</summary>
    /// <returns>Whether they are in the store, and the store works.</returns>
    public async Task<bool> FlushAsync(long from, long to, TimeSpan timeout, CancellationToken cancel)
    {
        bool IsDone() => store.Failure is null && queue.UnsentBytes(from, to) == 0;
        if (IsDone())
        {
            return true;
        }

        Interlocked.Increment(ref flushWaiters);
        try
        {
            spool.Changed.Set();
            return await spool.Changed.WaitUntilAsync(IsDone, timeout, cancel);
        }
        finally
        {
            Interlocked.Decrement(ref flushWaiters);
        }
    }

    /// <summary>Gets the shard ready for a query.</summary>
    /// <param name="timeout">
    /// How long to wait for what has been acknowledged. Null does not expect the last second's.
    /// </param>
    /// <returns>Whether the shard is known to work, and whether an answer may lack acknowledged samples.</returns>
    public async Task<(bool Works, bool Lags)> CatchUpAsync(TimeSpan? timeout, CancellationToken cancel)
    {
        long acknowledged = spool.End.Offset;
        long backlogEnd = queue.Ledger.BacklogEnd();
        if (timeout is null)
        {
            bool works = store.Failure is null;
            long expected = works ? backlogEnd : acknowledged;
            return (works, Lags: queue.UnsentBytes(to: expected) > 0);
        }

        long awaitedFrom = queue.UnsentBytes(to: backlogEnd) > MaxAwaitedBacklogBytes ? backlogEnd : 0;
        bool isFlushed = await FlushAsync(awaitedFrom, acknowledged, timeout.Value, cancel);
        return (isFlushed, Lags: queue.UnsentBytes(to: acknowledged) > 0);
    }

    /// <returns>The time from this block's start to the next one's, unless that is full or awaited earlier.</returns>
    private static TimeSpan PauseAfter(long samples, TimeSpan elapsed)
    {
        TimeSpan withRest = elapsed + (elapsed < MaxRest ? elapsed : MaxRest);
        return samples >= LargeBlockSamples && withRest > NormalPause ? withRest : NormalPause;
    }

    private async Task StepAsync(CancellationToken cancel)
    {
        IReadOnlyList<Guid> databaseIds = await store.ConnectAsync(cancel);
        if (queue.UseDatabase(databaseIds) is { } loss)
        {
            await ShareGapsAsync([loss], cancel);
        }

        if (!hasLoadedBlock && queue.Take() is { } block)
        {
            sinceBlockStart.Restart();
            store.Load(block);
            hasLoadedBlock = true;
        }

        if (hasLoadedBlock)
        {
            await SendLoadedBlockAsync(cancel);
        }

        queue.FreeSentSegments();
        HeapTrimmer.TrimIfNeeded();
    }

    private async Task SendLoadedBlockAsync(CancellationToken cancel)
    {
        BlockResult result = await store.WriteAsync(KeepRefusedRows, cancel);

        await ShareGapsAsync([.. result.Gaps, .. queue.DamageGaps], cancel);
        long samples = queue.Ledger.Sending!.Records.Samples();
        queue.Finish();
        hasLoadedBlock = false;

        metrics.BlocksSetAside.Add(result.InsertsRefused);

        metrics.SamplesSetAside.Add(result.SamplesRefused);
        metrics.SamplesStored.Add(result.SamplesStored);
        metrics.SamplesRepeated.Add(result.SamplesRepeated);
        metrics.SamplesUnchecked.Add(result.SamplesUnchecked);
        metrics.BlocksStored.Add();
        AdaptBlockSize(samples, sinceBlockStart.Elapsed);
        pause = PauseAfter(samples, sinceBlockStart.Elapsed);
    }

    private void KeepRefusedRows(RefusedRows rows)
    {
        foreach ((string name, IEnumerable<ReadOnlyMemory<byte>> bytes) in rows.Files)
        {
            disk.Replace(name, bytes);
        }

        logger.RowsRefused(disk.Folder, rows.Cause);
    }

    // Any shard may be the one that is asked for the gaps, so those that only this one knows go through the spool.
    private async Task ShareGapsAsync(List<Gap> gaps, CancellationToken cancel)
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

    private void AdaptBlockSize(long samples, TimeSpan elapsed)
    {
        // A small block says little, because most of its time is the same for any block.
        double size = queue.TargetBlockSamples;
        if (samples >= queue.TargetBlockSamples / 2)
        {
            size = Math.Min(samples * (TargetBlockTime / elapsed), 1.25 * size);
        }

        int minSize = queue.Ledger.Backlog.Count > 0 ? MinBacklogBlockSamples : MinBlockSamples;
        queue.TargetBlockSamples = (int)Math.Clamp(size, minSize, MaxBlockSamples);
    }

    // The longer ago the last block began, the less reason it takes to begin the next.
    private async Task WaitForWorkAsync(CancellationToken cancel)
    {
        bool IsUrgent() => queue.HasBacklogOrUnfinishedBlock || IsBlockFull() || store.Failure is not null;
        bool IsAwaited() => IsUrgent() || (Volatile.Read(ref flushWaiters) > 0 && queue.LiveFraction > 0);
        bool HasAnyWork() => IsUrgent() || queue.LiveFraction > 0;

        await spool.Changed.WaitUntilAsync(IsUrgent, MinPause - sinceBlockStart.Elapsed, cancel);
        await spool.Changed.WaitUntilAsync(IsAwaited, pause - sinceBlockStart.Elapsed, cancel);
        await spool.Changed.WaitUntilAsync(HasAnyWork, NormalPause, cancel);
    }

    private bool IsBlockFull() => queue.LiveFraction >= FullBlockFraction;
}
