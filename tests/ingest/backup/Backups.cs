using SciTS.Ingest;
using SciTS.Ingest.Backup;
using SciTS.Ingest.Client;
using SciTS.Local;

namespace SciTS.Tests.Ingest.Backup;

internal static class Backups
{
    public static async Task<Manifest> TakeAsync(RunningStore store, string path, string? token = null)
    {
        using StoreClient client = store.Connect(token);
        return await BackupFile.FetchAsync(client, path, spoolOnly: false, new SilentDisplay(), default);
    }

    /// <summary>Into a new folder, where it then starts the store.</summary>
    public static async Task<RunningStore> RestoreAsync(string path, Func<ServeSettings, ServeSettings>? change = null)
    {
        using BackupFile backup = await BackupFile.OpenAsync(path, new SilentDisplay(), default);
        return await RunningStore.StartAsync(change, prepare: settings =>
            new Restoration(backup, settings, new SilentDisplay()).RunAsync(new LocalServers(), default)
        );
    }
}
