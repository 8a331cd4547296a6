using System.CommandLine;
using System.CommandLine.Parsing;
using SciTS.Core;

namespace SciTS.Cli;

/// <summary>Turns a command line that does not parse into one error with a remedy.</summary>
internal static class UsageErrors
{
    public static InputException Explain(ParseResult parsed)
    {
        Command command = parsed.CommandResult.Command;
        string help = $"'{PathOf(parsed.CommandResult)} --help' shows what it takes.";
        IEnumerable<string> subcommands = command.Subcommands.Select(subcommand => subcommand.Name);

        if (FindUnknownWord(parsed) is { } unknown)
        {
            string[] valid = [.. subcommands, .. command.Options.Select(option => option.Name)];
            string nearest = Spelling.Nearest(unknown.Split('=')[0], valid);
            return new InputException($"'{unknown}' is not understood here.", $"Did you mean '{nearest}'? {help}");
        }

        if (command.Action is null)
        {
            return new InputException($"A command is missing: {string.Join(", ", subcommands)}.", help);
        }

        return new InputException(parsed.Errors[0].Message, help);
    }

    private static string PathOf(CommandResult result)
    {
        if (result.Parent is CommandResult parent)
        {
            return $"{PathOf(parent)} {result.Command.Name}";
        }

        return result.Command.Name;
    }

    // The parser takes an unknown option for an argument where the command has one to fill.
    private static string? FindUnknownWord(ParseResult parsed) =>
        parsed
            .Tokens.Where(token => token.Type == TokenType.Argument)
            .Select(token => token.Value)
            .Where(Arguments.LooksLikeOption)
            .Concat(parsed.UnmatchedTokens)
            .FirstOrDefault();
}
