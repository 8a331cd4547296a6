using Microsoft.Win32.SafeHandles;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>A real folder. Every failure is an <see cref="IOException"/>.</summary>
internal sealed class Disk : IDisk
{
    public const int InputOutputError = 5;
    public const int NoSpace = 28;
    public const int OverQuota = 122;

    private const int FileTooLarge = 27;

    public Disk(string folder)
    {
        Folder = Path.GetFullPath(folder);
        FileSync.CreateFolder(Folder);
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
        Try(() =>
            handle = File.OpenHandle(
                Path.Combine(Folder, name),
                mode,
                FileAccess.ReadWrite,
                FileShare.ReadWrite | FileShare.Delete
            )
        );
        return new RealFile(handle);
    }

    public void Rename(string from, string to) =>
        Try(() => File.Move(Path.Combine(Folder, from), Path.Combine(Folder, to), overwrite: true));

    public void Delete(string name) => Try(() => File.Delete(Path.Combine(Folder, name)));

    public void SyncFolder() => FileSync.SyncFolder(Folder);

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

    private sealed class RealFile(SafeFileHandle handle) : IDiskFile
    {
        public long Length => RandomAccess.GetLength(handle);

        public int Read(Span<byte> buffer, long offset)
        {
            int total = 0;
            for (
                int read;
                total < buffer.Length && (read = RandomAccess.Read(handle, buffer[total..], offset + total)) > 0;

            )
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

        public void Sync() => FileSync.Sync(handle);

        public void Dispose() => handle.Dispose();
    }
}
