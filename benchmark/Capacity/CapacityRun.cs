using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Capacity;

/// <summary>The search for one target's capacity, and what it found in words.</summary>
/// <param name="measureAsync">Runs one mixed load. It gives null when the server has been given up.</param>
internal sealed class CapacityRun(
    RunPlan plan,
    TargetChoice choice,
    TargetResult target,
    Func<MixedSchedule, Task<Measurement?>> measureAsync
)
{
    private const double SecondsPerYear = 365.25 * TimeSpan.SecondsPerDay;

    private readonly CapacityRequest request = plan.Request.Capacity!;
    private readonly MixedLoad first = plan.Workload.Mixed[0];

    // The last run at each factor, or why there could be none.
    private readonly Dictionary<double, Measurement> runs = [];
    private readonly Dictionary<double, string> obstacles = [];
    private string? fatal;

    public async Task<CapacityResult> RunAsync()
    {
        var search = new CapacitySearch(TryAsync, request.Precision, request.UpTo ?? double.MaxValue);
        double? found = await search.RunAsync();
        Measurement? above =
            search.Ceiling is { } ceiling && !obstacles.ContainsKey(ceiling) ? runs.GetValueOrDefault(ceiling) : null;
        var result = new CapacityResult(choice.Name, request.Varied, first.Limits)
        {
            NotSustainedRowsPerSecond = above?.Mixed!.OfferedRowsPerSecond,
            Bound =
                above is null ? CapacityBound.Search
                : above.Mixed!.Outcome == MixedOutcome.ClientBehind ? CapacityBound.Client
                : CapacityBound.Database,
        };
        if (found is not { } factor)
        {
            string why = fatal
                ?? (
                    above is null
                        ? obstacles.Values.Last()
                        : $"Even at {Count(above.Mixed!.OfferedRowsPerSecond)} rows/s, {Cause(above)}."
                );
            return result with { Sentence = $"No capacity was confirmed for {choice.Name}. {why}" };
        }

        Measurement confirmed = runs[factor];
        result = result with
        {
            Measurement = confirmed.Id,
            Sensors = confirmed.Sensors,
            RowsPerSecond = confirmed.Mixed!.OfferedRowsPerSecond,
            ConfirmedSeconds = request.ConfirmationOf(first).TotalSeconds,
            DiskBytesPerYear = confirmed.DiskBytesPerSample * confirmed.Values * MeanRateAt(factor) * SecondsPerYear,
        };
        string uncertainty = result.Bound switch
        {
            CapacityBound.Database => "its capacity is at most "
                + $"{100 * ((MeanRateAt(search.Ceiling!.Value) / MeanRateAt(factor)) - 1):0}% higher, "
                + $"because at {Count(result.NotSustainedRowsPerSecond)} rows/s {Cause(above!)}",
            CapacityBound.Client =>
                $"its capacity may be higher, because at {Count(result.NotSustainedRowsPerSecond)} rows/s "
                    + $"{Cause(above!)}",
            _ => "its capacity may be higher, because no more was tried"
                + (search.Ceiling is { } limit ? $" ({obstacles[limit].TrimEnd('.')})" : ""),
        };
        return result with { Sentence = $"{Claim(result, confirmed)}; {uncertainty}.{MixedReport.LagOf(confirmed)}" };
    }

    private static string Cause(Measurement run) =>
        run.Mixed!.Outcome switch
        {
            MixedOutcome.ClientBehind => "the benchmark's own client fell behind",
            MixedOutcome.Failed => $"an operation failed ({run.Problems.FirstOrDefault()?.TrimEnd('.')})",
            _ => List(run.Mixed.Broken),
        };

    // Of a file, a trial and the longer run meet different parts.
    private double MeanRateAt(double factor) => request.Scaled(first, factor)!.RowsPerSecond;

    private string Claim(CapacityResult result, Measurement confirmed)
    {
        string queries =
            first.Queries.Count > 0 && choice.Kind.Stores ? $" and {first.QueriesPerSecond:#,0.###} queries/s" : "";
        string disk = result.DiskBytesPerYear is null
            ? ""
            : $", which fills about {Bytes(result.DiskBytesPerYear)} a year at "
                + $"{Number(confirmed.DiskBytesPerSample)} bytes a sample";
        string machine = choice.Address is { IsLoopback: false }
            ? $"at {choice.Address.Endpoint.Host}"
            : $"sharing {Environment.ProcessorCount} cores with the client";
        return $"{choice.Name} ({target.Server?.Version}, {machine}) sustained {Count(result.Sensors)} sensors at "
            + $"{Count(result.RowsPerSecond)} rows/s{queries} "
            + $"for {Time(result.ConfirmedSeconds)} on {Time(first.History.TotalSeconds)} of history, "
            + $"with 99% of writes within {Count(first.Limits.WriteMs)} ms"
            + (queries.Length > 0 ? $", of queries within {Count(first.Limits.QueryMs)} ms" : "")
            + (choice.Kind.Stores ? $" and of new rows visible within {Count(first.Limits.FreshnessMs)} ms" : "")
            + disk;
    }

    private async Task<TrialOutcome> TryAsync(double factor, bool confirming)
    {
        MixedSchedule schedule;
        try
        {
            MixedLoad load = request.Scaled(first, factor)
                ?? throw new InputException("That is past the limits on sensors and rates.", "");
            schedule = new MixedSchedule(
                plan.Workload,
                confirming ? load with { Duration = request.ConfirmationOf(first) } : load
            );
            long? free = choice.StartsServer
                ? ThisMachine.DriveOf(plan.DataFolder).AvailableFreeSpace
                : target.Server?.FreeDiskBytes;
            if (choice.Kind.DiskNeededFor(schedule.Data) > free)
            {
                throw new InputException("The disk is too small for more.", "");
            }
        }
        catch (InputException error)
        {
            obstacles[factor] = error.Problem;
            return TrialOutcome.Impossible;
        }

        Measurement? run = await measureAsync(schedule);
        if (run is null or { Wrong: > 0 })
        {
            fatal = run is null
                ? "Its server was given up."
                : $"It gave a wrong answer or stored wrong rows: {run.Problems[0]}";
            return TrialOutcome.Fatal;
        }

        runs[factor] = run;
        if (run.Mixed!.Outcome == MixedOutcome.Sustained)
        {
            return TrialOutcome.Sustained;
        }

        return TrialOutcome.NotSustained;
    }
}
