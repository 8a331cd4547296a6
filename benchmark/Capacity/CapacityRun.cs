using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using static SciTS.Core.Charts.HumanFormat;

namespace SciTS.Benchmark.Capacity;

/// <summary>Searches for one target's capacity, and words the result.</summary>
/// <param name="measureAsync">Runs one mixed load. It returns null once the server has been given up.</param>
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

    // For each factor, its last run or the reason why it could not be run.
    private readonly Dictionary<double, Measurement> runs = [];
    private readonly Dictionary<double, string> obstacles = [];
    private string? fatalProblem;

    public async Task<CapacityResult> RunAsync()
    {
        var search = new CapacitySearch(TryAsync, request.Precision, request.UpTo ?? double.MaxValue);
        double? found = await search.RunAsync();
        Measurement? above = LowestFailedRun(search);
        var result = new CapacityResult(choice.Name, request.Varied, first.Limits)
        {
            NotSustainedRowsPerSecond = above?.Mixed!.OfferedRowsPerSecond,
            Bound = BoundOf(above),
        };
        if (found is not { } factor)
        {
            return result with { Sentence = $"No capacity was confirmed for {choice.Name}. {WhyNoneWasFound(above)}" };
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
        string claim = Claim(result, confirmed);
        string uncertainty = Uncertainty(factor, search.Ceiling, above);
        return result with { Sentence = $"{claim}; {uncertainty}.{MixedReport.LagOf(confirmed)}" };
    }

    private static string Cause(Measurement run) =>
        run.Mixed!.Outcome switch
        {
            MixedOutcome.ClientBehind => "the benchmark's own client fell behind",
            MixedOutcome.Failed => $"an operation failed ({run.Problems.FirstOrDefault()?.TrimEnd('.')})",
            _ => List(run.Mixed.Broken),
        };

    private static CapacityBound BoundOf(Measurement? above)
    {
        if (above is null)
        {
            return CapacityBound.Search;
        }

        if (above.Mixed!.Outcome == MixedOutcome.ClientBehind)
        {
            return CapacityBound.Client;
        }

        return CapacityBound.Database;
    }

    private Measurement? LowestFailedRun(CapacitySearch search)
    {
        if (search.Ceiling is not { } ceiling || obstacles.ContainsKey(ceiling))
        {
            return null;
        }

        return runs.GetValueOrDefault(ceiling);
    }

    private string WhyNoneWasFound(Measurement? above)
    {
        if (fatalProblem is not null)
        {
            return fatalProblem;
        }

        if (above is null)
        {
            return obstacles.Values.Last();
        }

        return $"Even at {Count(above.Mixed!.OfferedRowsPerSecond)} rows/s, {Cause(above)}.";
    }

    private string Uncertainty(double factor, double? ceiling, Measurement? above)
    {
        if (ceiling is null)
        {
            return "its capacity may be higher, because no more was tried";
        }

        if (above is null)
        {
            return $"its capacity may be higher, because no more was tried ({obstacles[ceiling.Value].TrimEnd('.')})";
        }

        string reason = $"because at {Count(above.Mixed!.OfferedRowsPerSecond)} rows/s {Cause(above)}";
        if (BoundOf(above) == CapacityBound.Client)
        {
            return $"its capacity may be higher, {reason}";
        }

        double margin = (MeanRateAt(ceiling.Value) / MeanRateAt(factor)) - 1;
        return $"its capacity is at most {100 * margin:0}% higher, {reason}";
    }

    // The mean rate is used because a trial and the longer run replay different parts of a file.
    private double MeanRateAt(double factor) => request.Scaled(first, factor)!.RowsPerSecond;

    private string Claim(CapacityResult result, Measurement confirmed)
    {
        bool hasQueries = first.Queries.Count > 0 && choice.Kind.Stores;
        string claim =
            $"{choice.Name} ({target.Server?.Version}, {Location()}) "
            + $"sustained {Count(result.Sensors)} sensors at {Count(result.RowsPerSecond)} rows/s";
        if (hasQueries)
        {
            claim += $" and {first.QueriesPerSecond:#,0.###} queries/s";
        }

        claim +=
            $" for {Time(result.ConfirmedSeconds)} on {Time(first.History.TotalSeconds)} of history, "
            + $"with 99% of writes within {Count(first.Limits.WriteMs)} ms";
        if (hasQueries)
        {
            claim += $", of queries within {Count(first.Limits.QueryMs)} ms";
        }

        if (choice.Kind.Stores)
        {
            claim += $" and of new rows visible within {Count(first.Limits.FreshnessMs)} ms";
        }

        if (result.DiskBytesPerYear is not null)
        {
            claim +=
                $", which fills about {Bytes(result.DiskBytesPerYear)} a year at "
                + $"{Number(confirmed.DiskBytesPerSample)} bytes a sample";
        }

        return claim;
    }

    private string Location()
    {
        if (choice.Address is { IsLoopback: false })
        {
            return $"at {choice.Address.Endpoint.Host}";
        }

        return $"sharing {Environment.ProcessorCount} cores with the client";
    }

    private async Task<TrialOutcome> TryAsync(double factor, bool confirming)
    {
        MixedSchedule schedule;
        try
        {
            schedule = ScheduleAt(factor, confirming);
        }
        catch (InputException error)
        {
            obstacles[factor] = error.Problem;
            return TrialOutcome.Impossible;
        }

        Measurement? run = await measureAsync(schedule);
        if (run is null)
        {
            fatalProblem = "Its server was given up.";
            return TrialOutcome.Fatal;
        }

        if (run.Wrong > 0)
        {
            fatalProblem = $"It gave a wrong answer or stored wrong rows: {run.Problems[0]}";
            return TrialOutcome.Fatal;
        }

        runs[factor] = run;
        return run.Mixed!.Outcome == MixedOutcome.Sustained ? TrialOutcome.Sustained : TrialOutcome.NotSustained;
    }

    /// <exception cref="InputException">The load is past a limit, or too large for the disk.</exception>
    private MixedSchedule ScheduleAt(double factor, bool confirming)
    {
        MixedLoad load = request.Scaled(first, factor)
            ?? throw new InputException("That is past the limits on sensors and rates.", "");
        if (confirming)
        {
            load = load with { Duration = request.ConfirmationOf(first) };
        }

        var schedule = new MixedSchedule(plan.Workload, load);
        if (choice.Kind.DiskNeededFor(schedule.Data) > FreeDiskBytes())
        {
            throw new InputException("The disk is too small for more.", "");
        }

        return schedule;
    }

    private long? FreeDiskBytes()
    {
        if (choice.StartsServer)
        {
            return ThisMachine.DriveOf(plan.DataFolder).AvailableFreeSpace;
        }

        return target.Server?.FreeDiskBytes;
    }
}
