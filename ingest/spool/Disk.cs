using Microsoft.Win32.SafeHandles;
using SciTS.Core.Files;

namespace SciTS.Ingest.Spool;

/// <summary>A real folder. Every failure is an <see cref="IOException"/>.</summary>
internal sealed class Disk : IDisk
{
    public const int InputOutputError = 5;
    public const int NoSpace = 28;

    private const int OverQuota = 122;

    private const int FileTooLarge = 27;

    public Disk(string folder)
    {
        Folder = Path.GetFullPath(folder);
        FileSync.CreateFolder(Folder);
    }

    public string Folder { get; }

    public static bool IsFull(IOException error) => error.HResult is NoSpace or OverQuota;

    public (long Free, long Total) Space()
    {
        var drive = new DriveInfo(Folder);
        return (drive.AvailableFreeSpace, drive.TotalSize);
    }

    public IReadOnlyList<string> List() => [.. new DirectoryInfo(Folder).EnumerateFiles().Select(file => file.Name)];

    public IDiskFile Open(string name, FileMode mode)
    {
        SafeFileHandle handle = null!;
        DenialAsIOException(() =>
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
        DenialAsIOException(() => File.Move(Path.Combine(Folder, from), Path.Combine(Folder, to), overwrite: true));

    public void Delete(string name) => DenialAsIOException(() => File.Delete(Path.Combine(Folder, name)));

    public void SyncFolder() => FileSync.SyncFolder(Folder);

    private static void DenialAsIOException(Action act)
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
            while (total < buffer.Length)
            {
                int read = RandomAccess.Read(handle, buffer[total..], offset + total);
                if (read == 0)
                {
                    break;
                }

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
            catch (ArgumentOutOfRangeException error)
            {
                // This is how the runtime reports a limit on the size of files.
                throw new IOException(error.Message, FileTooLarge);
            }
            catch (UnauthorizedAccessException error)
            {
                throw new IOException(error.Message, error);
            }
        }

        public void Truncate(long length) => DenialAsIOException(() => RandomAccess.SetLength(handle, length));

        public void Sync() => FileSync.Sync(handle);

        public void Dispose() => handle.Dispose();
    }
}
