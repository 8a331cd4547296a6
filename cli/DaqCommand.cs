using System.CommandLine;
using System.Diagnostics.CodeAnalysis;

namespace SciTS.Cli;

internal static class DaqCommand
{
    public const string Name = "daq";

    /// <summary>Only for the list of commands: the agent reads its own arguments.</summary>
    public static Command Create() => new(Name, "Run the DAQ agent, scits-daq: receive a detector's packets, simulate them, and more.");

    /// <summary>The script builds the agent if it is missing or stale, and then becomes it in turn.</summary>
    [DoesNotReturn]
    public static void Become(string[] arguments) =>
        Exec.Become(Path.GetFullPath(Path.Combine(AppContext.BaseDirectory, "../../../../daq-agent/build")), ["run", .. arguments]);
}
