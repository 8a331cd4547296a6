using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Sends all samples of a scanned file. The store leaves out those that it has already.</summary>
internal sealed class FileImport(SampleFile file, FileSummary summary, IDisplay display)
{
    private readonly EqualRows equalRows = new(summary);

    public ImportId Id { get; } = new(FileOrigins.Of(file, summary), Random.Shared.NextInt64());

    public async Task SendAsync(RetryingStore store, CancellationToken cancel)
    {
        if (summary.Samples == 0)
        {
            return;
        }

        if (equalRows.NeedsSurvey)
        {
            await display.ShowProgressAsync($"Finding equal rows in {file.Name}", file.Bytes, progress =>
                Task.Run(() => equalRows.Survey(file.Read(progress, cancel)), cancel)
            );
        }

        await display.ShowProgressAsync($"Storing {file.Name}", file.Bytes, progress =>
            Task.Run(() => SendBatchesAsync(store, progress, cancel), cancel)
        );
    }

    /// <summary>Warns of what the user would not expect.</summary>
    /// <returns>The result, as a line.</returns>
    public string Report(ImportCounts counts)
    {
        string result = $"{file.Name}: {summary}; {counts.Stored:N0} new";
        long storedAlready = summary.Samples - counts.Stored - counts.Unchecked;
        if (storedAlready > 0)
        {
            result += $", {storedAlready:N0} stored already";
        }

        if (counts.Unchecked > 0)
        {
            result += $", {counts.Unchecked:N0} left out unchecked";
            display.Say(
                $"{file.Name}: {MessageText.Count(counts.Unchecked, "sample")} could not be compared with the store's, "
                    + "because only rollups are left of that time. To replace those rollups, remove them with "
                    + "'scits delete', and import all files of that time again."
            );
        }

        if (counts.Differing > 0)
        {
            display.Say(
                $"{file.Name}: for {MessageText.Count(counts.Differing, "sample")}, the store had another value at "
                    + "the same time, and now has both. To keep only this file's values, undo the earlier import, with the "
                    + "file and the options as they were then, or remove those times with 'scits delete'. Then import this file again."
            );
        }

        return result;
    }

    private async Task SendBatchesAsync(RetryingStore store, Action<long> progress, CancellationToken cancel)
    {
        long read = 0;
        ulong hash = 0;

        // One delivery is on its way while the next batch is read.
        var delivery = new Delivery();
        Task sending = Task.CompletedTask;
        try
        {
            foreach (Delivery batch in file.Read(progress, cancel))
            {
                read += batch.Samples.Count;
                hash = SampleHash.Chain(hash, batch.Samples);
                RequireUnchanged(read < summary.Samples || hash == summary.Hash);

                await sending;
                Fill(delivery, batch);
                sending = delivery.IsEmpty ? Task.CompletedTask : store.WriteAsync(delivery, cancel);
            }
        }
        finally
        {
            await sending;
        }

        RequireUnchanged(read == summary.Samples);
    }

    private void Fill(Delivery delivery, Delivery batch)
    {
        delivery.Clear();
        delivery.Import = Id;
        delivery.Catalog.AddRange(batch.Catalog);
        delivery.Gaps.AddRange(batch.Gaps);
        SampleBatch samples = batch.Samples;
        for (int row = 0; row < samples.Count; row++)
        {
            delivery.Samples.Add(samples.Sensors[row], samples.Times[row], samples.ValueAt(row), samples.Statuses[row]);
        }

        equalRows.Number(delivery.Samples);
    }

    private void RequireUnchanged(bool unchanged)
    {
        if (!unchanged)
        {
            throw new RunException(
                $"{file.Name} was rewritten while it was imported. Some of its samples may be stored.",
                "Import it again when nothing edits it."
            );
        }
    }
}
