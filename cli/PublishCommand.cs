using System.CommandLine;
using SciTS.Benchmark.Exports;
using SciTS.Client;

namespace SciTS.Cli;

internal static class PublishCommand
{
    private static readonly Argument<string[]> Runs = new Argument<string[]>("RESULTS")
    {
        Description = "Folders that 'scits bench run' wrote, or their results.json.",
        Arity = ArgumentArity.OneOrMore,
    }.RefusingOptions();

    private static readonly Option<string> Name = Arguments.Text(
        "--name",
        "NAME",
        "What the dashboard calls the runs. Default: the workload's name."
    );

    public static Command Create()
    {
        var command = new Command("publish", "Put runs into the store, for the Benchmark dashboard.")
        {
            Runs,
            Name,
            StoreOptions.Url,
            StoreOptions.TokenFile,
        };
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        List<Publication> runs =
        [
            .. parsed.GetRequiredValue(Runs).Select(path => Publication.Read(path, parsed.GetValue(Name))),
        ];
        using StoreClient store = StoreOptions.Connect(parsed);
        foreach (Publication run in runs)
        {
            Console.WriteLine(
                await run.SendAsync(store, cancel)
                    ? $"Published '{run.Run}': {run.Measurements} measurements, of which {run.Ranked} may be ranked."
                    : $"The store has '{run.Run}' already."
            );
        }

        await store.FlushAsync(position: null, cancel);
    }
}
