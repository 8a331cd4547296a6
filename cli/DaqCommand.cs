using System.CommandLine;
using System.Diagnostics.CodeAnalysis;
using SciTS.Services;

namespace SciTS.Cli;

internal static class DaqCommand
{
    public const string Name = "daq";

    /// <summary>Only for the list of commands: the agent reads its own arguments.</summary>
    public static Command Create() =>
        new(Name, "Run the DAQ agent, scits-daq: receive a detector's packets, simulate them, and more.");

    /// <summary>
    /// In a checkout, the script builds the agent if it is missing or stale, and then becomes it in turn.
    /// </summary>
    [DoesNotReturn]
    public static void Become(string[] arguments) =>
        Exec.Become(
            AgentProgram.Installed ?? AgentProgram.BuildScript,
            AgentProgram.Installed is null ? ["run", .. arguments] : arguments
        );
}
