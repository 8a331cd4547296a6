using SciTS.Client;
using SciTS.Server.Backup;
using SciTS.Server.Settings;
using SciTS.Services;
using SciTS.Store.Backup;

namespace SciTS.TestSupport;

internal static class Backups
{
    public static async Task<Manifest> TakeAsync(RunningStore store, string path, string? token = null)
    {
        using StoreClient client = store.Connect(token);
        var display = new SilentDisplay();
        return await BackupFile.SaveAsync(
            path,
            file => client.DownloadBackupAsync(file, spoolOnly: false, display, default),
            display,
            default
        );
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
