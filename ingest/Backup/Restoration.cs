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

/// <summary>Makes a store from a backup, in a folder that has none and an empty database. It changes and deletes nothing that is there.</summary>
public sealed class Restoration(BackupFile backup, ServeSettings settings, IDisplay display)
{
    public const string GapSource = "restore";

    // It is in the spool's folder until everything is.
    private const string Unfinished = "restoring";

    // It has the backup's time, until the store has started and recorded the time since.
    private const string Restored = "restored";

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
        if (disk.List().Any(name => name != FolderLock.FileName) || (settings.ClickHouse is null && Directory.Exists(engineFolder)))
        {
            throw new InputException($"{settings.DataFolder} already has a store.", "Restore into a new folder, with --data-dir.");
        }

        await (settings.ClickHouse is null ? servers.InstallAsync([StoreServer.EngineName], cancel) : Task.CompletedTask);
        await using IManagedServer? engine = settings.ClickHouse is null ? servers.Create(StoreServer.EngineName, engineFolder) : null;
        try
        {
            await RefuseUsedDatabasesAsync(cancel);
            disk.Replace(Unfinished, []);
            await (engine?.StartAsync(cancel) ?? Task.CompletedTask);
            await display.ShowAsync("restoring", backup.Bytes, progress =>
                FillAsync(disk, engine is null ? settings.OwnServers : [engine.Address], progress, cancel)
            );
        }
        catch (Exception error) when (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested)
        {
            throw new RunException(
                $"The restore{(engine is null ? $" to {string.Join(", ", settings.OwnServers)}" : "")} failed. {StoreConnection.CauseOf(error)}",
                $"Remove that cause{(disk.List().Contains(Unfinished) ? " and what was restored" : "")}, and restore again."
            );
        }

        disk.Replace(Restored, [Encoding.ASCII.GetBytes(backup.Manifest.Taken)]);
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
            _ = Timestamps.TryParse(Encoding.ASCII.GetString(disk.ReadAll(Restored)), out long taken);
            var delivery = new Delivery();
            delivery.Gaps.Add(new Gap(GapSource, "", taken, Math.Max(taken + 1, Timestamps.Now), Cause));
            await sink.WriteAsync(delivery, cancel);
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
                $"Delete {disk.Folder}, and {Path.Combine(folder, StoreServer.EngineName)} or the database on your own ClickHouse. Then restore again."
            );
        }
    }

    private async Task RefuseUsedDatabasesAsync(CancellationToken cancel)
    {
        foreach ((int shard, ServerAddress address) in settings.OwnServers.Index())
        {
            await StoreConnection.PingAsync(address, cancel);
            await ServerVersion.RequireAsync(address, cancel);
            using var server = new ClickHouseSession(address);
            await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);
            if (
                await server.NumberAsync(new("SELECT count() FROM system.tables WHERE database = {name:String}", ("name", settings.Database)), cancel)
                > 0
            )
            {
                throw new InputException($"The database '{settings.Database}' at {address} is not empty.", "Set 'store.database' to a new name.");
            }
        }
    }

    private async Task FillAsync(IDisk disk, IReadOnlyList<ServerAddress> shards, Action<long> progress, CancellationToken cancel)
    {
        // The tables are those of the backup's time. The first start migrates them.
        foreach (ServerAddress shard in shards)
        {
            _ = await Schema.MigrateAsync(shard, settings.Database, cancel, upTo: backup.Manifest.Schema);
        }

        long done = 0;
        foreach (BackupPart part in backup.Manifest.Parts)
        {
            await using Stream bytes = await backup.ReadAsync(part, cancel);
            if (part.Shard is { } shard)
            {
                await InsertAsync(shards[shard - 1], part, bytes, cancel);
            }
            else
            {
                disk.Replace(Path.GetFileName(part.Name), bytes.PiecesAsync(part.Bytes, cancel).ToBlockingEnumerable(cancel));
            }

            progress(done += part.Bytes);
        }
    }

    private async Task InsertAsync(ServerAddress shard, BackupPart part, Stream bytes, CancellationToken cancel)
    {
        using var session = new ClickHouseSession(shard, settings.Database);
        using var body = new StreamContent(bytes) { Headers = { ContentEncoding = { ClickHouseSession.Packing } } };

        // Without a token of its own, a block that equals an earlier one would be taken for a repeat.
        string options = $"&async_insert=0&optimize_on_insert=0&max_execution_time=0&insert_deduplication_token=restore-{Guid.NewGuid():N}";
        string summary = await session.InsertAsync($"INSERT INTO {part.Table}", body, options, cancel);
        if (JsonElement.Parse(summary).GetProperty("written_rows").ToString() is var written && written != $"{part.Rows}")
        {
            throw new IOException($"ClickHouse took {written} rows of {part.Name}, which should have {part.Rows}.");
        }
    }
}
