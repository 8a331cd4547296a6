using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// Stores those of a surveyed file's samples that are not stored yet. Each delivery carries the checkpoint that counts
/// it.
/// </summary>
internal sealed class FileImport(
    SampleFile file,
    Survey survey,
    IfChanged ifChanged,
    ISampleSink sink,
    IDisplay display
)
{
    private readonly Dictionary<long, Fingerprint> prints = [];
    private readonly PathHistory history = new(file, survey, sink);
    private IfChanged ifChanged = ifChanged;
    private long added;
    private long leftOut;

    /// <summary>Refuses the file now if storing it would be refused.</summary>
    /// <param name="foreseen">The checkpoints as the files before it will leave them. It adds its own.</param>
    public async Task RehearseAsync(Dictionary<string, string> foreseen, UnitCheck units, CancellationToken cancel)
    {
        if (survey.Samples > 0 && await PlanAsync(foreseen, cancel) is var plan && plan.Stored < survey.Samples)
        {
            await units.CheckAsync(file, survey, cancel);
            foreseen[plan.Source] = Imported.Of(file, survey, survey.Fingerprint, plan.LeftOut).ToJson();
        }
    }

    /// <returns>The result, as a line.</returns>
    public async Task<string> RunAsync(CancellationToken cancel)
    {
        while (survey.Samples > 0 && !await TryStoreAsync(await PlanAsync([], cancel), cancel))
        {
            display.Say($"{file.Name}: another import is storing the same file; going on from where that has come");
            if (ifChanged == IfChanged.Again)
            {
                ifChanged = IfChanged.All;
            }
        }

        long known = survey.Samples - added - leftOut;
        return $"{file.Name}: {survey}; {added:N0} "
            + $"new{(known > 0 ? $", {known:N0} stored already" : "")}{(leftOut > 0 ? $", {leftOut:N0} left out as not newer" : "")}";
    }

    private async Task<ImportPlan> PlanAsync(Dictionary<string, string> foreseen, CancellationToken cancel)
    {
        List<string> checkpoints = [];
        for (
            string source;
            (
                foreseen.GetValueOrDefault(source = ImportPlan.SourceOf(survey, checkpoints.Count + 1))
                ?? await sink.CheckpointAsync(source, cancel)
            )
                is { } value;

        )
        {
            checkpoints.Add(value);
        }

        return await ImportPlan.MakeAsync(
            file,
            survey,
            checkpoints,
            await history.FindAsync(cancel),
            ifChanged,
            async count =>
            {
                if (!prints.ContainsKey(count))
                {
                    await display.ShowProgressAsync($"Comparing {file.Name}", file.Bytes, progress =>
                        Task.Run(() => prints[count] = file.FingerprintAt(count, progress, cancel), cancel)
                    );
                }

                return prints[count];
            }
        );
    }

    /// <returns>False if another import moved the checkpoint.</returns>
    private async Task<bool> TryStoreAsync(ImportPlan plan, CancellationToken cancel)
    {
        if (plan.Warning is not null)
        {
            display.Say($"{file.Name}: {plan.Warning}");
        }

        await history.RecordAsync(plan, cancel);
        try
        {
            if (plan.Stored < survey.Samples)
            {
                await display.ShowProgressAsync($"Storing {file.Name}", file.Bytes, progress =>
                    Task.Run(() => StoreAsync(plan, progress, cancel), cancel)
                );
            }

            return true;
        }
        catch (RefusedException refusal) when (refusal.Cause == Refusal.CheckpointMoved)
        {
            return false;
        }
    }

    private async Task StoreAsync(ImportPlan plan, Action<long> progress, CancellationToken cancel)
    {
        var print = new Fingerprint();
        string? previous = plan.Previous;

        // One delivery is on its way while the next batch is read.
        var delivery = new Delivery();
        Task sending = Task.CompletedTask;
        try
        {
            foreach (Delivery batch in file.Read(progress, cancel))
            {
                long first = print.Count;
                int count = batch.Samples.Count;
                int from = (int)Math.Clamp(plan.Stored - first, 0, count);
                print.Add(batch.Samples, 0, from);
                RequireUnchanged(print.Count != plan.Stored || print.Hash == plan.Hash);
                print.Add(batch.Samples, from, count);
                RequireUnchanged(print.Count < survey.Samples || print.Hash == survey.Fingerprint.Hash);
                if (from < count)
                {
                    await sending;
                    Fill(
                        delivery,
                        batch,
                        from,
                        plan.LeftOut is { } overlap ? overlap with { Count = overlap.Count - first } : null
                    );
                    delivery.Checkpoint = new Checkpoint(
                        plan.Source,
                        previous,
                        previous = Imported.Of(file, survey, print, plan.LeftOut).ToJson()
                    );
                    sending = SendAsync(delivery, count - from, cancel);
                }
            }
        }
        finally
        {
            await sending;
        }

        RequireUnchanged(print.Count == survey.Samples);
    }

    private static void Fill(Delivery delivery, Delivery batch, int from, Overlap? overlap)
    {
        delivery.Clear();
        delivery.Catalog.AddRange(batch.Catalog);
        delivery.Gaps.AddRange(batch.Gaps);
        SampleBatch samples = batch.Samples;
        for (int row = from; row < samples.Count; row++)
        {
            if (overlap is null || row >= overlap.Count || samples.Times[row] > overlap.Time)
            {
                delivery.Samples.Add(
                    samples.Sensors[row],
                    samples.Times[row],
                    samples.ValueAt(row),
                    samples.Statuses[row]
                );
            }
        }
    }

    private async Task SendAsync(Delivery delivery, int covered, CancellationToken cancel)
    {
        await sink.WriteAsync(delivery, cancel);
        added += delivery.Samples.Count;
        leftOut += covered - delivery.Samples.Count;
    }

    private void RequireUnchanged(bool unchanged)
    {
        if (!unchanged)
        {
            throw new RunException(
                $"{file.Name} was rewritten while it was imported. {added:N0} of its samples are stored.",
                "Import it again when nothing edits it."
            );
        }
    }
}
