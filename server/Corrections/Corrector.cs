using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store.Corrections;

namespace SciTS.Server.Corrections;

/// <summary>Plans corrections and enters them in the journal, one at a time. The runner does the rest.</summary>
internal sealed class Corrector(Pipeline pipeline, CorrectionRunner runner, ServeSettings settings, ILogger logger)
    : IDisposable
{
    private static readonly TimeSpan FlushTimeout = TimeSpan.FromSeconds(30);
    private static readonly TimeSpan ReplyTimeout = TimeSpan.FromSeconds(5);

    private readonly SemaphoreSlim planning = new(1);

    /// <summary>Returns when it is done, or after a few seconds with how far it has come.</summary>
    /// <param name="isConfirmed">Without this, nothing is changed.</param>
    public async Task<CorrectionReply> SubmitAsync(
        Func<CorrectionPlanner, Task<Correction>> plan,
        bool isConfirmed,
        CancellationToken cancel
    )
    {
        CorrectionEntry entry;
        await planning.WaitAsync(cancel);
        try
        {
            entry = await PlanAndRecordAsync(plan, isConfirmed, cancel);
        }
        finally
        {
            planning.Release();
        }

        return entry.Number == 0 ? ReplyOf(entry) : await FollowAsync(entry.Number, cancel);
    }

    /// <summary>Returns when it is done, or after a few seconds with how far it has come.</summary>
    public async Task<CorrectionReply> FollowAsync(int number, CancellationToken cancel)
    {
        Task round = runner.NextRound;
        CorrectionEntry entry = await FindAsync(number, cancel);
        using CancellationTokenSource timeout = cancel.OrAfter(ReplyTimeout);
        while (!entry.IsDone && !timeout.IsCancellationRequested)
        {
            await round.WaitAsync(timeout.Token).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            round = runner.NextRound;
            entry = await FindAsync(number, cancel);
        }

        return ReplyOf(entry);
    }

    public async Task<List<CorrectionEntry>> ListAsync(CancellationToken cancel)
    {
        using StoreEditor store = runner.OpenEditor();
        return await new Journal(store).ListAsync(cancel);
    }

    public void Dispose() => planning.Dispose();

    private async Task<CorrectionEntry> FindAsync(int number, CancellationToken cancel) =>
        (await ListAsync(cancel)).Find(entry => entry.Number == number)
        ?? throw new RefusedException(
            Refusal.NotFound,
            $"There is no correction {number}.",
            "'scits corrections' lists them."
        );

    private async Task<CorrectionEntry> PlanAndRecordAsync(
        Func<CorrectionPlanner, Task<Correction>> plan,
        bool isConfirmed,
        CancellationToken cancel
    )
    {
        await FlushAsync(cancel);
        using StoreEditor store = runner.OpenEditor();
        var journal = new Journal(store);
        int number = await NextNumberAsync(journal, cancel);
        Correction correction = await plan(new CorrectionPlanner(store, pipeline, settings.DeletedRetention));
        bool changesNothing = correction.Entry is { Kind: CorrectionKind.Delete, Samples: 0 };
        if (!isConfirmed || changesNothing)
        {
            return correction.Entry;
        }

        // Planning may have taken long enough for another 'scits serve' to begin one.
        if (await NextNumberAsync(journal, cancel) != number)
        {
            throw new RefusedException(Refusal.Busy, "Another correction has been made meanwhile.", "Ask again.");
        }

        long now = Timestamps.Now;
        CorrectionEntry entry = correction.Entry with
        {
            Number = number,
            Requested = now,
            Changed = now,
            Owner = runner.Owner,
            Journal = await journal.IdAsync(cancel),
        };
        try
        {
            await journal.SaveAsync(correction with { Entry = entry }, cancel);
        }
        catch (Exception error) when (ClickHouseErrors.IsFailure(error))
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"ClickHouse did not confirm that it has recorded the correction. {ClickHouseErrors.Describe(error)}",
                "If 'scits corrections' lists it, it will be finished. Otherwise nothing was changed."
            );
        }
        finally
        {
            runner.Wake();
        }

        logger.CorrectionBegun(number, entry.Description);
        return entry;
    }

    // A correction covers all that was acknowledged before it was asked for.
    private async Task FlushAsync(CancellationToken cancel)
    {
        if (pipeline.Failure is null && await pipeline.FlushAsync(pipeline.Spool.End, FlushTimeout, cancel))
        {
            return;
        }

        if (pipeline.Failure is { } failure)
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"ClickHouse is away, so nothing was changed. {failure}",
                "Ask again when it is back."
            );
        }

        throw new RefusedException(
            Refusal.Busy,
            $"{pipeline.Spool.UnsentSamples} acknowledged samples still wait in the spool, so nothing was changed.",
            "Ask again when they are stored."
        );
    }

    private static async Task<int> NextNumberAsync(Journal journal, CancellationToken cancel)
    {
        List<CorrectionEntry> entries = await journal.ListAsync(cancel);
        if (entries.Find(entry => !entry.IsDone) is { } running)
        {
            throw new RefusedException(
                Refusal.Busy,
                $"Correction {running.Number} is still running, in the store {Printable.Quote(running.Owner)}.",
                "Ask again when 'scits corrections' lists it as done."
            );
        }

        return entries.Count == 0 ? 1 : entries[^1].Number + 1;
    }

    private CorrectionReply ReplyOf(CorrectionEntry entry) =>
        new(
            entry.Number == 0 ? null : entry.Number,
            entry.Kind,
            entry.State,
            entry.Description,
            entry.Samples,
            entry.Notes,
            entry.Steps,
            entry.StepsDone,
            entry.KeptUntil is { } keptUntil ? Timestamps.Format(keptUntil) : null,
            entry.State == CorrectionState.Running ? runner.Trouble : null
        );
}
