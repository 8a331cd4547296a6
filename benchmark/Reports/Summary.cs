using SciTS.Benchmark.Results;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Reports;

/// <summary>The run's outcome in plain sentences. The terminal and the report show the same ones.</summary>
public static class Summary
{
    private static readonly Dictionary<string, string> Titles = new()
    {
        ["q1"] = "Q1, raw samples",
        ["q2"] = "Q2, out of range",
        ["q3"] = "Q3, aggregate",
        ["q4"] = "Q4, downsample",
        ["q5"] = "Q5, compare",
    };

    public static string TitleOf(string label) =>
        string.Join(' ', label.Split(' ', 2).Select(part => Titles.GetValueOrDefault(part, part)));

    public static string Verdict(RunResults results)
    {
        List<Measurement> all = results.Measurements;
        if (results.Status == RunStatus.Complete && all.TrueForAll(measurement => measurement.Verified))
        {
            string[] checks = [.. all.SelectMany(ChecksOf).Distinct()];
            return $"{(all.Count == 1 ? "The measurement is" : $"All {all.Count} measurements are")} verified: "
                + $"{List(checks)} match the oracle.";
        }

        string[] counts =
        [
            .. all.CountBy(measurement => measurement.Status)
                .OrderBy(status => status.Key)
                .Select(status => $"{status.Value} {status.Key.ToString().ToLowerInvariant()}"),
            .. results.Planned > all.Count ? [$"{results.Planned - all.Count} not begun"] : Array.Empty<string>(),
        ];
        string state = results.Status switch
        {
            RunStatus.Interrupted => "The run was interrupted. ",
            RunStatus.Running => "The run has not ended. ",
            _ => "",
        };
        return $"{state}Measurements: {List(counts)}.";
    }

    public static IEnumerable<string> Findings(RunResults results)
    {
        foreach (string target in Comparison.WrongTargets(results))
        {
            yield return $"{target} is not ranked, because it gave a wrong answer or stored wrong rows.";
        }

        foreach (string sentence in MixedReport.Findings(results))
        {
            yield return sentence;
        }

        if (results.Rounds > 1)
        {
            yield return $"Each load and query is shown by the median of its {results.Rounds} rounds. "
                + "'scits bench compare' gives ratios with their intervals.";
        }

        List<Comparison> comparisons = [.. Comparison.AllOf(results).Where(comparison => comparison.Ranked.Count > 0)];

        // The last load for each number of sensors, which changes the ranking most.
        foreach (
            Comparison load in comparisons
                .Where(one => one.Ranked[0].Query is null)
                .GroupBy(one => one.Ranked[0].Sensors)
                .Select(Enumerable.Last)
        )
        {
            yield return $"Loading {Size(load.Ranked[0])} ({load.Label}): {Lead(load)}";
            List<Measurement> sized =
            [
                .. load.Ranked.Where(one => one.DiskBytesPerSample is not null).OrderBy(one => one.DiskBytesPerSample),
            ];
            if (sized.Count > 0)
            {
                yield return "Bytes on disk for each sample: "
                    + $"{string.Join(", ", sized.Select(one => $"{one.Target} {Number(one.DiskBytesPerSample)}"))}.";
            }
        }

        foreach ((int index, Comparison query) in comparisons.Where(one => one.Ranked[0].Query is not null).Index())
        {
            Measurement best = query.Ranked[0];
            yield return $"{TitleOf(query.Label)}{(best.Query!.Cold ? ", cold" : "")}{(index == 0 ? $" (all queries: {Size(best)})" : "")}: "
                + $"{Lead(query)}";
        }

        double? ceiling = results
            .Measurements.Where(one => one is { Status: MeasurementStatus.Unchecked, IsLoad: true })
            .Max(one => one.RowsPerSecond);
        if (ceiling is not null)
        {
            yield return "The null target stores nothing, so it is unchecked and not ranked. "
                + $"It shows the client's ceiling: {Rate(ceiling)}.";
        }

        foreach (
            IGrouping<string?, TargetResult> kept in results
                .Targets.Where(target => target.KeptDatabase is not null)
                .GroupBy(target => target.KeptDatabase)
        )
        {
            yield return $"The database {kept.Key} is kept on {List([.. kept.Select(target => target.Name)])}. "
                + "The action 'read' queries it again.";
        }
    }

    /// <summary>The first cause of each wrong or failed measurement. operations.csv has them all.</summary>
    public static IEnumerable<string> Problems(RunResults results) =>
        [
            .. from target in results.Targets
            where target.Problem is not null
            select $"{target.Name}: {target.Problem}",
            .. from measurement in results.Measurements
            where measurement is not { Mixed.Trial: true, Wrong: 0 }
            from problem in measurement.Problems.Take(1)
            group measurement.Label by (measurement.Target, problem) into labels
            select $"{labels.Key.Target} {string.Join(", ", labels)}: {labels.Key.problem}",
        ];

    private static string[] ChecksOf(Measurement measurement) =>
        measurement switch
        {
            { Query: not null } => ["the timed answers"],
            { Mixed.Queries: not null } => ["the stored rows", "the timed answers"],
            _ => ["the stored rows"],
        };

    private static string Size(Measurement measurement) =>
        $"{Count(measurement.Rows)} rows of {Count(measurement.Sensors)} sensors";

    private static string Lead(Comparison comparison) =>
        (comparison.Ranked, comparison.Lead) switch
        {
            ([var best, var next, ..], { } lead) =>
                $"{best.Target} is fastest at {Headline(best)}, {lead:0.0} times as fast as {next.Target}.",
            ([var best, var next, ..], null) =>
                $"{best.Target} ({Headline(best)}) and {next.Target} ({Headline(next)}) are too close to call.",
            _ => $"{comparison.Ranked[0].Target}, {Headline(comparison.Ranked[0])}.",
        };
}
