using System.CommandLine;
using SciTS.Benchmark.Comparing;
using SciTS.Benchmark.Exports;

namespace SciTS.Cli;

/// <summary>The <c>scits bench</c> commands that read the results of earlier runs.</summary>
internal static class BenchResultCommands
{
    public static Command Compare()
    {
        Argument<string> first = Results(
            "A",
            "The results to compare with: a folder, or DIR:TARGET for one of its targets."
        );
        Argument<string> second = Results("B", "The results to judge, likewise.");
        Option<double?> tolerated = Arguments.Option<double?>(
            "--fail-on-regression",
            "PERCENT",
            "Exit with 1 if a figure of B is worse by more than this, such as 10%, over its whole interval.",
            value => value.Percentage()
        );
        var command = new Command("compare", "Give each figure of B over that of A, with its confidence interval.")
        {
            first,
            second,
            tolerated,
        };
        command.SetAction(parsed =>
        {
            var comparison = new RunComparison(
                parsed.GetRequiredValue(first),
                parsed.GetRequiredValue(second),
                parsed.GetValue(tolerated)
            );
            Terminal.Print(comparison.Table);
            foreach (string note in comparison.Notes)
            {
                Console.Error.WriteLine($"note: {note}");
            }

            foreach (string failure in comparison.Failures)
            {
                Console.Error.WriteLine($"error: {failure}");
            }

            return comparison.Failures.Count == 0 ? 0 : 1;
        });
        return command;
    }

    public static Command Export()
    {
        Argument<string> results = Results("DIR", "The results of a run.");
        Option<string> folder = Arguments.Text(
            "--out",
            "DIR",
            "The folder for the files. Default: that of the results."
        );
        var command = new Command("export", "Write a run's results in the CSV layouts of SciTS v1.0.")
        {
            results,
            folder,
        };
        command.SetAction(parsed =>
        {
            var export = new Version1Export(parsed.GetRequiredValue(results));
            Console.WriteLine(string.Join('\n', export.Write(parsed.GetValue(folder))));
            export.Notes().ToList().ForEach(new Terminal().Say);
        });
        return command;
    }

    public static Command Paper()
    {
        Argument<string> cold = Results("COLD", "The results of 'scits bench run paper --cold'.");
        Argument<string> warm = Results("WARM", "Those of the same queries without --cold.");
        warm.Arity = ArgumentArity.ZeroOrOne;
        var command = new Command("paper", "Print a run's ratios beside those of the SciTS thesis, in Markdown.")
        {
            cold,
            warm,
        };
        command.SetAction(parsed =>
            Console.Write(PaperComparison.Render(parsed.GetRequiredValue(cold), parsed.GetValue(warm)))
        );
        return command;
    }

    private static Argument<string> Results(string name, string description) =>
        new Argument<string>(name) { Description = description }.RefusingOptions();
}
