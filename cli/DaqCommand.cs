using System.CommandLine;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Cli;

/// <summary>Replaces this process with <c>scits-daq</c>, so that every signal, a kill too, and the exit code are the agent's own.</summary>
internal static partial class DaqCommand
{
    public const string Name = "daq";

    /// <summary>Only for the list of commands: the agent reads its own arguments.</summary>
    public static Command Create() => new(Name, "Run the DAQ agent, scits-daq: receive a detector's packets, simulate them, and more.");

    [DoesNotReturn]
    public static void Become(string[] arguments)
    {
        // The script builds the agent if it is missing or stale, and then becomes it in turn.
        string script = Path.GetFullPath(Path.Combine(AppContext.BaseDirectory, "../../../../daq-agent/build"));
        RemoveDebuggerEndpoints();
        _ = Execute(script, [script, "run", .. arguments, null]);
        throw new RunException($"{script} cannot be run: {Marshal.GetLastPInvokeErrorMessage()}.", "Run scits from a complete checkout.");
    }

    // The runtime would remove them at its exit, which never comes.
    private static void RemoveDebuggerEndpoints()
    {
        if (Directory.Exists(Path.GetTempPath()))
        {
            foreach (string kind in (string[])["clr-debug-pipe", "dotnet-diagnostic"])
            {
                Array.ForEach(Directory.GetFiles(Path.GetTempPath(), $"{kind}-{Environment.ProcessId}-*"), path => _ = Unlink(path));
            }
        }
    }

    [LibraryImport("libc", EntryPoint = "execv", StringMarshalling = StringMarshalling.Utf8, SetLastError = true)]
    private static partial int Execute(string path, string?[] arguments);

    [LibraryImport("libc", EntryPoint = "unlink", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Unlink(string path);
}
