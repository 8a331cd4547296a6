using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// Stores the samples of a scanned file that are not stored yet. Each delivery carries the checkpoint that counts its
/// samples.
/// </summary>
internal sealed class FileImport(
    SampleFile file,
    FileSummary summary,
    IfChanged ifChanged,
    ISampleSink sink,
    IDisplay display
)
{
    private readonly Dictionary<long, Fingerprint> fingerprints = [];
    private readonly PathHistory history = new(file, summary, sink);
    private IfChanged ifChanged = ifChanged;
    private long added;
    private long leftOut;

    /// <summary>Throws now if storing the file would be refused later, so that no file is stored before that.</summary>
    /// <param name="planned">The checkpoints as the earlier files will leave them. This file's is added.</param>
    public async Task CheckAsync(Dictionary<string, string> planned, UnitCheck units, CancellationToken cancel)
    {
        if (summary.Samples == 0)
        {
            return;
        }

        ImportPlan plan = await PlanAsync(planned, cancel);
        if (plan.Stored < summary.Samples)
        {
            await units.CheckAsync(file, summary, cancel);
            planned[plan.Source] = ImportCheckpoint.Of(file, summary, summary.Fingerprint, plan.LeftOut).ToJson();
        }
    }

    /// <returns>The result, as a line.</returns>
    public async Task<string> RunAsync(CancellationToken cancel)
    {
        while (summary.Samples > 0)
        {
            ImportPlan plan = await PlanAsync(planned: [], cancel);
            if (await TryStoreAsync(plan, cancel))
            {
                break;
            }

            display.Say($"{file.Name}: another import is storing the same file; going on from where that has come");
            if (ifChanged == IfChanged.Again)
            {
                ifChanged = IfChanged.All;
            }
        }

        return DescribeResult();
    }

    private string DescribeResult()
    {
        string result = $"{file.Name}: {summary}; {added:N0} new";
        long storedAlready = summary.Samples - added - leftOut;
        if (storedAlready > 0)
        {
            result += $", {storedAlready:N0} stored already";
        }

        if (leftOut > 0)
        {
            result += $", {leftOut:N0} left out as not newer";
        }

        return result;
    }

    private async Task<ImportPlan> PlanAsync(Dictionary<string, string> planned, CancellationToken cancel)
    {
        List<string> checkpoints = await ReadCheckpointsAsync(planned, cancel);
        EarlierContents? atPath = await history.FindAsync(cancel);
        var planner = new ImportPlanner(file, summary, checkpoints, ifChanged);
        return await planner.PlanAsync(atPath, count => FingerprintAtAsync(count, cancel));
    }

    /// <summary>Reads the checkpoints of all imported files that begin like this one.</summary>
    private async Task<List<string>> ReadCheckpointsAsync(Dictionary<string, string> planned, CancellationToken cancel)
    {
        List<string> checkpoints = [];
        while (true)
        {
            string source = ImportPlan.SourceOf(summary, checkpoints.Count + 1);
            string? value = planned.GetValueOrDefault(source) ?? await sink.CheckpointAsync(source, cancel);
            if (value is null)
            {
                return checkpoints;
            }

            checkpoints.Add(value);
        }
    }

    private async Task<Fingerprint> FingerprintAtAsync(long count, CancellationToken cancel)
    {
        if (count == summary.Samples)
        {
            return summary.Fingerprint;
        }

        if (!fingerprints.ContainsKey(count))
        {
            await display.ShowProgressAsync($"Comparing {file.Name}", file.Bytes, progress =>
                Task.Run(() => fingerprints[count] = file.FingerprintAt(count, progress, cancel), cancel)
            );
        }

        return fingerprints[count];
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
            if (plan.Stored < summary.Samples)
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
        var fingerprint = new Fingerprint();
        string? previous = plan.Previous;

        // One delivery is on its way while the next batch is read.
        var delivery = new Delivery();
        Task sending = Task.CompletedTask;
        try
        {
            foreach (Delivery batch in file.Read(progress, cancel))
            {
                long first = fingerprint.Count;
                int count = batch.Samples.Count;
                int from = (int)Math.Clamp(plan.Stored - first, 0, count);
                fingerprint.Add(batch.Samples, 0, from);
                RequireUnchanged(fingerprint.Count != plan.Stored || fingerprint.Hash == plan.Hash);
                fingerprint.Add(batch.Samples, from, count);
                RequireUnchanged(fingerprint.Count < summary.Samples || fingerprint.Hash == summary.Fingerprint.Hash);
                if (from == count)
                {
                    continue;
                }

                await sending;
                Fill(delivery, batch, from, first, plan.LeftOut);
                string checkpoint = ImportCheckpoint.Of(file, summary, fingerprint, plan.LeftOut).ToJson();
                delivery.Checkpoint = new Checkpoint(plan.Source, previous, checkpoint);
                previous = checkpoint;
                sending = SendAsync(delivery, count - from, cancel);
            }
        }
        finally
        {
            await sending;
        }

        RequireUnchanged(fingerprint.Count == summary.Samples);
    }

    /// <param name="batchStart">How many of the file's samples come before the batch.</param>
    private static void Fill(Delivery delivery, Delivery batch, int from, long batchStart, Overlap? overlap)
    {
        delivery.Clear();
        delivery.Catalog.AddRange(batch.Catalog);
        delivery.Gaps.AddRange(batch.Gaps);
        SampleBatch samples = batch.Samples;
        for (int row = from; row < samples.Count; row++)
        {
            if (overlap is null || batchStart + row >= overlap.Count || samples.Times[row] > overlap.Time)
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
