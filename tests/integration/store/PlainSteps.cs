using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.Store;

/// <summary>A held sensor's answers by plain computation. It shares no code with the store.</summary>
/// <param name="arrived">The sensor's samples, in their order of arrival.</param>
internal sealed class PlainSteps(IEnumerable<Sample> arrived, List<Gap> gaps)
{
    private readonly List<Sample> samples = [.. arrived.Distinct().OrderBy(sample => sample.Time)];

    /// <returns>Null for a function that has no value in [from, to).</returns>
    public double?[] Answers(string[] functions, long from, long to)
    {
        List<(long Start, double Seconds, double Value)> steps = StepsIn(from, to);
        List<(long Time, double Value)> stored =
        [
            .. samples
                .Where(sample => sample.Time >= from && sample.Time < to && Counts(sample))
                .Select(sample => (sample.Time, sample.Value.Number)),
        ];
        double[] all =
        [
            .. stored
                .Concat(steps.Select(step => (Time: step.Start, step.Value)))
                .OrderBy(seen => seen.Time)
                .Select(seen => seen.Value),
        ];
        return Array.ConvertAll(functions, function =>
            Answer(function, steps, [.. stored.Select(sample => sample.Value)], all)
        );
    }

    private static double? Answer(
        string function,
        List<(long Start, double Seconds, double Value)> steps,
        double[] stored,
        double[] all
    )
    {
        bool isWeighted = function is "avg" or "stddev" or "integral";
        if (all.Length == 0 || (isWeighted && steps.Count == 0))
        {
            return null;
        }

        double known = steps.Sum(step => step.Seconds);
        double shift = steps.Sum(step => step.Seconds * (step.Value - all[0])) / known;
        return function switch
        {
            "avg" => all[0] + shift,
            "stddev" => Math.Sqrt(steps.Sum(step => step.Seconds * Math.Pow(step.Value - all[0] - shift, 2)) / known),
            "integral" => steps.Sum(step => step.Seconds * step.Value),
            "min" => all.Min(),
            "max" => all.Max(),
            "first" => all[0],
            "last" => all[^1],
            "count" => stored.Length,
            _ => stored.Sum(),
        };
    }

    /// <summary>Looks up the value anew at every instant at which it can change.</summary>
    public List<(long Start, double Seconds, double Value)> StepsIn(long from, long to)
    {
        long[] changes =
        [
            .. samples
                .Select(sample => sample.Time)
                .Concat(gaps.SelectMany(gap => new[] { gap.Start, gap.End }))
                .Where(time => time > from && time < to)
                .Concat([from, to])
                .Distinct()
                .Order(),
        ];
        List<(long, double, double)> steps = [];
        foreach ((long start, long end) in changes.Zip(changes.Skip(1)))
        {
            bool isInGap = gaps.Exists(gap => gap.Start <= start && start < gap.End);
            if (!isInGap && samples.FindLast(sample => sample.Time <= start) is { } inForce && Counts(inForce))
            {
                steps.Add((start, (end - start) / 1e9, inForce.Value.Number));
            }
        }

        return steps;
    }

    private static bool Counts(Sample sample) => sample.Status >> 30 == 0 && double.IsFinite(sample.Value.Number);
}
