using System.CommandLine;
using System.Diagnostics.CodeAnalysis;
using SciTS.Services;

namespace SciTS.Cli;

internal static class DaqCommand
{
    public const string Name = "daq";

    /// <summary>This only lists the command in the help. The agent reads its own arguments.</summary>
    public static Command Create() =>
        new(Name, "Run the DAQ agent, scits-daq: receive a detector's packets, simulate them, and more.");

    /// <summary>
    /// In a checkout, the script builds the agent if it is missing or stale, and then becomes it in turn.
    /// </summary>
    [DoesNotReturn]
    public static void Run(string[] arguments)
    {
        if (AgentProgram.Installed is { } installed)
        {
            Exec.Replace(installed, arguments);
        }

        Exec.Replace(AgentProgram.BuildScript, ["run", .. arguments]);
    }
}
