using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace SciTS.Core;

/// <summary>
/// Puts files and folders on disk. The runtime's own flush passes over some errors, and cannot be given a folder.
/// </summary>
public static partial class FileSync
{
    private const int Interrupted = 4;
    private const int ReadOnlyAndCloseOnExec = 0x80000;

    /// <summary>Makes it for its owner alone, and so that it outlasts a power cut.</summary>
    public static void CreateFolder(string fullPath)
    {
        List<string> made = [];
        for (string missing = fullPath; !Directory.Exists(missing); missing = Path.GetDirectoryName(missing)!)
        {
            made.Add(missing);
        }

        Directory.CreateDirectory(fullPath, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);
        foreach (string child in made)
        {
            SyncFolder(Path.GetDirectoryName(child)!);
        }
    }

    public static void SyncFolder(string path)
    {
        int descriptor = OpenPath(path, ReadOnlyAndCloseOnExec);
        using var handle = new SafeFileHandle(descriptor >= 0 ? descriptor : throw LastError(), ownsHandle: true);
        Sync(handle);
    }

    public static void Sync(SafeFileHandle handle)
    {
        while (SyncDescriptor(handle) != 0)
        {
            if (Marshal.GetLastPInvokeError() != Interrupted)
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
