using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Comparing;

/// <summary>
/// A run of the workload <c>paper</c> beside tables 7.2 to 7.7 of J. Mostafa's thesis (KIT, 2025), in Markdown.
/// </summary>
public static class PaperComparison
{
    // Records a second, then mean latencies in ms, in the order of TargetKind.DefaultNames.
    private static readonly (string Table, string Workload, double[] Figures)[] Thesis =
    [
        ("7.2", "scaling", [1_278_928, 741_688.5, 490_149.8, 210_361.9]),
        ("7.3", "q1", [177.7, 737.5, 910.75, 361.7]),
        ("7.4", "q2", [188.35, 442.35, 440.3, 1707.15]),
        ("7.5", "q3", [203.55, 427.85, 571.95, 657.4]),
        ("7.6", "q4", [237.45, 647.9, 754.6, 13_445.95]),
        ("7.7", "q5", [301.7, 522.4, 448.6, 20_806.1]),
    ];

    private static IReadOnlyList<string> Names => TargetKind.DefaultNames;

    /// <param name="warm">The same queries on the same rows without --cold, if they were run.</param>
    /// <exception cref="InputException">
    /// A run lacks a verified figure, or is not as cold or warm as it should be.
    /// </exception>
    public static string Render(SavedRun cold, SavedRun? warm)
    {
        Measurement[][] ours = [.. Thesis.Select(table => Measurements(cold, table.Workload, wantsCold: true))];
        Measurement load = ours[0][0];
        Machine machine = cold.Results.Machine;
        List<string> parts =
        [
            $"`{cold.Results.Command}` took {Time(cold.Results.Seconds)} on {machine.Cores} cores "
                + $"({machine.Processor}) with {Bytes(machine.MemoryBytes)} of memory. "
                + $"The queries ran cold on {Count(load.Rows)} rows of {Count(load.Sensors)} sensors. "
                + "The servers were "
                + $"{List([.. cold.Results.Targets.Select(target => target.Server?.Version ?? target.Name)])}.",
            "Times as long as ClickHouse takes, here and (in brackets) in the thesis. "
                + "Queries go by their mean, as the thesis gives no median.",
            Markdown(
                ["Table", "ClickHouse", .. Names.Skip(1), "Ranking"],
                Thesis.Select((table, i) => Ratios(table, ours[i]))
            ),
            .. RankingChanges(ours),
            "What was measured during the load of table 7.2:",
            Markdown(
                [
                    "Database",
                    "Rows/s",
                    "Last quarter over first",
                    "Bytes a sample",
                    "Table",
                    "Machine's CPU %",
                    "I/O wait %",
                    "Swap",
                ],
                ours[0].Select(LoadEvidence)
            ),
        ];
        if (warm is not null)
        {
            parts.Add(
                "Each query's mean in ms, cold and then without restarts. The page cache is not filled "
                    + "beforehand, so a large table's windows are still partly on disk."
            );
            parts.Add(Markdown(["Query", .. Names], ours.Skip(1).Select(query => ColdAndWarm(query, warm))));
        }

        return string.Join("\n\n", parts) + "\n";
    }

    private static Measurement[] Measurements(SavedRun run, string workload, bool wantsCold) =>
        [
            .. Names.Select(name =>
            {
                if (
                    Comparison.Typical(run.Results).Find(one => one.Target == name && one.Workload == workload)
                        is { Verified: true } found
                    && (found.Query?.Cold ?? wantsCold) == wantsCold
                    && !Comparison.WrongTargets(run.Results).Contains(name)
                )
                {
                    return found;
                }

                throw new InputException(
                    $"{run.Folder} has no "
                        + $"verified{(workload == "scaling" ? "" : wantsCold ? ", cold" : ", warm")} {workload} "
                        + $"of {name}.",
                    "'make paper SCALE=0.01' makes the runs that this needs."
                );
            }),
        ];

    private static double[] Costs(Measurement[] work) =>
        [.. work.Select(one => one.IsLoad ? 1 / one.RowsPerSecond!.Value : one.LatencyMs!.Mean)];

    private static double[] Costs((string Table, string Workload, double[] Figures) table) =>
        [.. table.Figures.Select(figure => table.Workload == "scaling" ? 1 / figure : figure)];

    private static string Ranking(double[] costs) =>
        string.Join(", ", Names.Index().OrderBy(name => costs[name.Index]).Select(name => name.Item));

    private static string[] Ratios((string Table, string Workload, double[] Figures) table, Measurement[] work)
    {
        double[] here = Costs(work);
        double[] there = Costs(table);
        return
        [
            $"{table.Table}, {Summary.TitleOf(table.Workload)}",
            work[0].IsLoad
                ? $"{Rate(work[0].RowsPerSecond)} ({Rate(table.Figures[0])})"
                : $"{Number(here[0])} ms ({Number(there[0])})",
            .. Enumerable
                .Range(1, Names.Count - 1)
                .Select(i => $"{Number(here[i] / here[0])} ({Number(there[i] / there[0])})"),
            Ranking(here) == Ranking(there) ? "the same" : "differs",
        ];
    }

    private static IEnumerable<string> RankingChanges(Measurement[][] ours)
    {
        if (
            Thesis.Zip(ours).Where(pair => Ranking(Costs(pair.First)) != Ranking(Costs(pair.Second))).ToList()
            is [_, ..] changed
        )
        {
            return
            [
                "Where the ranking differs, fastest first. "
                    + "Two databases within 10% of each other here may swap places in another run.",
                Markdown(
                    ["Table", "Here", "In the thesis"],
                    changed.Select(
                        string[] (pair) => [pair.First.Table, Ranking(Costs(pair.Second)), Ranking(Costs(pair.First))]
                    )
                ),
            ];
        }

        return [];
    }

    private static string[] LoadEvidence(Measurement load)
    {
        // With a few batches for each client, the rolling rate shows only how they started and ended together.
        const int FewestBatches = 20;
        IReadOnlyList<RatePoint> points = load.Operations < FewestBatches * load.Clients ? [] : load.RollingRate ?? [];
        int quarter = points.Count / 4;
        return
        [
            load.Target,
            Count(load.RowsPerSecond),
            Number(
                quarter == 0
                    ? null
                    : points.TakeLast(quarter).Average(point => point.RowsPerSecond)
                        / points.Take(quarter).Average(point => point.RowsPerSecond)
            ),
            Number(load.DiskBytesPerSample),
            Bytes(load.DiskBytesPerSample * load.Rows),
            Count(load.Resources?.CpuPercent),
            Count(load.Resources?.IoWaitPercent),
            Bytes(load.Resources?.SwapUsedBytes),
        ];
    }

    private static string[] ColdAndWarm(Measurement[] cold, SavedRun warm) =>
        [
            Summary.TitleOf(cold[0].Workload),
            .. cold.Zip(Measurements(warm, cold[0].Workload, wantsCold: false), (first, second) =>
            {
                if (first.Rows != second.Rows)
                {
                    throw new InputException(
                        $"{warm.Folder} ran on other rows than the cold run.",
                        "Use 'read' on the database that the cold run kept."
                    );
                }

                return $"{Number(first.LatencyMs!.Mean)}, {Number(second.LatencyMs!.Mean)}";
            }),
        ];

    private static string Markdown(string[] header, IEnumerable<string[]> rows) =>
        string.Join(
            '\n',
            rows.Prepend([.. header.Select(_ => "---")])
                .Prepend(header)
                .Select(cells => $"| {string.Join(" | ", cells)} |")
        );
}
