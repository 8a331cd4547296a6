using SciTS.Benchmark.Capacity;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;

namespace SciTS.Benchmark.Running;

/// <summary>
/// Takes one target through the whole workload, and leaves no database behind but one that is to be kept.
/// </summary>
/// <param name="session">Null if its server could not be started: its measurements are then recorded as failed.</param>
internal sealed class TargetRun(
    RunContext run,
    TargetChoice choice,
    TargetResult result,
    TargetSession? session,
    ResourceMonitor? monitor
)
{
    // After Ctrl-C, how long a database that is being made or dropped is still waited for.
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(20);

    private readonly Workload workload = run.Plan.Workload;
    private (string Name, long Rows)? scratch;

    private TargetSession Session => session!;

    private bool IsGivenUp => result.Problem is not null || Session.Lost is not null;

    public async Task RunAsync(IReadOnlyList<QueryPlan> queries, CancellationToken cancel)
    {
        using var late = new CancellationTokenSource();
        await using CancellationTokenRegistration delayed = cancel.Register(() => late.CancelAfter(Grace));
        try
        {
            await PrepareAsync(late.Token, cancel);
            string? noData = null;
            foreach (Load load in workload.Loads)
            {
                var measurement = new Measurement(choice.Name, load.Name)
                {
                    Clients = load.Clients,
                    BatchSize = load.BatchSize,
                    Variant = load.Data.Values > 1 ? $"{load.Data.Values} values" : null,
                }.On(load.Data);
                measurement = await MeasureAsync(
                    measurement,
                    obstacle: null,
                    numbered => LoadAsync(load, numbered, late.Token, cancel),
                    cancel
                );
                noData = measurement.HasFigures ? null : "Not run: the load before it did not pass.";
            }

            foreach (QueryPlan query in choice.Kind.Stores ? queries : [])
            {
                var measurement = new Measurement(choice.Name, query.Query.Name)
                {
                    Query = QueryRun.Parameters(query),
                    Variant = query.Query.Variant,
                }.On(query.Data);
                string database = run.Plan.UsesKept ? run.Plan.Database : scratch?.Name ?? "";
                await MeasureAsync(
                    measurement,
                    noData,
                    numbered => new QueryRun(run, Session, query, database, numbered).RunAsync(monitor, cancel),
                    cancel
                );
            }

            await RunMixedAsync(late.Token, cancel);
        }
        finally
        {
            result.Problem ??= session?.Lost;

            // A server of ours that is not kept goes with its whole folder.
            if (!choice.StartsServer || run.Plan.UsesKept)
            {
                await DropScratchAsync(late.Token);
            }
        }
    }

    private async Task RunMixedAsync(CancellationToken late, CancellationToken cancel)
    {
        async Task<Measurement?> RunOneAsync(MixedSchedule schedule)
        {
            Measurement measurement = await MeasureAsync(
                MixedRun.Planned(choice.Name, schedule),
                obstacle: null,
                async numbered =>
                    await new MixedRun(run, Session, monitor, schedule, numbered).RunAsync(
                        await NewScratchAsync(schedule.Data, late),
                        cancel
                    ),
                cancel
            );
            return IsGivenUp ? null : measurement;
        }

        if (run.Plan.Request.Capacity is not null)
        {
            run.Results.Capacities.Add(await new CapacityRun(run.Plan, choice, result, RunOneAsync).RunAsync());
            return;
        }

        foreach (MixedSchedule schedule in run.Plan.Mixed)
        {
            await RunOneAsync(schedule);
        }
    }

    // A small load compiles the client's code and wakes the server's, so that the first point is not the slowest.
    private async Task PrepareAsync(CancellationToken late, CancellationToken cancel)
    {
        if (session is null)
        {
            return;
        }

        try
        {
            result.Server = await TargetSession.LoginAsync(session.Target.DescribeAsync, cancel);
            string database = run.Plan.ReadsKept ? run.Plan.Database : await NewScratchAsync(data: null, late);
            result.Server = await TargetSession.LoginAsync(
                limit => session.Target.DescribeDatabaseAsync(result.Server, database, limit),
                cancel
            );
            if (run.Plan.Fills.FirstOrDefault() is { } first)
            {
                var warmUp = new Load(
                    LoadKind.Batching,
                    1,
                    500,
                    new Dataset(workload.Seed, 100, run.Plan.Request.WarmUpRows, first.Start, TimeSpan.FromHours(1)),
                    workload.Loads is [var load, ..] ? load.Origin : workload.Mixed[0].Origin
                );
                var outcome = new Measurement(choice.Name, "warm-up") { BatchSize = warmUp.BatchSize };
                await new LoadRun(run, session, monitor: null, warmUp, outcome).RunAsync(
                    database,
                    settle: false,
                    cancel
                );
                result.Problem = outcome.Problems is [var problem, ..]
                    ? $"Its warm-up load did not pass: {problem}"
                    : null;
            }
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            result.Problem = await session.AnswersAsync(cancel)
                ? $"It could not be prepared: {session.Explain(error)}"
                : session.Lost;
        }
    }

    private async Task LoadAsync(Load load, Measurement measurement, CancellationToken late, CancellationToken cancel)
    {
        bool last = ReferenceEquals(load, workload.Loads[^1]);
        bool keep = last && workload.Keep && choice.Kind.Stores;
        string database = keep ? await ReplaceKeptAsync(load.Data, late) : await NewScratchAsync(load.Data, late);
        await new LoadRun(run, Session, monitor, load, measurement).RunAsync(database, settle: last, cancel);
        if (keep && measurement is { Failed: 0, Wrong: 0 })
        {
            await MarkAsync(load.Data, complete: true, cancel);
        }
    }

    /// <param name="obstacle">Why it cannot be run, if that is known.</param>
    private async Task<Measurement> MeasureAsync(
        Measurement planned,
        string? obstacle,
        Func<Measurement, Task> work,
        CancellationToken cancel
    )
    {
        cancel.ThrowIfCancellationRequested();
        Measurement measurement = planned with { Id = run.Results.Measurements.Count + 1, Round = run.Round };
        try
        {
            if ((IsGivenUp ? "Not run: the server was given up." : obstacle) is { } reason)
            {
                measurement.AddFailure(reason);
            }
            else
            {
                await work(measurement);
            }
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            measurement.AddFailure(Session.Explain(error));
        }
        catch (Exception) when (cancel.IsCancellationRequested)
        {
            measurement.Status = MeasurementStatus.Interrupted;
        }

        measurement.Status = measurement switch
        {
            { Wrong: > 0 } => MeasurementStatus.Wrong,
            { Failed: > 0 } => MeasurementStatus.Failed,
            { Status: MeasurementStatus.Interrupted } => MeasurementStatus.Interrupted,
            _ => choice.Kind.Stores ? MeasurementStatus.Verified : MeasurementStatus.Unchecked,
        };
        run.Results.Measurements.Add(measurement);
        run.Save();
        run.Display.Say(
            $"[{measurement.Id}{(run.Results.Planned > 0 ? $"/{run.Results.Planned}" : "")}] "
                + $"{Figures.OneLine(measurement)}"
        );
        cancel.ThrowIfCancellationRequested();
        if (measurement.Failed > 0 && session is not null)
        {
            await session.AnswersAsync(cancel);
        }

        return measurement;
    }

    // Every load gets a new name: InfluxDB may still be removing the files of the last one.
    private async Task<string> NewScratchAsync(Dataset? data, CancellationToken late)
    {
        // The warm-up's few rows may stay, so that the first load meets a server that is awake.
        bool holdsALoad = scratch is { Rows: > 0 };
        await DropScratchAsync(late);
        if (holdsALoad && !choice.Kind.HasDatabases && Session.Server is { } server)
        {
            await server.StopAsync();
            foreach (string folder in Directory.GetDirectories(server.Folder))
            {
                Directory.Delete(folder, recursive: true);
            }

            await server.StartAsync(late);
        }

        string name = DatabaseNames.NewScratch();
        scratch = (name, data?.Rows ?? 0);
        await Session.PatientlyAsync(
            0,
            limit => Session.Target.CreateAsync(new Table(name, data?.Values ?? 1), limit),
            late
        );
        return name;
    }

    private async Task<string> ReplaceKeptAsync(Dataset data, CancellationToken late)
    {
        await DropScratchAsync(late);
        string name = run.Plan.Database;

        // The same check before the run may be hours old.
        DatabaseMark? earlier = await Preflight.MarkOfKeptAsync(Session, name, late);
        await Session.PatientlyAsync(
            Math.Max(data.Rows, earlier?.Data.Rows ?? 0),
            limit => Session.Target.DropAsync(name, limit),
            late
        );
        await Session.PatientlyAsync(0, limit => Session.Target.CreateAsync(new Table(name, data.Values), limit), late);
        await MarkAsync(data, complete: false, late);
        result.KeptDatabase = name;
        return name;
    }

    private Task MarkAsync(Dataset data, bool complete, CancellationToken cancel) =>
        Session.PatientlyAsync(
            0,
            limit =>
                Session.Target.WriteMarkAsync(
                    run.Plan.Database,
                    new DatabaseMark(choice.Kind.Name, data, complete).ToString(),
                    limit
                ),
            cancel
        );

    private async Task DropScratchAsync(CancellationToken late)
    {
        if (scratch is not var (name, rows))
        {
            return;
        }

        scratch = null;
        try
        {
            await Session.PatientlyAsync(rows, limit => Session.Target.DropAsync(name, limit), late);
        }
        catch (Exception error)
        {
            run.Warn(
                $"The database {name} may be left on {choice.Name}: {Session.Explain(error)}",
                "It holds only the benchmark's rows. Drop it when the server answers again."
            );
        }
    }
}
