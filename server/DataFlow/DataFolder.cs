using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Ingest.Spool;
using SciTS.Server.Settings;

namespace SciTS.Server.DataFlow;

/// <summary>Keeps two processes from using one data folder, and anybody from using half a store.</summary>
internal static class DataFolder
{
    /// <summary>Creates the folder if need be, and takes its lock until the result is disposed.</summary>
    public static IDisposable Lock(ServeSettings settings)
    {
        FileSync.CreateFolder(Path.GetFullPath(settings.SpoolFolder));
        return FolderLock.TryTake(settings.SpoolFolder)
            ?? throw new InputException(
                $"Another 'scits serve' is already using {settings.DataFolder}.",
                "Stop it, or choose another --data-dir."
            );
    }

    /// <exception cref="InputException">A restore into the folder was cut off.</exception>
    public static void RefuseUnfinishedRestore(ServeSettings settings)
    {
        if (new SpoolRestore(settings.SpoolFolder).IsUnfinished)
        {
            throw new InputException(
                $"A restore into {settings.DataFolder} did not finish, so the store there is not whole.",
                $"Delete {settings.SpoolFolder}, "
                    + $"and {settings.EngineFolder} or the database on your own ClickHouse. Then restore again."
            );
        }
    }
}
