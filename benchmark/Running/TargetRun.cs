using SciTS.Benchmark.Data;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;

namespace SciTS.Benchmark.Running;

/// <summary>Takes one target through the whole workload, and leaves no database behind but one that is to be kept.</summary>
/// <param name="session">Null if its server could not be started: its measurements are then recorded as failed.</param>
internal sealed class TargetRun(RunContext run, TargetChoice choice, TargetResult result, TargetSession? session, ResourceMonitor? monitor)
{
    // After Ctrl-C, how long a database that is being made or dropped is still waited for.
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(20);

    private readonly Workload workload = run.Plan.Workload;
    private (string Name, long Rows)? scratch;

    private TargetSession Session => session!;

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
                    Sensors = load.Data.Sensors,
                    Rows = load.Data.Rows,
                };
                bool passed = await MeasureAsync(measurement, obstacle: null, numbered => LoadAsync(load, numbered, late.Token, cancel), cancel);
                noData = passed ? null : "Not run: the load before it did not pass.";
            }

            foreach (QueryPlan query in choice.Kind.Stores ? queries : [])
            {
                var measurement = new Measurement(choice.Name, query.Query.Name)
                {
                    Sensors = query.Data.Sensors,
                    Rows = query.Data.Rows,
                    Query = QueryRun.Parameters(query),
                };
                string database = run.Plan.UsesKept ? run.Plan.Database : scratch?.Name ?? "";
                _ = await MeasureAsync(
                    measurement,
                    noData,
                    numbered => new QueryRun(run, Session, query, database, numbered).RunAsync(monitor, cancel),
                    cancel
                );
            }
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
            string database = run.Plan.ReadsKept ? run.Plan.Database : await NewScratchAsync(rows: 0, late);
            result.Server = await TargetSession.LoginAsync(limit => session.Target.DescribeDatabaseAsync(result.Server, database, limit), cancel);
            if (workload.Loads is [var first, ..])
            {
                var warmUp = new Load(
                    LoadKind.Batching,
                    1,
                    500,
                    new Dataset(workload.Seed, 100, 20_000, first.Data.Start, TimeSpan.FromHours(1)),
                    first.Origin
                );
                var outcome = new Measurement(choice.Name, "warm-up") { BatchSize = warmUp.BatchSize };
                await new LoadRun(run, session, monitor: null, warmUp, outcome).RunAsync(database, settle: false, cancel);
                result.Problem = outcome.Problems is [var problem, ..] ? $"Its warm-up load did not pass: {problem}" : null;
            }
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            result.Problem = await session.AnswersAsync(cancel) ? $"It could not be prepared: {session.Explain(error)}" : session.Lost;
        }
    }

    private async Task LoadAsync(Load load, Measurement measurement, CancellationToken late, CancellationToken cancel)
    {
        bool last = ReferenceEquals(load, workload.Loads[^1]);
        bool keep = last && workload.Keep && choice.Kind.Stores;
        string database = keep ? await ReplaceKeptAsync(load.Data, late) : await NewScratchAsync(load.Data.Rows, late);
        await new LoadRun(run, Session, monitor, load, measurement).RunAsync(database, settle: last, cancel);
        if (keep && measurement is { Failed: 0, Wrong: 0 })
        {
            await MarkAsync(load.Data, complete: true, cancel);
        }
    }

    /// <param name="obstacle">Why it cannot be run, if that is known.</param>
    /// <returns>Whether it passed.</returns>
    private async Task<bool> MeasureAsync(Measurement planned, string? obstacle, Func<Measurement, Task> work, CancellationToken cancel)
    {
        cancel.ThrowIfCancellationRequested();
        Measurement measurement = planned with { Id = run.Results.Measurements.Count + 1 };
        try
        {
            if ((result.Problem is not null || Session.Lost is not null ? "Not run: the server was given up." : obstacle) is { } reason)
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
        run.Display.Say($"[{measurement.Id}/{run.Results.Planned}] {Figures.OneLine(measurement)}");
        cancel.ThrowIfCancellationRequested();
        if (measurement.Failed > 0 && session is not null)
        {
            _ = await session.AnswersAsync(cancel);
        }

        return measurement.HasFigures;
    }

    // Every load gets a new name: InfluxDB may still be removing the files of the last one.
    private async Task<string> NewScratchAsync(long rows, CancellationToken late)
    {
        await DropScratchAsync(late);
        string name = DatabaseNames.NewScratch();
        scratch = (name, rows);
        await Session.PatientlyAsync(0, limit => Session.Target.CreateAsync(name, limit), late);
        return name;
    }

    private async Task<string> ReplaceKeptAsync(Dataset data, CancellationToken late)
    {
        await DropScratchAsync(late);
        string name = run.Plan.Database;

        // The same check before the run may be hours old.
        DatabaseMark? earlier = await Preflight.MarkOfKeptAsync(Session, name, late);
        await Session.PatientlyAsync(Math.Max(data.Rows, earlier?.Data.Rows ?? 0), limit => Session.Target.DropAsync(name, limit), late);
        await Session.PatientlyAsync(0, limit => Session.Target.CreateAsync(name, limit), late);
        await MarkAsync(data, complete: false, late);
        result.KeptDatabase = name;
        return name;
    }

    private Task MarkAsync(Dataset data, bool complete, CancellationToken cancel) =>
        Session.PatientlyAsync(
            0,
            limit => Session.Target.WriteMarkAsync(run.Plan.Database, new DatabaseMark(choice.Kind.Name, data, complete).ToString(), limit),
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
