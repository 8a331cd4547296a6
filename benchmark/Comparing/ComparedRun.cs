using SciTS.Benchmark.Results;
using SciTS.Core;

namespace SciTS.Benchmark.Comparing;

/// <summary>One side of a comparison: a finished run, or one of its targets.</summary>
internal sealed record ComparedRun(string Name, RunResults Results, IReadOnlyList<string> Targets)
{
    public bool HasUncheckedFigures =>
        Results.Measurements.Exists(one => one.Status == MeasurementStatus.Unchecked && Targets.Contains(one.Target));

    /// <param name="argument">A path, or PATH:TARGET.</param>
    public static ComparedRun Read(string argument)
    {
        string path = argument;
        string? chosen = null;
        int colon = argument.LastIndexOf(':');
        if (colon >= 0 && !Path.Exists(argument))
        {
            path = argument[..colon];
            chosen = argument[(colon + 1)..];
        }

        RunResults results = SavedRun.Read(path).Results;
        if (results.Capacities.Count > 0)
        {
            throw new InputException(
                $"{argument} is a search for capacity, whose trials differ from run to run.",
                "Compare the intervals that the two searches give."
            );
        }

        if (results.Status != RunStatus.Complete)
        {
            throw new InputException($"{argument} is a run that did not end.", "Run it again.");
        }

        string[] all = [.. results.Targets.Select(target => target.Name)];
        if (chosen is null)
        {
            return new ComparedRun(argument, results, all);
        }

        if (!all.Contains(chosen))
        {
            throw new InputException($"{path} has no target '{chosen}'.", Spelling.Suggest(chosen, all));
        }

        return new ComparedRun(argument, results, [chosen]);
    }

    /// <summary>The rounds of each piece of work, by its label.</summary>
    public ILookup<string, Measurement> WorkOf(string target) =>
        Results.Measurements.Where(one => one.Target == target).ToLookup(one => one.Label);
}
