using System.Runtime.InteropServices;

namespace SciTS.ClickHouseHost;

/// <summary>
/// Stands between the engine and the system's <c>write</c>. Unlike ClickHouse itself, chDB ignores a write that fails
/// (src/IO/WriteBufferFromFileDescriptor.cpp), and commits the part with bytes missing. After a merge, that would cost
/// samples that had long been stored. So a write waits while the disk is full, and any other failure ends the engine,
/// which then recovers as it does from a kill.
/// </summary>
internal static unsafe partial class WriteGuard
{
    private const int Interrupted = 4,
        WouldBlock = 11,
        NoSpace = 28,
        OverQuota = 122;

    private const int StandardError = 2;

    private static readonly TimeSpan RetryPause = TimeSpan.FromMilliseconds(100);

    public static void Install(nint library)
    {
        // The first call compiles it, which should not fall to one of the engine's signal handlers.
        delegate* unmanaged<int, byte*, nuint, nint> guarded = &GuardedWrite;
        guarded(StandardError, null, 0);
        ImportTable.Replace(library, "write"u8, (nint)guarded);
    }

    [UnmanagedCallersOnly]
    private static nint GuardedWrite(int descriptor, byte* bytes, nuint count)
    {
        while (true)
        {
            nint written = Write(descriptor, bytes, count);
            if (written >= 0)
            {
                return written;
            }

            int error = Marshal.GetLastPInvokeError();
            if (error is Interrupted or WouldBlock || DataFileOf(descriptor) is not { } file)
            {
                Marshal.SetLastSystemError(error);
                return written;
            }

            if (error is not (NoSpace or OverQuota))
            {
                End($"The engine ends, because {file} cannot be written: {Marshal.GetPInvokeErrorMessage(error)}\n");
            }

            Thread.Sleep(RetryPause);
        }
    }

    /// <returns>Null for the log, and for pipes, sockets and the kernel's files.</returns>
    private static string? DataFileOf(int descriptor)
    {
        string? target = descriptor > StandardError ? new FileInfo($"/proc/self/fd/{descriptor}").LinkTarget : null;
        return target?.Split('/') is ["", not ("proc" or "sys"), ..] ? target : null;
    }

    // The log may be on the disk that has failed, and nothing more may be committed.
    private static void End(string cause)
    {
        byte[] line = System.Text.Encoding.UTF8.GetBytes(cause);
        fixed (byte* bytes = line)
        {
            _ = Write(StandardError, bytes, (nuint)line.Length);
        }

        ExitAtOnce(1);
    }

    [LibraryImport("libc", EntryPoint = "write", SetLastError = true)]
    private static partial nint Write(int descriptor, byte* bytes, nuint count);

    [LibraryImport("libc", EntryPoint = "_exit")]
    private static partial void ExitAtOnce(int code);
}
