using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace SciTS.Core.Files;

/// <summary>
/// Calls fsync on files and folders. The runtime's own flush ignores some errors, and cannot be given a folder.
/// </summary>
public static partial class FileSync
{
    private const int InterruptedError = 4;
    private const int ReadOnlyAndCloseOnExec = 0x80000;

    /// <summary>Creates a folder that only its owner can enter, and that survives a power cut.</summary>
    public static void CreateFolder(string fullPath)
    {
        List<string> missingFolders = [];
        for (string folder = fullPath; !Directory.Exists(folder); folder = Path.GetDirectoryName(folder)!)
        {
            missingFolders.Add(folder);
        }

        Directory.CreateDirectory(fullPath, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);
        foreach (string folder in missingFolders)
        {
            SyncFolder(Path.GetDirectoryName(folder)!);
        }
    }

    public static void SyncFolder(string path)
    {
        int descriptor = OpenPath(path, ReadOnlyAndCloseOnExec);
        if (descriptor < 0)
        {
            throw LastError();
        }

        using var handle = new SafeFileHandle(descriptor, ownsHandle: true);
        Sync(handle);
    }

    public static void Sync(SafeFileHandle handle)
    {
        while (SyncDescriptor(handle) != 0)
        {
            if (Marshal.GetLastPInvokeError() != InterruptedError)
            {
                throw LastError();
            }
        }
    }

    private static IOException LastError() => new(Marshal.GetLastPInvokeErrorMessage(), Marshal.GetLastPInvokeError());

    [LibraryImport("libc", EntryPoint = "open", SetLastError = true, StringMarshalling = StringMarshalling.Utf8)]
    private static partial int OpenPath(string path, int flags);

    [LibraryImport("libc", EntryPoint = "fsync", SetLastError = true)]
    private static partial int SyncDescriptor(SafeFileHandle descriptor);
}
