using System.CommandLine.Parsing;
using System.Text.RegularExpressions;
using SciTS.Cli;

namespace SciTS.UnitTests.Docs;

/// <summary>
/// Checks that the product has every command and flag in the manual, even in blocks that are not run.
/// </summary>
public sealed class SyntaxTests
{
    [Fact]
    public void Every_scits_command_parses()
    {
        List<string[]> uses = [.. ArgumentsOf("scits").Where(words => words[0] != "daq")];

        Assert.True(uses.Count > 40, $"Only {uses.Count} commands were found.");
        Assert.All(uses, words => Assert.Empty(Commands.Parse(words).Errors));
    }

    [Fact]
    public void Every_flag_of_the_DAQ_agent_exists()
    {
        string snapshot = File.ReadAllText(Repository.PathOf("tests/snapshots/daq-cli.txt"));
        string[] usages = snapshot.Split("scits-daq ");
        List<string[]> uses = ArgumentsOf("scits-daq|scits daq");

        Assert.True(uses.Count > 10, $"Only {uses.Count} commands were found.");
        foreach (string[] words in uses)
        {
            string usage = Assert.Single(usages, text => text.StartsWith($"{words[0]} ", StringComparison.Ordinal));
            IEnumerable<string> flags = words.Where(word => word.StartsWith("--", StringComparison.Ordinal));
            Assert.All(flags.Except(["--help"]), flag => Assert.Matches($@"  {flag}\s", usage));
        }
    }

    [Fact]
    public void Every_make_target_exists()
    {
        string makefile = File.ReadAllText(Repository.PathOf("Makefile"));
        List<string[]> uses = ArgumentsOf("make");

        Assert.True(uses.Count > 5, $"Only {uses.Count} commands were found.");
        Assert.All(uses, words => Assert.Contains($"\n{words[0]}:", makefile));
    }

    /// <summary>Finds each call of a program in the manual's <c>sh</c> blocks, and splits its arguments.</summary>
    private static List<string[]> ArgumentsOf(string programPattern)
    {
        const string BeforeProgram = @"^|\./|sudo (?:-u scits )?|\| |exec scits ";
        var call = new Regex($"(?:{BeforeProgram})(?:{programPattern}) (?<arguments>[^|>&#]*)");

        return
        [
            .. ManualPage
                .All()
                .SelectMany(page => page.Blocks("sh"))
                .SelectMany(block => block.Commands())
                .SelectMany(line => call.Matches(line))
                .Select(match => match.Groups["arguments"].Value.Replace('\'', '"'))
                .Select(arguments => CommandLineParser.SplitCommandLine(arguments).ToArray()),
        ];
    }
}
