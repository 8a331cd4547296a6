using System.CommandLine;
using System.CommandLine.Parsing;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Cli;

/// <summary>Options and arguments that read their values as the settings files do.</summary>
internal static class Arguments
{
    public static readonly Option<bool> Json = new("--json") { Description = "Print one JSON object." };

    public static bool LooksLikeOption(string word) => word.StartsWith("--", StringComparison.Ordinal);

    public static Option<T> Option<T>(string name, string placeholder, string description, Func<Setting, T> read) =>
        new(name)
        {
            HelpName = placeholder,
            Description = description,
            Arity = ArgumentArity.ExactlyOne,
            CustomParser = result => Read(result, name, read),
        };

    public static Option<string> Text(string name, string placeholder, string description) =>
        Option(name, placeholder, description, value => value.Text());

    public static T? Read<T>(ArgumentResult result, string name, Func<Setting, T> read)
    {
        try
        {
            return read(Setting.Typed(name, result.Tokens[0].Value));
        }
        catch (InputException error)
        {
            result.AddError($"{error.Problem} {error.Remedy}");
            return default;
        }
    }

    /// <summary>For the shell's completion.</summary>
    public static Option<T> Suggesting<T>(this Option<T> option, params IEnumerable<string> words)
    {
        option.CompletionSources.Add([.. words]);
        return option;
    }

    public static Argument<T> Suggesting<T>(this Argument<T> argument, params IEnumerable<string> words)
    {
        // The help would otherwise list the words in place of the name.
        argument.HelpName ??= argument.Name;
        argument.CompletionSources.Add([.. words]);
        return argument;
    }

    /// <summary>Keeps a mistyped option from being taken as the argument's value.</summary>
    public static Argument<T> RefusingOptions<T>(this Argument<T> argument)
    {
        argument.Validators.Add(RefuseOptions);
        return argument;
    }

    public static void RefuseOptions(SymbolResult result)
    {
        if (result.Tokens.Any(token => LooksLikeOption(token.Value)))
        {
            result.AddError("An option is not known.");
        }
    }
}
