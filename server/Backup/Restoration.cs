using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Ingest.Spool;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store;
using SciTS.Store.Backup;

namespace SciTS.Server.Backup;

/// <summary>
/// Makes a store from a backup, in a folder that has none. The tables need an empty database. A spool alone may join a
/// used one, or a full backup that has just been restored. It deletes no sample that is there.
/// </summary>
public sealed class Restoration(BackupFile backup, ServeSettings settings, IDisplay display)
{
    private const string SpoolComesSecond =
        "To join this spool to an earlier, full backup of its store, restore that first into the same folder, "
        + "and do not start the store in between.";

    /// <summary>Whether to do without an OPC UA key that is encrypted.</summary>
    public bool NewKey { get; init; }

    /// <summary>How long to wait for a ClickHouse that is still starting.</summary>
    internal TimeSpan StartLimit { get; init; } = TimeSpan.FromMinutes(2);

    private Manifest Manifest => backup.Manifest;

    public async Task RunAsync(IServerProvider servers, CancellationToken cancel)
    {
        if (Manifest.Shards > settings.Shards)
        {
            throw new InputException(
                $"The backup has {Manifest.Shards} shards, and the settings name {settings.Shards}.",
                "Name at least as many in 'store.url', with --config."
            );
        }

        using IDisposable folderLock = DataFolder.Lock(settings);
        DataFolder.RefuseUnfinishedRestore(settings);
        var spool = new SpoolRestore(settings.SpoolFolder);
        RefuseUsedFolder(spool);
        List<(string Path, byte[] Bytes)> certificates = await CertificateBackup.UnpackAsync(
            backup,
            settings,
            NewKey,
            cancel
        );

        await using IManagedServer? engine = await EmbeddedEngine.CreateIfNeededAsync(settings, servers, cancel);
        try
        {
            TableRestore[] shards = await ConnectAsync(engine, cancel);
            await RestoreAsync(spool, shards, certificates, cancel);
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
        {
            string restore = engine is null
                ? $"The restore to {string.Join(", ", settings.OwnServers)}"
                : "The restore";
            string toRemove = spool.IsUnfinished ? "that cause and what was restored" : "that cause";
            throw new RunException(
                $"{restore} failed. {ClickHouseErrors.Describe(error)}",
                $"Remove {toRemove}, and restore again."
            );
        }

        spool.Finish(Manifest.TakenNanoseconds(), Manifest.Store);
        foreach ((Tier tier, TimeSpan kept) in settings.Retention.Intersect(settings.ConfirmedRetention))
        {
            display.Say(
                $"These settings keep the '{tier.Name}' tier for {Durations.Format(kept)}. "
                    + "The first start removes what is older."
            );
        }
    }

    private void RefuseUsedFolder(SpoolRestore spool)
    {
        const string Remedy = "Restore into a new folder, with --data-dir.";
        string problem = $"{settings.DataFolder} already has a store.";
        if (Manifest.SpoolOnly)
        {
            if (
                spool.HasSpool
                && !spool.HoldsEarlierBackup(Manifest.TakenNanoseconds(), Manifest.Store, Manifest.Shards)
            )
            {
                throw new InputException(problem, $"{Remedy} {SpoolComesSecond}");
            }

            return;
        }

        bool hasTables = settings.ClickHouse is null && Directory.Exists(settings.EngineFolder);
        if (spool.HasSpool || hasTables)
        {
            throw new InputException(problem, Remedy);
        }
    }

    private async Task<TableRestore[]> ConnectAsync(IManagedServer? engine, CancellationToken cancel)
    {
        if (engine is not null)
        {
            await engine.StartAsync(cancel);
            return [new TableRestore(engine.Address, shard: 0, settings.Store)];
        }

        TableRestore[] shards =
        [
            .. settings.OwnServers.Select((address, shard) => new TableRestore(address, shard, settings.Store)),
        ];
        foreach (TableRestore shard in shards)
        {
            await shard.CheckServerAsync(StartLimit, display, cancel);
            if (!Manifest.SpoolOnly)
            {
                await shard.RefuseUsedDatabaseAsync(cancel);
            }
        }

        return shards;
    }

    private async Task RestoreAsync(
        SpoolRestore spool,
        TableRestore[] shards,
        List<(string Path, byte[] Bytes)> certificates,
        CancellationToken cancel
    )
    {
        List<long> lastBlockTimes = Manifest.SpoolOnly ? await LastBlockTimesAsync(shards, cancel) : [];
        spool.Begin();
        await display.ShowProgressAsync("restoring", backup.Bytes, progress =>
            CopyPartsAsync(spool, shards, progress, cancel)
        );
        foreach ((string path, byte[] bytes) in certificates)
        {
            CertificateBackup.Write(path, bytes);
        }

        if (Manifest.SpoolOnly)
        {
            spool.FitToTables(lastBlockTimes);
        }
    }

    /// <exception cref="InputException">A shard may have the spool's samples already.</exception>
    private async Task<List<long>> LastBlockTimesAsync(TableRestore[] shards, CancellationToken cancel)
    {
        List<long> times = [];
        foreach (TableRestore shard in shards)
        {
            long time = await shard.LastBlockTimeAsync(cancel);
            if (time > Manifest.TakenNanoseconds())
            {
                throw new InputException(
                    $"The database '{settings.Database}' at {shard.Address} has been written since this spool "
                        + "was saved, "
                        + "so a restore could store its samples twice.",
                    "If the spool's own store has run since, it has sent them. "
                        + $"Otherwise use another database. {SpoolComesSecond}"
                );
            }

            times.Add(time);
        }

        return times;
    }

    private async Task CopyPartsAsync(
        SpoolRestore spool,
        TableRestore[] shards,
        Action<long> progress,
        CancellationToken cancel
    )
    {
        if (!Manifest.SpoolOnly)
        {
            foreach (TableRestore shard in shards)
            {
                await shard.CreateTablesAsync(Manifest, cancel);
            }
        }

        long bytesDone = 0;
        foreach (BackupPart part in Manifest.Parts)
        {
            await using Stream bytes = await backup.ReadAsync(part, cancel);
            if (part is { Table: not null, Shard: { } shardNumber })
            {
                await shards[shardNumber - 1].InsertAsync(part, bytes, cancel);
            }
            else if (part.IsSpoolFile())
            {
                spool.WriteFile(
                    Path.GetFileName(part.Name),
                    bytes.ReadChunksAsync(part.Bytes, cancel).ToBlockingEnumerable(cancel)
                );
            }

            bytesDone += part.Bytes;
            progress(bytesDone);
        }
    }
}
