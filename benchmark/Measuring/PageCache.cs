using System.IO.MemoryMappedFiles;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace SciTS.Benchmark.Measuring;

/// <summary>
/// Takes a stopped server's files out of the page cache. That needs no privilege, and leaves other programs' pages
/// alone.
/// </summary>
internal static partial class PageCache
{
    private const int DontNeed = 4;
    private const double ToleratedShare = 0.01;

    /// <returns>Null if the files are out, as the kernel confirms; otherwise why not.</returns>
    public static string? Evict(string folder)
    {
        long total = 0;
        long cached = 0;
        try
        {
            var everyFile = new EnumerationOptions
            {
                RecurseSubdirectories = true,
                AttributesToSkip = FileAttributes.ReparsePoint,
                IgnoreInaccessible = false,
            };
            foreach (FileInfo file in new DirectoryInfo(folder).EnumerateFiles("*", everyFile))
            {
                if (file.Length == 0)
                {
                    continue;
                }

                // The file is synced first, because dirty pages cannot be dropped.
                using SafeFileHandle handle = File.OpenHandle(file.FullName, share: FileShare.ReadWrite);
                _ = SyncData(handle);
                _ = Advise(handle, 0, 0, DontNeed);
                total += file.Length;
                cached += CachedBytes(handle, file.Length);
            }
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            return error.Message;
        }

        if (cached <= total * ToleratedShare)
        {
            return null;
        }

        return "its files stay in memory on this file system.";
    }

    public static long CachedBytes(SafeFileHandle file, long length)
    {
        using var mapping = MemoryMappedFile.CreateFromFile(
            file,
            null,
            0,
            MemoryMappedFileAccess.Read,
            HandleInheritability.None,
            leaveOpen: true
        );
        using MemoryMappedViewAccessor view = mapping.CreateViewAccessor(0, length, MemoryMappedFileAccess.Read);
        byte[] pages = new byte[(length + Environment.SystemPageSize - 1) / Environment.SystemPageSize];
        if (PagesInMemory(view.SafeMemoryMappedViewHandle, (nuint)length, pages) != 0)
        {
            throw new IOException($"the kernel does not tell what is cached: {Marshal.GetLastPInvokeErrorMessage()}.");
        }

        return Math.Min(length, (long)pages.Count(page => (page & 1) == 1) * Environment.SystemPageSize);
    }

    [LibraryImport("libc", EntryPoint = "fdatasync")]
    private static partial int SyncData(SafeFileHandle file);

    [LibraryImport("libc", EntryPoint = "posix_fadvise")]
    private static partial int Advise(SafeFileHandle file, long offset, long length, int advice);

    [LibraryImport("libc", EntryPoint = "mincore", SetLastError = true)]
    private static partial int PagesInMemory(SafeHandle address, nuint length, [Out] byte[] pages);
}
