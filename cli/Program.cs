using System.CommandLine;
using System.CommandLine.Help;
using System.CommandLine.Parsing;
using System.Text.RegularExpressions;
using SciTS.Cli;
using SciTS.Core;

using var interruption = new Interruption();

// For a server, a signal is the ordinary way to end.
bool isServer = args is [ServeCommand.Name or DemoCommand.Name, ..];
try
{
    if (args is [DaqCommand.Name, .. var forAgent])
    {
        DaqCommand.Run(forAgent);
    }

    ParseResult parsed = Commands.Parse(args);
    if (parsed.Action is { ClearsParseErrors: false } && parsed.Errors.Count > 0)
    {
        throw UsageErrors.Explain(parsed);
    }

    // The help of 'query at' would otherwise ask for the NAME that 'query' takes by itself.
    if (parsed is { Action: HelpAction, CommandResult.Parent: CommandResult parent })
    {
        foreach (Argument argument in parent.Command.Arguments)
        {
            argument.Hidden = true;
        }
    }

    var ownHandling = new InvocationConfiguration
    {
        EnableDefaultExceptionHandler = false,
        ProcessTerminationTimeout = null,
    };
    int code = await parsed.InvokeAsync(ownHandling, interruption.Token);
    return isServer ? code : interruption.ExitCode ?? code;
}
catch (Exception) when (interruption.ExitCode is { } code)
{
    return isServer ? 0 : code;
}
catch (ScitsException error)
{
    return Fail(error);
}
catch (Exception error) when (error is IOException or UnauthorizedAccessException)
{
    return Fail(new RunException(error.Message, "Check that folder's permissions and its free space."));
}

static int Fail(ScitsException error)
{
    // A mistyped argument is quoted back, and may be a URL with a password.
    Console.Error.WriteLine(Regex.Replace($"error: {error.Problem}", @"(://[^:/@\s]*:)\S*@", "$1***@"));
    Console.Error.WriteLine(error.Remedy);
    return error.ExitCode;
}
