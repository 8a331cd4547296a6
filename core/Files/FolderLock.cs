namespace SciTS.Core.Files;

/// <summary>Keeps other processes out of a folder. The kernel frees the lock however its holder ends.</summary>
public static class FolderLock
{
    public const string FileName = ".lock";

    private const int WouldBlock = 11;

    /// <returns>Null while another process holds the lock.</returns>
    public static IDisposable? TryTake(string folder)
    {
        try
        {
            return new FileStream(
                Path.Combine(folder, FileName),
                FileMode.OpenOrCreate,
                FileAccess.ReadWrite,
                FileShare.None
            );
        }
        catch (IOException error) when (error.HResult == WouldBlock)
        {
            return null;
        }
    }

    public static bool IsTaken(string folder)
    {
        if (!File.Exists(Path.Combine(folder, FileName)))
        {
            return false;
        }

        using IDisposable? taken = TryTake(folder);
        return taken is null;
    }
}
