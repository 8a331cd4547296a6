using SciTS.Benchmark.Results;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Reports;

/// <summary>The tables of a run's results.</summary>
public static class Tables
{
    private static readonly string[] LatencyHeader = ["Min", "Mean", "Median", "p95", "p99", "Max", "Std. dev."];

    /// <summary>Each load's rate and each query's median, target by target.</summary>
    public static TextTable Overview(RunResults results)
    {
        Cell CellOf(Comparison comparison, string target)
        {
            if (comparison.Of(target) is { } measurement)
            {
                return new Cell(
                    measurement is { HasFigures: true, Query: null } ? Count(measurement.RowsPerSecond)
                        : measurement.HasFigures ? Number(measurement.LatencyMs?.Median)
                        : Check(measurement),
                    comparison.IsClearWinner(measurement) ? Emphasis.Best : EmphasisOf(measurement)
                );
            }

            return Missing;
        }

        string[] targets = [.. results.Targets.Select(target => target.Name)];
        return new TextTable(
            ["Workload", "Unit", .. targets],
            [
                .. Comparison
                    .AllOf(results)
                    .Select(
                        IReadOnlyList<Cell> (comparison) =>
                            [
                                Summary.TitleOf(comparison.Label),
                                comparison.Measurements[0].Query is null ? "rows/s" : "ms",
                                .. targets.Select(target => CellOf(comparison, target)),
                            ]
                    ),
            ],
            TextColumns: 2
        );
    }

    internal static TextTable Sweep(IEnumerable<Measurement> loads) =>
        new(
            ["Database", "Check", "Clients", "Batch", "Rows", "Rows/s", .. LatencyHeader],
            [
                .. loads.Select(load =>
                    Row(
                        load,
                        [
                            $"{load.Clients}",
                            Count(load.BatchSize),
                            Count(load.Rows),
                            Count(load.RowsPerSecond),
                            .. Latency(load),
                        ]
                    )
                ),
            ],
            TextColumns: 2
        );

    internal static TextTable Scaling(IEnumerable<Measurement> loads) =>
        new(
            ["Database", "Check", "Total time", "Rows/s", "MB/s", "Disk bytes a sample"],
            [
                .. loads.Select(load =>
                    Row(
                        load,
                        [
                            Time(load.Seconds),
                            Count(load.RowsPerSecond),
                            Number(load.MegabytesPerSecond),
                            Number(load.DiskBytesPerSample),
                        ]
                    )
                ),
            ],
            TextColumns: 2
        );

    internal static TextTable Query(IEnumerable<Measurement> queries) =>
        new(
            ["Database", "Check", "Cache", "Right answers", .. LatencyHeader],
            [
                .. queries.Select(query =>
                    Row(
                        query,
                        [
                            query.Query!.Cold ? "cold" : "warm",
                            $"{query.LatencyMs?.Count ?? 0} of {query.Operations}",
                            .. Latency(query),
                        ]
                    )
                ),
            ],
            TextColumns: 3
        );

    internal static TextTable Resources(IEnumerable<Measurement> measurements) =>
        new(
            [
                "Database",
                "Workload",
                "CPU %",
                "I/O wait %",
                "Memory",
                "Swap",
                "Disk read/s",
                "Disk write/s",
                "Network in/s",
                "Network out/s",
                "Its CPU %",
                "Its memory",
                "Its processes",
            ],
            [
                .. from measurement in measurements
                let mean = measurement.Resources
                where mean is not null
                select (IReadOnlyList<Cell>)
                    [
                        measurement.Target,
                        measurement.Label,
                        Count(mean.CpuPercent),
                        Count(mean.IoWaitPercent),
                        Bytes(mean.MemoryUsedBytes),
                        Bytes(mean.SwapUsedBytes),
                        Bytes(mean.DiskReadBytesPerSecond),
                        Bytes(mean.DiskWriteBytesPerSecond),
                        Bytes(mean.NetworkReceivedBytesPerSecond),
                        Bytes(mean.NetworkSentBytesPerSecond),
                        Count(mean.DatabaseCpuPercent),
                        Bytes(mean.DatabaseMemoryBytes),
                        Count(mean.DatabaseProcesses),
                    ],
            ],
            TextColumns: 2
        );

    internal static TextTable Servers(RunResults results) =>
        new(
            ["Database", "Version", "Server", "Written with", "Is an acknowledged write synced?"],
            [
                .. results.Targets.Select(
                    IReadOnlyList<Cell> (target) =>
                        [
                            target.Name,
                            target.Server?.Version ?? Missing,
                            target.Address ?? (target.Kind == "null" ? Missing : "started for the run"),
                            target.Server?.Protocol ?? Missing,
                            target.Server?.Durability is { } durability
                                ? durability.Synced switch
                                {
                                    true => "Yes. ",
                                    false => "No. ",
                                    null => "",
                                } + durability.Detail
                                : Missing,
                        ]
                ),
            ],
            TextColumns: 5
        );

    private static Emphasis EmphasisOf(Measurement measurement) =>
        measurement.HasFigures ? Emphasis.None : Emphasis.Bad;

    private static IReadOnlyList<Cell> Row(Measurement measurement, IEnumerable<string> figures) =>
        [
            measurement.Variant is null ? measurement.Target : $"{measurement.Target} ({measurement.Variant})",
            new Cell(Check(measurement), EmphasisOf(measurement)),
            .. figures.Select(figure => new Cell(figure)),
        ];

    private static IEnumerable<string> Latency(Measurement measurement)
    {
        if (measurement.LatencyMs is { } ms)
        {
            return new[] { ms.Min, ms.Mean, ms.Median, ms.P95, ms.P99, ms.Max, ms.Stddev }.Select(Number);
        }

        return LatencyHeader.Select(_ => Missing);
    }
}
