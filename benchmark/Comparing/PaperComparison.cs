using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Core;
using static SciTS.Core.Charts.HumanFormat;

namespace SciTS.Benchmark.Comparing;

/// <summary>
/// Sets a run of the workload <c>paper</c> beside tables 7.2 to 7.7 of J. Mostafa's thesis (KIT, 2025), in Markdown.
/// </summary>
public static class PaperComparison
{
    // With fewer batches for each client, the rolling rate shows only how the clients started and ended together.
    private const int MinBatchesForTrend = 20;

    private static readonly ThesisTable[] Thesis =
    [
        new("7.2", "scaling", [1_278_928, 741_688.5, 490_149.8, 210_361.9]),
        new("7.3", "q1", [177.7, 737.5, 910.75, 361.7]),
        new("7.4", "q2", [188.35, 442.35, 440.3, 1707.15]),
        new("7.5", "q3", [203.55, 427.85, 571.95, 657.4]),
        new("7.6", "q4", [237.45, 647.9, 754.6, 13_445.95]),
        new("7.7", "q5", [301.7, 522.4, 448.6, 20_806.1]),
    ];

    private static readonly string[] Names = ["clickhouse", "influxdb", "timescaledb", "postgresql"];

    private static readonly string[] LoadHeader =
    [
        "Database",
        "Rows/s",
        "Last quarter over first",
        "Bytes a sample",
        "Table",
        "Machine's CPU %",
        "I/O wait %",
        "Swap",
    ];

    /// <param name="coldPath">The results of the workload with --cold.</param>
    /// <param name="warmPath">
    /// The results of the same queries on the same rows without --cold, if they were run.
    /// </param>
    /// <exception cref="InputException">
    /// A run lacks a verified figure, or is not as cold or warm as it should be.
    /// </exception>
    public static string Render(string coldPath, string? warmPath)
    {
        var cold = SavedRun.Read(coldPath);
        SavedRun? warm = warmPath is null ? null : SavedRun.Read(warmPath);
        return Render(cold, warm);
    }

    internal static string Render(SavedRun cold, SavedRun? warm)
    {
        TablePair[] pairs = [.. Thesis.Select(table => new TablePair(table, Find(cold, table, wantsCold: true)))];
        Measurement[] loads = pairs[0].Ours;
        List<string> paragraphs =
        [
            Introduction(cold.Results, loads[0]),
            "Times as long as ClickHouse takes, here and (in brackets) in the thesis. "
                + "Queries go by their mean, as the thesis gives no median.",
            Markdown(["Table", "ClickHouse", .. Names.Skip(1), "Ranking"], pairs.Select(RatioRow)),
        ];

        List<TablePair> changed = [.. pairs.Where(pair => !pair.HasSameOrder)];
        if (changed.Count > 0)
        {
            paragraphs.Add(
                "Where the ranking differs, fastest first. "
                    + "Two databases within 10% of each other here may swap places in another run."
            );
            paragraphs.Add(Markdown(["Table", "Here", "In the thesis"], changed.Select(OrderRow)));
        }

        paragraphs.Add("What was measured during the load of table 7.2:");
        paragraphs.Add(Markdown(LoadHeader, loads.Select(LoadRow)));
        if (warm is not null)
        {
            paragraphs.Add(
                "Each query's mean in ms, cold and then without restarts. The page cache is not filled "
                    + "beforehand, so a large table's windows are still partly on disk."
            );
            paragraphs.Add(Markdown(["Query", .. Names], pairs.Skip(1).Select(pair => ColdAndWarmRow(pair, warm))));
        }

        return string.Join("\n\n", paragraphs) + "\n";
    }

    private static string Introduction(RunResults results, Measurement load)
    {
        Machine machine = results.Machine;
        string[] servers = [.. results.Targets.Select(target => target.Server?.Version ?? target.Name)];
        return $"`{results.Command}` took {Time(results.Seconds)} on {machine.Cores} cores "
            + $"({machine.Processor}) with {Bytes(machine.MemoryBytes)} of memory. "
            + $"The queries ran cold on {Count(load.Rows)} rows of {Count(load.Sensors)} sensors. "
            + $"The servers were {List(servers)}.";
    }

    private static Measurement[] Find(SavedRun run, ThesisTable table, bool wantsCold) =>
        [.. Names.Select(name => Find(run, table, name, wantsCold))];

    private static Measurement Find(SavedRun run, ThesisTable table, string target, bool wantsCold)
    {
        Measurement? found = Ranking
            .Typical(run.Results)
            .Find(one => one.Target == target && one.Workload == table.Workload);
        bool hasRightCache = found?.Query is null || found.Query.Cold == wantsCold;
        if (found is { Verified: true } && hasRightCache && !run.Results.WasWrong(target))
        {
            return found;
        }

        string wanted = "verified";
        if (!table.IsLoad)
        {
            wanted += wantsCold ? ", cold" : ", warm";
        }

        throw new InputException(
            $"{run.Folder} has no {wanted} {table.Workload} of {target}.",
            "'make paper SCALE=0.01' makes the runs that this needs."
        );
    }

    private static string FastestFirst(double[] costs) =>
        string.Join(", ", Names.Index().OrderBy(name => costs[name.Index]).Select(name => name.Item));

    private static string[] RatioRow(TablePair pair)
    {
        double[] here = pair.Costs;
        double[] there = pair.Table.Costs;
        List<string> cells = [$"{pair.Table.Number}, {Summary.TitleOf(pair.Table.Workload)}"];
        if (pair.Table.IsLoad)
        {
            cells.Add($"{Rate(pair.Ours[0].RowsPerSecond)} ({Rate(pair.Table.Figures[0])})");
        }
        else
        {
            cells.Add($"{Number(here[0])} ms ({Number(there[0])})");
        }

        for (int i = 1; i < Names.Length; i++)
        {
            cells.Add($"{Number(here[i] / here[0])} ({Number(there[i] / there[0])})");
        }

        cells.Add(pair.HasSameOrder ? "the same" : "differs");
        return [.. cells];
    }

    private static string[] OrderRow(TablePair pair) =>
        [pair.Table.Number, FastestFirst(pair.Costs), FastestFirst(pair.Table.Costs)];

    private static string[] LoadRow(Measurement load) =>
        [
            load.Target,
            Count(load.RowsPerSecond),
            Number(LastQuarterOverFirst(load)),
            Number(load.DiskBytesPerSample),
            Bytes(load.DiskBytesPerSample * load.Rows),
            Count(load.Resources?.CpuPercent),
            Count(load.Resources?.IoWaitPercent),
            Bytes(load.Resources?.SwapUsedBytes),
        ];

    private static double? LastQuarterOverFirst(Measurement load)
    {
        IReadOnlyList<RatePoint> points = load.RollingRate ?? [];
        int quarter = points.Count / 4;
        if (quarter == 0 || load.Operations < MinBatchesForTrend * load.Clients)
        {
            return null;
        }

        double first = points.Take(quarter).Average(point => point.RowsPerSecond);
        double last = points.TakeLast(quarter).Average(point => point.RowsPerSecond);
        return last / first;
    }

    private static string[] ColdAndWarmRow(TablePair pair, SavedRun warmRun)
    {
        List<string> cells = [Summary.TitleOf(pair.Table.Workload)];
        foreach ((Measurement cold, Measurement warm) in pair.Ours.Zip(Find(warmRun, pair.Table, wantsCold: false)))
        {
            if (cold.Rows != warm.Rows)
            {
                throw new InputException(
                    $"{warmRun.Folder} ran on other rows than the cold run.",
                    "Use 'read' on the database that the cold run kept."
                );
            }

            cells.Add($"{Number(cold.LatencyMs!.Mean)}, {Number(warm.LatencyMs!.Mean)}");
        }

        return [.. cells];
    }

    private static string Markdown(string[] header, IEnumerable<string[]> rows)
    {
        string[] rule = [.. header.Select(_ => "---")];
        string[][] lines = [header, rule, .. rows];
        return string.Join('\n', lines.Select(cells => $"| {string.Join(" | ", cells)} |"));
    }

    /// <param name="Figures">Rows a second for the load, or mean latencies in ms, in the order of the names.</param>
    private sealed record ThesisTable(string Number, string Workload, double[] Figures)
    {
        public bool IsLoad => Workload == "scaling";

        public double[] Costs => IsLoad ? [.. Figures.Select(rate => 1 / rate)] : Figures;
    }

    /// <summary>A table of the thesis with our measurements of the same work.</summary>
    private sealed record TablePair(ThesisTable Table, Measurement[] Ours)
    {
        public double[] Costs =>
            [.. Ours.Select(one => one.IsLoad ? 1 / one.RowsPerSecond!.Value : one.LatencyMs!.Mean)];

        public bool HasSameOrder => FastestFirst(Costs) == FastestFirst(Table.Costs);
    }
}
