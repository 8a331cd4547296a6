using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;
using SciTS.Server.Corrections;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store.Backup;

namespace SciTS.Server.Backup;

/// <summary>
/// Writes a running store as a backup. It pauses the drains while it takes snapshots of the tables and the spool, so
/// that each sample is in just one of the two. Writes go on into the spool meanwhile.
/// </summary>
internal sealed class BackupWriter(Pipeline pipeline, CorrectionRunner corrections, ServeSettings settings)
{
    private static readonly TimeSpan SnapshotTimeout = TimeSpan.FromMinutes(5);
    private static readonly TimeSpan DropTimeout = TimeSpan.FromSeconds(30);

    private bool isRunning;

    /// <param name="mayHavePlainKey">Whether a private key that no token can encrypt goes in as it is.</param>
    /// <exception cref="RefusedException">Another backup is under way, or ClickHouse is away.</exception>
    public async Task WriteAsync(Stream output, bool mayHavePlainKey, CancellationToken cancel)
    {
        if (Interlocked.Exchange(ref isRunning, true))
        {
            throw new RefusedException(
                Refusal.Busy,
                "Another backup of this store is under way.",
                "Wait for it to end."
            );
        }

        try
        {
            await RequireAllShardsAsync(cancel);
            await WriteEverythingAsync(output, mayHavePlainKey, cancel);
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"The backup failed. {ClickHouseErrors.Describe(error)}",
                "Run 'scits doctor', and try again."
            );
        }
        finally
        {
            await DropSnapshotsAsync(
                pipeline.Shards.Where(shard => shard.Connection.HasConnected),
                CancellationToken.None
            );
            Volatile.Write(ref isRunning, false);
        }
    }

    /// <summary>Needs no ClickHouse, and does not wait for a drain that hangs on one.</summary>
    public async Task WriteSpoolAsync(Stream output, bool mayHavePlainKey, CancellationToken cancel)
    {
        long taken = Timestamps.Now;
        List<string> notes = [];
        using SpoolSnapshot spool = pipeline.Spool.TakeSnapshot();
        BackupArchive archive = await BeginWithFilesAsync(output, spool, mayHavePlainKey, notes, cancel);
        await archive.EndAsync(ManifestOf(taken, archive, notes) with { SpoolOnly = true }, cancel);
    }

    /// <summary>A snapshot that a kill has left behind keeps files that the real tables have merged away.</summary>
    public Task DropLeftoversAsync(CancellationToken cancel) =>
        DropSnapshotsAsync(pipeline.Shards.Where(shard => shard.Connection.Failure is null), cancel);

    private async Task RequireAllShardsAsync(CancellationToken cancel)
    {
        foreach (Shard shard in pipeline.Shards)
        {
            if (!shard.Connection.HasConnected || !await shard.Connection.AnswersAsync(cancel))
            {
                throw new RefusedException(
                    Refusal.StoreAway,
                    $"ClickHouse is away. {pipeline.Failure}",
                    "Ask again later, or save the spool alone, with spool_only=true."
                );
            }
        }
    }

    private async Task WriteEverythingAsync(Stream output, bool mayHavePlainKey, CancellationToken cancel)
    {
        long taken = Timestamps.Now;
        List<string> notes = [];
        TableSnapshot[] tables = [.. pipeline.Shards.Select(SnapshotOf)];
        using SpoolSnapshot spool = await TakeSnapshotsAsync(tables, notes, cancel);
        BackupArchive archive = await BeginWithFilesAsync(output, spool, mayHavePlainKey, notes, cancel);
        foreach ((int index, TableSnapshot snapshot) in tables.Index())
        {
            await archive.AddTablesAsync(snapshot, shard: index + 1, cancel);
        }

        await archive.EndAsync(ManifestOf(taken, archive, notes), cancel);
    }

    private async Task<SpoolSnapshot> TakeSnapshotsAsync(
        TableSnapshot[] tables,
        List<string> notes,
        CancellationToken cancel
    )
    {
        using CancellationTokenSource timeout = cancel.OrAfter(SnapshotTimeout);
        List<Drain> paused = [];

        // Between two of its steps, a correction's journal agrees with the tables, so a restored store finishes it.
        await corrections.StepLock.WaitAsync(timeout.Token);
        try
        {
            foreach (Shard shard in pipeline.Shards)
            {
                await shard.Drain.PauseAsync(timeout.Token);
                paused.Add(shard.Drain);
            }

            bool[] tiersAgree = await Task.WhenAll(
                tables.Zip(paused, (snapshot, drain) => snapshot.TakeAsync(drain.UnfinishedWriter, timeout.Token))
            );
            if (tiersAgree.Contains(false))
            {
                notes.Add(
                    "Another 'scits serve' was half-way through a block, "
                        + "so the rollups differ from the raw samples by about a second of its writes."
                );
            }

            return pipeline.Spool.TakeSnapshot();
        }
        finally
        {
            foreach (Drain drain in paused)
            {
                drain.Resume();
            }

            corrections.StepLock.Release();
        }
    }

    private async Task<BackupArchive> BeginWithFilesAsync(
        Stream output,
        SpoolSnapshot spool,
        bool mayHavePlainKey,
        List<string> notes,
        CancellationToken cancel
    )
    {
        BackupArchive archive = await BackupArchive.BeginAsync(output, cancel);
        foreach ((string name, byte[] bytes) in CertificateBackup.Read(settings, mayHavePlainKey, notes))
        {
            await archive.AddFileAsync(name, [bytes], cancel);
        }

        foreach ((string name, IEnumerable<ReadOnlyMemory<byte>> chunks) in spool.Files)
        {
            await archive.AddFileAsync(BackupPart.SpoolFolder + name, chunks, cancel);
        }

        return archive;
    }

    private Manifest ManifestOf(long taken, BackupArchive archive, List<string> notes) =>
        Manifest.Create(taken, settings.Shards, archive.Parts, notes) with
        {
            Store = settings.Name,
        };

    private TableSnapshot SnapshotOf(Shard shard) =>
        new(shard.Connection, settings.Store, owner: $"{settings.Name} {settings.DataFolder}", settings.BackupSilence);

    // What cannot be dropped now is dropped at the next backup or start.
    private async Task DropSnapshotsAsync(IEnumerable<Shard> shards, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(DropTimeout);
        await Task.WhenAll(shards.Select(shard => SnapshotOf(shard).DropAsync(timeout.Token)))
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }
}
