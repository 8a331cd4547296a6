using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace SciTS.Ingest.Spool;

/// <summary>A real folder. Every failure is an <see cref="IOException"/>.</summary>
internal sealed partial class Disk : IDisk
{
    public const int InputOutputError = 5;
    public const int NoSpace = 28;
    public const int OverQuota = 122;

    private const int Interrupted = 4;
    private const int FileTooLarge = 27;
    private const int ReadOnlyAndCloseOnExec = 0x80000;

    public Disk(string folder)
    {
        Folder = Path.GetFullPath(folder);
        List<string> made = [];
        for (string missing = Folder; !Directory.Exists(missing); missing = Path.GetDirectoryName(missing)!)
        {
            made.Add(missing);
        }

        Directory.CreateDirectory(Folder, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);
        made.ForEach(child => SyncFolder(Path.GetDirectoryName(child)!));
    }

    public string Folder { get; }

    public (long Free, long Total) Space()
    {
        var drive = new DriveInfo(Folder);
        return (drive.AvailableFreeSpace, drive.TotalSize);
    }

    public IReadOnlyList<string> List() => [.. new DirectoryInfo(Folder).EnumerateFiles().Select(file => file.Name)];

    public IDiskFile Open(string name, FileMode mode)
    {
        SafeFileHandle handle = null!;
        Try(() => handle = File.OpenHandle(Path.Combine(Folder, name), mode, FileAccess.ReadWrite, FileShare.ReadWrite | FileShare.Delete));
        return new RealFile(handle);
    }

    public void Rename(string from, string to) => Try(() => File.Move(Path.Combine(Folder, from), Path.Combine(Folder, to), overwrite: true));

    public void Delete(string name) => Try(() => File.Delete(Path.Combine(Folder, name)));

    public void SyncFolder() => SyncFolder(Folder);

    private static void SyncFolder(string path)
    {
        int descriptor = OpenPath(path, ReadOnlyAndCloseOnExec);
        using var handle = new SafeFileHandle(descriptor >= 0 ? descriptor : throw LastError(), ownsHandle: true);
        Sync(handle);
    }

    // The runtime's own flush passes over some errors, and cannot be given a folder.
    private static void Sync(SafeFileHandle handle)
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

    private static void Try(Action act)
    {
        try
        {
            act();
        }
        catch (UnauthorizedAccessException error)
        {
            throw new IOException(error.Message, error);
        }
    }

    [LibraryImport("libc", EntryPoint = "open", SetLastError = true, StringMarshalling = StringMarshalling.Utf8)]
    private static partial int OpenPath(string path, int flags);

    [LibraryImport("libc", EntryPoint = "fsync", SetLastError = true)]
    private static partial int SyncDescriptor(SafeFileHandle descriptor);

    private sealed class RealFile(SafeFileHandle handle) : IDiskFile
    {
        public long Length => RandomAccess.GetLength(handle);

        public int Read(Span<byte> buffer, long offset)
        {
            int total = 0;
            for (int read; total < buffer.Length && (read = RandomAccess.Read(handle, buffer[total..], offset + total)) > 0;)
            {
                total += read;
            }

            return total;
        }

        public void Write(ReadOnlySpan<byte> bytes, long offset)
        {
            try
            {
                RandomAccess.Write(handle, bytes, offset);
            }
            catch (Exception error) when (error is ArgumentOutOfRangeException or UnauthorizedAccessException)
            {
                // The first is how the runtime reports a limit on the size of files.
                throw new IOException(error.Message, error is ArgumentOutOfRangeException ? FileTooLarge : 0);
            }
        }

        public void Truncate(long length) => Try(() => RandomAccess.SetLength(handle, length));

        public void Sync() => Disk.Sync(handle);

        public void Dispose() => handle.Dispose();
    }
}
