using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Running;
using SciTS.Core;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Reports;

/// <summary>
/// What a run would load and ask, and the disk that it would need. It touches no server and writes nothing.
/// </summary>
public static class DryRun
{
    public static IEnumerable<TextTable> Tables(RunPlan plan)
    {
        if (plan.Workload.Loads.Count > 0)
        {
            yield return new TextTable(
                ["Load", "Clients", "Batch", "Sensors", "Span", "Rows"],
                [
                    .. plan.Workload.Loads.Select(
                        IReadOnlyList<Cell> (load) =>
                            [
                                load.Name,
                                $"{load.Clients}",
                                Count(load.BatchSize),
                                Count(load.Data.Sensors),
                                Durations.Format(load.Data.Span),
                                Count(load.Data.Rows),
                            ]
                    ),
                    ["all, for each target", "", "", "", "", Count(plan.Workload.Loads.Sum(load => load.Data.Rows))],
                ]
            );
        }

        if (plan.Mixed.Count > 0)
        {
            yield return new TextTable(
                ["Mixed load", "Sensors", "Rows/s", "Queries/s", "History", "Duration", "Rows"],
                [
                    .. plan.Mixed.Select(
                        IReadOnlyList<Cell> (mixed) =>
                            [
                                mixed.Load.IsTrial ? "first trial" : "mixed",
                                Count(mixed.Data.Sensors),
                                Count(mixed.OfferedRowsPerSecond),
                                Number(mixed.Load.Queries.Count > 0 ? mixed.Load.QueriesPerSecond : 0),
                                Durations.Format(mixed.Load.History),
                                Durations.Format(mixed.Load.Duration),
                                Count(mixed.Data.Rows),
                            ]
                    ),
                ]
            );
        }

        if (plan.Workload.Queries.Count > 0)
        {
            yield return new TextTable(
                ["Query", "Parameters", "Runs"],
                [
                    .. plan.Workload.Queries.Select(
                        IReadOnlyList<Cell> (query) => [query.Name, query.Describe(), Count(plan.Workload.Runs)]
                    ),
                ],
                TextColumns: 2
            );
        }

        yield return new TextTable(
            ["Target", "Server", "Disk needed, at most"],
            [
                .. plan.Targets.Select(
                    IReadOnlyList<Cell> (target) =>
                        [
                            target.Name,
                            target.Address?.ToString() ?? (target.StartsServer ? "started for the run" : Missing),
                            Bytes(plan.DiskNeeded(target)),
                        ]
                ),
            ],
            TextColumns: 2
        );
    }

    public static string DiskVerdict(RunPlan plan)
    {
        long needed = plan.LocalDiskNeeded();
        long free = ThisMachine.DriveOf(plan.DataFolder).AvailableFreeSpace;
        string local =
            $"The run needs about {Bytes(needed)} of disk in {plan.DataFolder}, where {Bytes(free)} is free. ";
        return (needed > 0 ? local : "")
            + (needed > free ? "It would be refused: use --scale or another --data-dir. " : "")
            + "No server was contacted.";
    }
}
