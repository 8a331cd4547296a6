using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Running;

/// <summary>Finds the reasons why a correct figure may still mislead.</summary>
internal static class Doubts
{
    private const int FewestRuns = 20;
    private const int FewestBatches = 10;
    private const double ShortestLoadSeconds = 1;
    private const double BusiestClientPercent = 50;
    private const double BusiestOthersPercent = 40;
    private const double LargestClientShareOfALimit = 0.1;
    private const int FewestForP99 = 100;

    public static IEnumerable<Warning> About(RunResults results, RunPlan plan)
    {
        List<Measurement> verified = [.. results.Measurements.Where(measurement => measurement.Verified)];
        List<TargetResult> measured =
        [
            .. results.Targets.Where(target => verified.Exists(measurement => measurement.Target == target.Name)),
        ];
        string? Having(Func<Measurement, bool> doubtful) =>
            Names(verified.Where(doubtful).Select(measurement => measurement.Target));

        if (
            Having(measurement =>
                plan.Targets.First(target => target.Name == measurement.Target).Address?.IsLoopback ?? true
            ) is
            { } local
        )
        {
            yield return new(
                $"The clients shared this machine's {results.Machine.Cores} cores with {local}.",
                "For figures to plan with, run the server on a machine of its own and give --target NAME=URL."
            );
        }

        // Only a started server's processes are all known. The client's share is of at most all cores, so this errs on
        // the low side.
        bool IsDisturbed(Measurement load) =>
            load is { Seconds: >= ShortestLoadSeconds, Resources: { } mean }
            && plan.Targets.First(target => target.Name == load.Target).StartsServer
            && mean.CpuPercent - (mean.DatabaseCpuPercent / results.Machine.Cores) - load.ClientBusyPercent
                > BusiestOthersPercent;
        if (Having(IsDisturbed) is { } disturbed)
        {
            yield return new(
                $"Other programs took over {BusiestOthersPercent}% of this machine's processor time during a "
                    + $"load of {disturbed}, which makes it look slower than it is.",
                "Run again when the machine is quiet."
            );
        }

        if (verified.Exists(measurement => measurement is { Query: not null, Operations: < FewestRuns }))
        {
            yield return new(
                $"Each query ran only {plan.Workload.Runs} time(s): too few runs for its percentiles.",
                $"Set 'runs' (TestRetries in an App.config) to at least {FewestRuns}."
            );
        }

        if (
            Having(measurement =>
                measurement.IsLoad
                && (measurement.Seconds < ShortestLoadSeconds || measurement.Operations < FewestBatches)
            ) is
            { } brief
        )
        {
            yield return new(
                $"Some loads of {brief} took under a second or had under {FewestBatches} batches, "
                    + "so chance and start-up weigh on their rates.",
                "Load more rows, such as with --scale 10."
            );
        }

        if (
            Having(measurement =>
                measurement.ClientBusyPercent > BusiestClientPercent && measurement.Seconds >= ShortestLoadSeconds
            ) is
            { } saturated
        )
        {
            yield return new(
                $"The client was saturated in some loads of {saturated}: "
                    + "it computed for over half of the time, so the server may be faster than it shows.",
                "Run the benchmark on a machine with more cores, or use larger batches. "
                    + "--target null shows the client's ceiling."
            );
        }

        if (
            verified.Exists(measurement => measurement.Query is null)
            && measured.Exists(target => target.Server?.Durability.Synced == true)
            && Names(measured.Where(target => target.Server?.Durability.Synced == false).Select(target => target.Name))
                is { } unsynced
        )
        {
            yield return new(
                $"Writes to {unsynced} were acknowledged without a sync to disk, and the others' were synced.",
                "For equal durability, set 'sync: true' in the workload."
            );
        }

        // A search is meant to go past what works, and says itself what ended it.
        bool Counts(Measurement load) => !results.IsOnlyATrial(load);
        if (
            Names(
                from load in results.Measurements
                where
                    load.Mixed is { Writes: not null } mixed
                    && Counts(load)
                    && Blame.ClientDelayMs(mixed)
                        > LargestClientShareOfALimit * Math.Min(mixed.Limits.WriteMs, mixed.Limits.QueryMs)
                select load.Target
            ) is
            { } behind
        )
        {
            yield return new(
                $"The client itself fell behind its schedule in a mixed load of {behind}. "
                    + "Its delay is in those latencies, and is not the database's.",
                "Run the benchmark on a machine of its own. --target null shows what the client can offer."
            );
        }

        if (
            Having(load =>
                load.Mixed is { } mixed && Counts(load) && 2 * mixed.EmptyAnswers > mixed.Queries?.LatencyMs?.Count
            ) is
            { } unasked
        )
        {
            yield return new(
                $"Most answers in a mixed load of {unasked} were empty, and so say little about it.",
                "Use longer windows, or ask for faster sensors."
            );
        }

        static bool HasFew(LaneFigures? lane) => lane?.LatencyMs?.Count < FewestForP99;
        if (
            Having(load =>
                load.Mixed is { } mixed && Counts(load) && (HasFew(mixed.Queries) || HasFew(mixed.Writes))
            ) is
            { } few
        )
        {
            yield return new(
                $"A mixed load of {few} had under {FewestForP99} queries or batches, so its p99 is the slowest one.",
                "Use a longer --duration, or in a search a longer --confirm."
            );
        }

        if (
            plan.Request.Cold
            && Names(measured.Where(target => target.Address is not null).Select(target => target.Name)) is { } warm
        )
        {
            yield return new(
                $"The queries of {warm} ran warm: --cold cannot restart a server that was named by URL.",
                "Keep the database, restart that server and drop its caches yourself, "
                    + "then 'read' with 'runs: 1' and 'warmup: 0'."
            );
        }

        if (results.Machine.Disk is "tmpfs" or "ramfs" && measured.Exists(target => target.Address is null))
        {
            yield return new(
                "The servers' data was in memory (tmpfs), where syncing and reading cost nothing.",
                "Put --data-dir on the disk that the database will use."
            );
        }

        if (
            Having(measurement =>
                measurement.ResourceSeries is [var first, .., var last]
                && last.SwapUsedBytes - first.SwapUsedBytes > 100e6
            ) is
            { } swapping
        )
        {
            yield return new(
                $"The machine swapped while {swapping} ran.",
                "Stop other programs, or give the server more memory."
            );
        }

        foreach (TargetResult target in measured)
        {
            if (target.Server?.Caveat is { } caveat)
            {
                yield return caveat with
                {
                    Problem = $"{target.Name}: {caveat.Problem}",
                };
            }
        }
    }

    private static string? Names(IEnumerable<string> targets) =>
        targets.Distinct().ToList() is [_, ..] names ? Figures.List(names) : null;
}
