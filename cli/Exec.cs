using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Cli;

/// <summary>
/// Replaces this process with another program, so that every signal, a kill too, and the exit code are that program's
/// own.
/// </summary>
internal static partial class Exec
{
    [DoesNotReturn]
    public static void Replace(string program, IEnumerable<string> arguments)
    {
        RemoveDebuggerEndpoints();
        _ = Execute(program, [program, .. arguments, null]);
        throw new RunException(
            $"{program} cannot be run: {Marshal.GetLastPInvokeErrorMessage()}.",
            "Check that the installation or the checkout is whole."
        );
    }

    // The runtime would remove them at its exit, which never comes.
    private static void RemoveDebuggerEndpoints()
    {
        if (Directory.Exists(Path.GetTempPath()))
        {
            foreach (string kind in (string[])["clr-debug-pipe", "dotnet-diagnostic"])
            {
                foreach (string path in Directory.GetFiles(Path.GetTempPath(), $"{kind}-{Environment.ProcessId}-*"))
                {
                    _ = Unlink(path);
                }
            }
        }
    }

    [LibraryImport("libc", EntryPoint = "execv", StringMarshalling = StringMarshalling.Utf8, SetLastError = true)]
    private static partial int Execute(string path, string?[] arguments);

    [LibraryImport("libc", EntryPoint = "unlink", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Unlink(string path);
}
