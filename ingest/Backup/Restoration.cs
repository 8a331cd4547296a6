using System.Diagnostics;
using System.Text;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Serving;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Backup;

/// <summary>
/// Makes a store from a backup, in a folder that has none. The tables need an empty database, and a spool alone may
/// join a used one, or a full backup that has just been restored. It deletes no sample that is there.
/// </summary>
public sealed class Restoration(BackupFile backup, ServeSettings settings, IDisplay display)
{
    public const string GapSource = "restore";

    // It is in the spool's folder until everything is.
    private const string Unfinished = "restoring";

    // It has the backup's time and its store's name, a line each, until the store has started and recorded the time
    // since.
    private const string Restored = "restored";

    // After a spool alone, it has the times between which the database lacks what that spool had sent.
    private const string Lacking = "lacking";

    private const string SpoolComesSecond =
        "To join this spool to an earlier, full backup of its store, restore that first into the same folder, "
        + "and do not start the store in between.";

    private static readonly TimeSpan PingPause = TimeSpan.FromSeconds(1);

    /// <summary>Whether to do without an OPC UA key that is encrypted.</summary>
    public bool NewKey { get; init; }

    /// <summary>For a ClickHouse that is still starting, as under Compose.</summary>
    internal TimeSpan StartLimit { get; init; } = TimeSpan.FromMinutes(2);

    public async Task RunAsync(IServerProvider servers, CancellationToken cancel)
    {
        if (backup.Manifest.Shards > settings.Shards)
        {
            throw new InputException(
                $"The backup has {backup.Manifest.Shards} shards, and the settings name {settings.Shards}.",
                "Name at least as many in 'store.url', with --config."
            );
        }

        string engineFolder = Path.Combine(settings.DataFolder, StoreServer.EngineName);
        var disk = new Disk(settings.SpoolFolder);
        using IDisposable locked = StoreServer.Lock(settings);
        RefuseUnfinished(disk);
        bool hasTables = settings.ClickHouse is null && Directory.Exists(engineFolder);
        bool hasSpool = disk.List().Any(name => name != FolderLock.FileName);
        if ((hasSpool && !FollowsRestoredBackup(disk)) || (hasTables && !backup.Manifest.SpoolOnly))
        {
            throw new InputException(
                $"{settings.DataFolder} already has a store.",
                "Restore into a new folder, with "
                    + $"--data-dir.{(backup.Manifest.SpoolOnly ? $" {SpoolComesSecond}" : "")}"
            );
        }

        List<(string Path, byte[] Bytes)> certificates = await Certificates.UnpackAsync(
            backup,
            settings,
            NewKey,
            cancel
        );
        if (settings.ClickHouse is null)
        {
            await servers.InstallAsync([StoreServer.EngineName], cancel);
        }

        await using IManagedServer? engine = settings.ClickHouse is null
            ? servers.Create(StoreServer.EngineName, engineFolder)
            : null;
        try
        {
            await CheckOwnServersAsync(cancel);
            await (engine?.StartAsync(cancel) ?? Task.CompletedTask);
            IReadOnlyList<ServerAddress> shards = engine is null ? settings.OwnServers : [engine.Address];
            long[] lastBlocks = backup.Manifest.SpoolOnly ? await LastBlocksAsync(shards, cancel) : [];
            var earlier = EarlierSpool.Load(disk);
            disk.Replace(Unfinished, []);
            await display.ShowAsync("restoring", backup.Bytes, progress => FillAsync(disk, shards, progress, cancel));
            foreach ((string Path, byte[] Bytes) file in certificates)
            {
                Certificates.Write(file.Path, file.Bytes);
            }

            if (backup.Manifest.SpoolOnly && earlier.Join(disk, lastBlocks) is var (from, to))
            {
                disk.Replace(Lacking, [JsonSerializer.SerializeToUtf8Bytes<long[]>([from, to])]);
            }
        }
        catch (Exception error) when (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested)
        {
            throw new RunException(
                $"The restore{(engine is null ? $" to {string.Join(", ", settings.OwnServers)}" : "")} "
                    + $"failed. {StoreConnection.CauseOf(error)}",
                $"Remove that cause{(disk.List().Contains(Unfinished) ? " and what was restored" : "")}, "
                    + "and restore again."
            );
        }

        disk.Replace(Restored, [Encoding.UTF8.GetBytes($"{backup.Manifest.Taken}\n{backup.Manifest.Store}")]);
        disk.Delete(Unfinished);
        disk.SyncFolder();
        foreach ((Tier tier, TimeSpan kept) in settings.Retention.Intersect(settings.ConfirmedRetention))
        {
            display.Say(
                $"These settings keep the '{tier.Name}' tier {RetentionPolicy.Describe(kept)}. "
                    + "The first start removes what is older."
            );
        }
    }

    /// <summary>At the first start after a restore, records the time since the backup as a gap.</summary>
    internal static async Task MarkTimeSinceAsync(IDisk disk, ISampleSink sink, CancellationToken cancel)
    {
        const string Cause = "the store was restored from a backup, which lacks what was written after it";
        if (disk.List().Contains(Restored))
        {
            long taken = ReadRestored(disk).Taken;
            var delivery = new Delivery();
            delivery.Gaps.Add(new Gap(GapSource, "", taken, Math.Max(taken + 1, Timestamps.Now), Cause));
            if (disk.List().Contains(Lacking))
            {
                const string Older = "a spool was restored onto tables that lack what it had sent before";
                long[] times = JsonSerializer.Deserialize<long[]>(disk.ReadAll(Lacking))!;
                delivery.Gaps.Add(new Gap(GapSource, "", times[0], times[1], Older));
            }

            await sink.WriteAsync(delivery, cancel);
            disk.Delete(Lacking);
            disk.Delete(Restored);
            disk.SyncFolder();
        }
    }

    /// <exception cref="InputException">The folder has half a store.</exception>
    internal static void RefuseUnfinished(IDisk disk)
    {
        if (disk.List().Contains(Unfinished))
        {
            string folder = Path.GetDirectoryName(disk.Folder)!;
            throw new InputException(
                $"A restore into {folder} did not finish, so the store there is not whole.",
                $"Delete {disk.Folder}, and {Path.Combine(folder, StoreServer.EngineName)} or the database on "
                    + "your own ClickHouse. Then restore again."
            );
        }
    }

    private static (long Taken, string Store) ReadRestored(IDisk disk)
    {
        string[] lines = Encoding.UTF8.GetString(disk.ReadAll(Restored)).Split('\n', 2);
        _ = Timestamps.TryParse(lines[0], out long taken);
        return (taken, lines.ElementAtOrDefault(1) ?? "");
    }

    /// <summary>Whether this is a later spool of the store whose backup the folder holds, not yet started.</summary>
    private bool FollowsRestoredBackup(Disk disk)
    {
        if (!backup.Manifest.SpoolOnly || !disk.List().Contains(Restored) || disk.List().Contains(Lacking))
        {
            return false;
        }

        (long before, string store) = ReadRestored(disk);
        _ = Timestamps.TryParse(backup.Manifest.Taken, out long taken);
        return before < taken
            && (store == "" || store == backup.Manifest.Store)
            && Layouts.Load(disk).Current.Shards == backup.Manifest.Shards;
    }

    private async Task CheckOwnServersAsync(CancellationToken cancel)
    {
        foreach ((int shard, ServerAddress address) in settings.OwnServers.Index())
        {
            await WaitForAsync(address, cancel);
            await ServerVersion.RequireAsync(address, cancel);
            using var server = new ClickHouseSession(address);
            await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);
            if (!backup.Manifest.SpoolOnly && await IsUsedAsync(server, cancel))
            {
                throw new InputException(
                    $"The database '{settings.Database}' at {address} is not empty.",
                    "Set 'store.database' to a new name."
                );
            }
        }
    }

    private async Task<bool> IsUsedAsync(ClickHouseSession server, CancellationToken cancel)
    {
        const string Tables = "SELECT count() FROM system.tables WHERE database = {name:String}";
        return await server.NumberAsync(new(Tables, ("name", settings.Database)), cancel) > 0;
    }

    private async Task WaitForAsync(ServerAddress address, CancellationToken cancel)
    {
        var waited = Stopwatch.StartNew();
        bool MayPass(Exception error) =>
            StoreConnection.IsFailure(error)
            && !StoreConnection.RefusesLogin(error)
            && !cancel.IsCancellationRequested
            && waited.Elapsed < StartLimit;

        for (int attempt = 0; ; attempt++)
        {
            try
            {
                await StoreConnection.PingAsync(address, cancel);
                return;
            }
            catch (Exception error) when (MayPass(error))
            {
                if (attempt == 0)
                {
                    string cause = StoreConnection.CauseOf(error);
                    display.Say($"Waiting up to {Durations.Format(StartLimit)} for ClickHouse at {address}. {cause}");
                }

                await Task.Delay(PingPause, cancel);
            }
        }
    }

    /// <returns>When each shard's newest block was made; 0 if it has none.</returns>
    /// <exception cref="InputException">A shard may have the spool's samples already.</exception>
    private async Task<long[]> LastBlocksAsync(IReadOnlyList<ServerAddress> shards, CancellationToken cancel)
    {
        _ = Timestamps.TryParse(backup.Manifest.Taken, out long taken);
        string newestMark =
            $"SELECT max(value) FROM `{settings.Database}`.{Tier.Raw.Table} "
            + $"WHERE sensor_id <= {KnownSensors.LastReservedId}";
        long[] times = new long[shards.Count];
        foreach ((int shard, ServerAddress address) in shards.Index())
        {
            using var server = new ClickHouseSession(address);

            // A block's number is its time in microseconds.
            times[shard] = await IsUsedAsync(server, cancel) ? 1000 * await server.NumberAsync(newestMark, cancel) : 0;
            if (times[shard] > taken)
            {
                throw new InputException(
                    $"The database '{settings.Database}' at {address} has been written since this spool was saved, "
                        + "so a restore could store its samples twice.",
                    "If the spool's own store has run since, it has sent them. "
                        + $"Otherwise use another database. {SpoolComesSecond}"
                );
            }
        }

        return times;
    }

    private async Task FillAsync(
        IDisk disk,
        IReadOnlyList<ServerAddress> shards,
        Action<long> progress,
        CancellationToken cancel
    )
    {
        // The tables are those of the backup's time. The first start migrates them.
        foreach (ServerAddress shard in backup.Manifest.SpoolOnly ? [] : shards)
        {
            await Schema.MigrateAsync(shard, settings.Database, cancel, upTo: backup.Manifest.Schema);
        }

        long done = 0;
        foreach (BackupPart part in backup.Manifest.Parts)
        {
            await using Stream bytes = await backup.ReadAsync(part, cancel);
            if (part.Shard is { } shard)
            {
                await InsertAsync(shards[shard - 1], part, bytes, cancel);
            }
            else if (!Certificates.IsPartName(part.Name))
            {
                disk.Replace(
                    Path.GetFileName(part.Name),
                    bytes.PiecesAsync(part.Bytes, cancel).ToBlockingEnumerable(cancel)
                );
            }

            progress(done += part.Bytes);
        }
    }

    private async Task InsertAsync(ServerAddress shard, BackupPart part, Stream bytes, CancellationToken cancel)
    {
        using var session = new ClickHouseSession(shard, settings.Database);
        using var body = new StreamContent(bytes) { Headers = { ContentEncoding = { ClickHouseSession.Packing } } };

        // Without a token of its own, a block that equals an earlier one would be taken for a repeat.
        string options =
            $"&async_insert=0&optimize_on_insert=0&max_execution_time=0&insert_deduplication_token=restore-{Guid.NewGuid():N}";
        string summary = await session.InsertAsync($"INSERT INTO {part.Table}", body, options, cancel);
        if (
            JsonElement.Parse(summary).GetProperty("written_rows").ToString() is var written
            && written != $"{part.Rows}"
        )
        {
            throw new IOException($"ClickHouse took {written} rows of {part.Name}, which should have {part.Rows}.");
        }
    }
}
