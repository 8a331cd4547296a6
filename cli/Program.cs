using System.CommandLine;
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
        DaqCommand.Become(forAgent);
    }

    ParseResult parsed = Commands.Parse(args);
    if (parsed.Action is { ClearsParseErrors: false } && parsed.Errors.Count > 0)
    {
        throw UsageError(parsed);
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

static InputException UsageError(ParseResult parsed)
{
    Command command = parsed.CommandResult.Command;
    List<string> path = [];
    for (SymbolResult? step = parsed.CommandResult; step is CommandResult named; step = step.Parent)
    {
        path.Insert(0, named.Command.Name);
    }

    string help = $"'{string.Join(' ', path)} --help' shows what it takes.";
    string[] valid = [.. command.Subcommands.Select(sub => sub.Name), .. command.Options.Select(option => option.Name)];

    // An unknown option is taken for an argument where the command has one to fill.
    string? stray = parsed
        .Tokens.Where(token => token.Type == TokenType.Argument)
        .Select(token => token.Value)
        .FirstOrDefault(Arguments.LooksLikeOption)
        ?? (parsed.UnmatchedTokens is [var unmatched, ..] ? unmatched : null);
    if (stray is null)
    {
        return new InputException(
            command.Action is null
                ? $"A command is missing: {string.Join(", ", command.Subcommands.Select(sub => sub.Name))}."
                : parsed.Errors[0].Message,
            help
        );
    }

    return new InputException(
        $"'{stray}' is not understood here.",
        $"Did you mean '{Spelling.Nearest(stray.Split('=')[0], valid)}'? {help}"
    );
}
