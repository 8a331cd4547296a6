using System.Threading.Channels;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store.Corrections;

namespace SciTS.Server.Corrections;

/// <summary>
/// Finishes the correction that the journal has, whether it was entered just now or before a crash. It also tidies up
/// after earlier ones.
/// </summary>
internal sealed class CorrectionRunner(Pipeline pipeline, ServeSettings settings, ILogger logger) : BackgroundService
{
    private static readonly TimeSpan IdlePause = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan RetryPause = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan StartTimeout = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan FlushTimeout = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan JournalTimeout = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan StepTimeout = TimeSpan.FromMinutes(30);

    // A correction that has stood still for longer than any step takes has lost its 'scits serve'.
    private static readonly TimeSpan AbandonedAfter = 2 * StepTimeout;

    private readonly Channel<bool> wakeUps = Channel.CreateBounded<bool>(1);
    private TaskCompletionSource round = NewRound();

    /// <summary>Is held during a step, and by a backup while it copies the tables.</summary>
    public SemaphoreSlim StepLock { get; } = new(1);

    /// <summary>Is the same after a restart, and differs for every other <c>scits serve</c>.</summary>
    public string Owner => settings.Identity;

    /// <summary>The number of the correction that is unfinished, in this process or another.</summary>
    public int? Running { get; private set; }

    /// <summary>Why the running correction's last step failed.</summary>
    public string? Trouble { get; private set; }

    /// <summary>Ends when all that the journal has is done, or has failed once more.</summary>
    public Task NextRound => Volatile.Read(ref round).Task;

    /// <summary>Is told the table after each statement that changes one. Tests cut a correction off here.</summary>
    public Action<string>? AfterChange { get; set; }

    public void Wake() => wakeUps.Writer.TryWrite(true);

    /// <exception cref="RefusedException">ClickHouse has not been reached.</exception>
    public StoreEditor OpenEditor()
    {
        if (!pipeline.Shards.All(shard => shard.Connection.HasConnected))
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"ClickHouse is away. {pipeline.Failure}",
                "Ask again later."
            );
        }

        return new StoreEditor(pipeline.Shards.Select(shard => shard.Connection), settings.Store, NoteChange);
    }

    /// <summary>The start waits for a correction that was cut off, unless that takes long.</summary>
    public override async Task StartAsync(CancellationToken cancellationToken)
    {
        Task first = NextRound;
        await base.StartAsync(cancellationToken);
        await first.WaitAsync(StartTimeout, cancellationToken).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }

    public override void Dispose()
    {
        StepLock.Dispose();
        base.Dispose();
    }

    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        while (true)
        {
            bool hasWorked = pipeline.Failure is null && await TryRoundAsync(stoppingToken);
            Interlocked.Exchange(ref round, NewRound()).SetResult();

            using CancellationTokenSource pause = stoppingToken.OrAfter(hasWorked ? IdlePause : RetryPause);
            Task woken = wakeUps.Reader.ReadAsync(pause.Token).AsTask();
            await woken.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            stoppingToken.ThrowIfCancellationRequested();
        }
    }

    private static TaskCompletionSource NewRound() => new(TaskCreationOptions.RunContinuationsAsynchronously);

    // A retired name is listed again outside of any step.
    private void NoteChange(string table)
    {
        if (table == "sensor_names")
        {
            pipeline.Memory.ForgetCatalog();
        }

        AfterChange?.Invoke(table);
    }

    private async Task<bool> TryRoundAsync(CancellationToken cancel)
    {
        try
        {
            await RunRoundAsync(cancel);
            Trouble = null;
            return true;
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
        {
            // The drain reports an outage, so there is more to say only while a correction waits.
            string cause = ClickHouseErrors.Describe(error);
            if (Running is { } number && Trouble != cause)
            {
                logger.CorrectionInterrupted(number, cause);
                Trouble = cause;
            }

            return false;
        }
    }

    private async Task RunRoundAsync(CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(JournalTimeout);
        using StoreEditor store = OpenEditor();
        var journal = new Journal(store);
        List<CorrectionEntry> entries = await journal.ListAsync(timeout.Token);
        CorrectionEntry? unfinished = entries.Find(entry => !entry.IsDone);
        Running = unfinished?.Number;
        if (unfinished is not null)
        {
            Guid journalId = await journal.IdAsync(timeout.Token);
            bool isAbandoned = unfinished.Changed < Timestamps.Now - AbandonedAfter.Nanoseconds();
            if (unfinished.Owner == Owner || unfinished.Journal != journalId || isAbandoned)
            {
                CorrectionEntry own = unfinished with { Owner = Owner, Journal = journalId };
                await FinishAsync(store, await journal.LoadAsync(own, timeout.Token), cancel);
            }
        }
        else if (entries.Count > 0)
        {
            pipeline.RetiredSensors = await new CatalogSteps(store).ReviveWrittenAsync(timeout.Token);
            await DeletedTables.DropExpiredAsync(store, entries, timeout.Token);
        }
    }

    private async Task FinishAsync(StoreEditor store, Correction correction, CancellationToken cancel)
    {
        while (!correction.Entry.IsDone)
        {
            await StepLock.WaitAsync(cancel);
            try
            {
                using CancellationTokenSource timeout = cancel.OrAfter(StepTimeout);
                correction = await RunStepAsync(store, correction, timeout.Token);
                Trouble = null;
            }
            finally
            {
                StepLock.Release();
            }
        }

        logger.CorrectionDone(correction.Entry.Number);
    }

    private async Task<Correction> RunStepAsync(StoreEditor store, Correction correction, CancellationToken cancel)
    {
        var steps = new CorrectionSteps(store, correction);
        using (Fence fence = steps.CreateFence())
        {
            await RaiseAsync(fence, cancel);
            CorrectionScope scope = correction.Scope;
            await pipeline.Memory.ChangeAsync(scope.ChangedSensors(), scope.LastChangedTime(), () =>
                steps.RunNextAsync(cancel)
            );
        }

        CorrectionEntry entry = correction.Entry with { StepsDone = correction.Entry.StepsDone + 1 };
        if (entry.IsDone)
        {
            await SettleNamesAsync(store, correction, cancel);
            Running = null;
        }

        correction = correction with { Entry = entry with { Changed = Timestamps.Now } };
        await new Journal(store).SaveAsync(correction, cancel);
        return correction;
    }

    // A block that is partly stored would add its rollups to those that are rebuilt from its raw samples.
    private async Task RaiseAsync(Fence fence, CancellationToken cancel)
    {
        foreach (Shard shard in pipeline.Shards)
        {
            await shard.Drain.PauseAsync(cancel);
            try
            {
                if (shard.Drain.UnfinishedWriter is not null)
                {
                    throw new IOException($"A block waits for ClickHouse. {pipeline.Failure}");
                }

                shard.Writer.Fence = fence;
            }
            finally
            {
                shard.Drain.Resume();
            }
        }
    }

    /// <summary>Lets the spool know the new name, and has a retired one announced again when it is written.</summary>
    private async Task SettleNamesAsync(StoreEditor store, Correction correction, CancellationToken cancel)
    {
        KnownSensors known = pipeline.Spool.Sensors;
        if (correction.Scope.Renaming is { } renaming)
        {
            known.Add(SensorKey.Of(renaming.NewName), announced: false);
        }

        if (correction.RetiredNames.Count > 0)
        {
            known.AskForNewAnnouncements();
            await pipeline.FlushAsync(pipeline.Spool.End, FlushTimeout, cancel);
        }

        pipeline.RetiredSensors = await new CatalogSteps(store).ReviveWrittenAsync(cancel);
    }
}
