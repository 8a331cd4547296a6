using SciTS.Benchmark.Results;
using SciTS.Core;

namespace SciTS.Benchmark.Comparing;

/// <summary>One side of a comparison: a finished run, or one of its targets.</summary>
internal sealed record Side(string Name, RunResults Results, IReadOnlyList<string> Targets)
{
    /// <param name="argument">A path, or PATH:TARGET.</param>
    public static Side Read(string argument)
    {
        int colon = Path.Exists(argument) ? -1 : argument.LastIndexOf(':');
        RunResults results = SavedRun.Read(colon < 0 ? argument : argument[..colon]).Results;
        if (results.Status != RunStatus.Complete || results.Capacities.Count > 0)
        {
            throw results.Capacities.Count > 0
                ? new InputException(
                    $"{argument} is a search for capacity, whose trials differ from run to run.",
                    "Compare the intervals that the two searches give."
                )
                : new InputException($"{argument} is a run that did not end.", "Run it again.");
        }

        string[] all = [.. results.Targets.Select(target => target.Name)];
        string chosen = argument[(colon + 1)..];
        if (colon < 0)
        {
            return new Side(argument, results, all);
        }

        if (!all.Contains(chosen))
        {
            throw new InputException($"{argument[..colon]} has no target '{chosen}'.", Spelling.Suggest(chosen, all));
        }

        return new Side(argument, results, [chosen]);
    }

    /// <summary>The rounds of each piece of work, by its label.</summary>
    public ILookup<string, Measurement> WorkOf(string target) =>
        Results.Measurements.Where(one => one.Target == target).ToLookup(one => one.Label);
}
