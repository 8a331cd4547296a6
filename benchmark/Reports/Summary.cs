using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <summary>One piece of work, with each target's measurement of it.</summary>
/// <param name="Ranked">Those that may be compared, the fastest first.</param>
public sealed record Comparison(string Label, IReadOnlyList<Measurement> Measurements, IReadOnlyList<Measurement> Ranked)
{
    public Measurement? Of(string target) => Measurements.FirstOrDefault(measurement => measurement.Target == target);

    public bool IsBest(Measurement measurement) => Ranked.Count > 1 && ReferenceEquals(Ranked[0], measurement);
}

/// <summary>The ranking, and the run's outcome in plain sentences. The terminal and the report show the same ones.</summary>
public static class Summary
{
    // Two runs of one database differ by about this much.
    private const double SmallestLead = 1.1;

    private static readonly Dictionary<string, string> Titles = new()
    {
        ["q1"] = "Q1, raw samples",
        ["q2"] = "Q2, out of range",
        ["q3"] = "Q3, aggregate",
        ["q4"] = "Q4, downsample",
        ["q5"] = "Q5, compare",
    };

    public static string TitleOf(string label) => Titles.GetValueOrDefault(label, label);

    /// <summary>A database that gave one wrong answer is ranked nowhere, and a warm query is not ranked against a cold one.</summary>
    public static List<Comparison> Compare(RunResults results)
    {
        HashSet<string> wrong = [.. WrongTargets(results)];
        return
        [
            .. from measurement in results.Measurements
            group measurement by measurement.Label into work
            let anyCold = work.Any(measurement => measurement.Query?.Cold == true)
            let ranked = work.Where(measurement =>
                measurement.Verified && !wrong.Contains(measurement.Target) && (measurement.Query?.Cold == true || !anyCold)
            )
            select new Comparison(work.Key, [.. work], [.. ranked.OrderBy(Cost)]),
        ];
    }

    public static string Verdict(RunResults results)
    {
        int Having(MeasurementStatus status) => results.Measurements.Count(measurement => measurement.Status == status);

        (int all, int verified) = (results.Measurements.Count, Having(MeasurementStatus.Verified));
        string[] counts =
        [
            .. from status in Enum.GetValues<MeasurementStatus>()
            where Having(status) > 0
            select $"{Having(status)} {status.ToString().ToLowerInvariant()}",
        ];
        return results.Status switch
        {
            RunStatus.Interrupted => "The run was interrupted. ",
            RunStatus.Running => "The run has not ended. ",
            _ => "",
        }
            + (
                all == 0 ? "Nothing was measured."
                : verified == all
                    ? $"{(all == 1 ? "The measurement is" : $"All {all} measurements are")} verified: the stored rows and the timed answers match the oracle."
                : $"Of {all} measurement{(all == 1 ? "" : "s")}: {Figures.List(counts)}."
            );
    }

    public static IEnumerable<string> Findings(RunResults results)
    {
        foreach (string target in WrongTargets(results))
        {
            yield return $"{target} is not ranked, because it gave a wrong answer or stored wrong rows.";
        }

        List<Comparison> comparisons = [.. Compare(results).Where(comparison => comparison.Ranked.Count > 0)];
        if (comparisons.LastOrDefault(comparison => comparison.Ranked[0].Query is null) is { Ranked: [var first, ..] } load)
        {
            yield return $"Loading {Figures.Count(first.Rows)} rows ({load.Label}): {Lead(load)}";
            if (
                load
                    .Ranked.Where(measurement => measurement.DiskBytesPerSample is not null)
                    .OrderBy(measurement => measurement.DiskBytesPerSample)
                    .ToList()
                is [_, ..] sizes
            )
            {
                yield return $"Disk for each sample: {string.Join(", ", sizes.Select(size => $"{size.Target} {Figures.Number(size.DiskBytesPerSample)} bytes"))}.";
            }
        }

        foreach (Comparison query in comparisons.Where(comparison => comparison.Ranked[0].Query is not null))
        {
            yield return $"{TitleOf(query.Label)}{(query.Ranked[0].Query!.Cold ? ", cold" : "")}: {Lead(query)}";
        }

        if (
            results
                .Measurements.Where(measurement => measurement.Status == MeasurementStatus.Unchecked)
                .Max(measurement => measurement.RowsPerSecond) is
            { } ceiling
        )
        {
            yield return $"The null target stores nothing, so it is unchecked and not ranked. It shows the client's ceiling: {Figures.Rate(ceiling)}.";
        }
    }

    /// <summary>Every cause of a wrong or failed measurement, once.</summary>
    public static IEnumerable<string> Problems(RunResults results) =>
        [
            .. from target in results.Targets where target.Problem is not null select $"{target.Name}: {target.Problem}",
            .. from measurement in results.Measurements
            from problem in measurement.Problems
            group measurement.Label by (measurement.Target, problem) into labels
            select $"{labels.Key.Target} {string.Join(", ", labels)}: {labels.Key.problem}",
        ];

    private static IEnumerable<string> WrongTargets(RunResults results) =>
        results.Measurements.Where(measurement => measurement.Wrong > 0).Select(measurement => measurement.Target).Distinct();

    private static double Cost(Measurement measurement) => measurement.Query is null ? measurement.Seconds!.Value : measurement.LatencyMs!.Median;

    private static string Lead(Comparison comparison)
    {
        Measurement best = comparison.Ranked[0];
        if (comparison.Ranked is not [_, var next, ..])
        {
            return $"{best.Target}, {Figures.Headline(best)}.";
        }

        double lead = Cost(next) / Cost(best);
        return lead < SmallestLead
            ? $"{best.Target} ({Figures.Headline(best)}) and {next.Target} ({Figures.Headline(next)}) are too close to call."
            : $"{best.Target} is fastest at {Figures.Headline(best)}, {lead:0.0} times as fast as {next.Target}.";
    }
}
