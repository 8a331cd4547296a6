using SciTS.Benchmark.Data;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Mixed;

/// <summary>
/// One mixed load on an empty database: its history, the readers alone, both together, and then all rows read back.
/// </summary>
internal sealed class MixedRun(
    RunContext run,
    TargetSession session,
    ResourceMonitor? monitor,
    MixedSchedule schedule,
    Measurement measurement
)
{
    private const int HistoryBatch = 20_000;

    // A trial that is this many times past its limits has failed, and need not go on.
    private const int TrialPatience = 3;

    private readonly MixedLoad load = schedule.Load;
    private readonly bool stores = session.Choice.Kind.Stores;
    private readonly string label = $"{measurement.Target} {measurement.Label}";

    public static Measurement Planned(string target, MixedSchedule schedule) =>
        new Measurement(target, MixedLoad.Name)
        {
            Clients = schedule.Load.Writers,
            Variant =
                $"{schedule.Data.Sensors:N0} sensors, {schedule.Load.RowsPerSecond:#,0.#} rows/s"
                + (schedule.Data.Values > 1 ? $", {schedule.Data.Values} values" : ""),
            Mixed = new MixedFigures(schedule.Load.Describe(), schedule.OfferedRowsPerSecond, schedule.Load.Limits)
            {
                Trial = schedule.Load.IsTrial,
                Asked = schedule.Load.Asked,
            },
        }.On(schedule.Data);

    public async Task RunAsync(string database, CancellationToken cancel)
    {
        if (stores && !await LoadHistoryAsync(database, cancel))
        {
            return;
        }

        List<IBatchWriter> writers = [];
        List<Asker> readers =
        [
            .. Enumerable
                .Range(0, stores && load.Queries.Count > 0 ? load.Readers : 0)
                .Select(_ => new Asker(session, database)),
        ];
        await using Asker? watcher = stores ? new Asker(session, database) : null;
        try
        {
            await ConnectAsync(writers, [.. readers, .. watcher is null ? [] : new[] { watcher }], database, cancel);
            using MixedPhase idle = PhaseOf(new Connections([], readers, null));
            await run.Display.ShowProgressAsync($"{label}: idle", idle.Length.WholeMilliseconds(), report =>
                idle.RunAsync(report, cancel)
            );

            using MixedPhase both = PhaseOf(new Connections(writers, readers, watcher));
            GC.Collect();
            await run.Display.ShowProgressAsync(label, both.Length.WholeMilliseconds(), report =>
                run.WatchAsync(monitor, measurement, () => both.RunAsync(report, cancel), cancel)
            );
            await ConcludeAsync(database, idle, both, cancel);
        }
        finally
        {
            await Task.WhenAll([
                .. writers.Select(TargetSession.CloseAsync),
                .. readers.Select(TargetSession.CloseAsync),
            ]);
        }
    }

    private MixedPhase PhaseOf(Connections connections)
    {
        double longestLimit = Math.Max(load.Limits.FreshnessMs, Math.Max(load.Limits.WriteMs, load.Limits.QueryMs));
        TimeSpan patience = load.IsTrial
            ? TimeSpan.FromMilliseconds(TrialPatience * longestLimit)
            : run.Plan.Workload.Timeout;
        return new MixedPhase(session, schedule, connections, patience, measurement, operation =>
            run.Folder.Add(measurement, operation)
        );
    }

    // It is checked at the end, with the rest.
    private async Task<bool> LoadHistoryAsync(string database, CancellationToken cancel)
    {
        var history = new Load(
            LoadKind.Scaling,
            load.Writers,
            HistoryBatch / schedule.Data.Values,
            schedule.History,
            load.Origin
        );
        var outcome = new Measurement(measurement.Target, "history")
        {
            Clients = history.Clients,
            BatchSize = history.BatchSize,
        };
        await new LoadRun(run, session, monitor: null, history, outcome).IngestAsync(database, cancel);
        if (outcome.Problems is [var problem, ..])
        {
            measurement.AddFailure($"The history could not be loaded: {problem}");
            return false;
        }

        await new StoredRows(run, session, database, schedule.History, label).SettleAsync(cancel);
        return true;
    }

    // Each query is asked on each connection before any clock runs, so that neither the baseline nor the first probe is
    // slower for coming first.
    private async Task ConnectAsync(
        List<IBatchWriter> writers,
        List<Asker> askers,
        string database,
        CancellationToken cancel
    )
    {
        while (writers.Count < load.Writers)
        {
            writers.Add(
                await TargetSession.LoginAsync(
                    limit => session.Target.OpenWriterAsync(new Table(database, schedule.Data.Values), limit),
                    cancel
                )
            );
        }

        for (int turn = 0; askers.Count > 0 && turn < Math.Max(askers.Count, Workload.DefaultWarmup); turn++)
        {
            IQuestionReader reader = await askers[turn % askers.Count].ConnectAsync(cancel);
            foreach (Question question in schedule.OneOfEach().Append(FreshnessWatch.ProbeFor(0, schedule.Data.Start)))
            {
                List<AnswerRow> given = await session.WithinAsync(limit => reader.AskAsync(question, limit), cancel);
                if (
                    InFlightCheck.Difference(
                        question,
                        schedule.Data,
                        schedule.History.Rows,
                        schedule.History.Rows,
                        given
                    ) is
                    { } difference
                )
                {
                    measurement.AddWrong(difference);
                }
            }
        }
    }

    private async Task ConcludeAsync(string database, MixedPhase idle, MixedPhase both, CancellationToken cancel)
    {
        Dataset written = schedule.Data with { Rows = both.Ledger.Sent };
        if (stores && !both.LostTrack && await session.AnswersAsync(cancel))
        {
            var stored = new StoredRows(run, session, database, written, label);
            double? bytes = await stored.SettleAsync(cancel);
            if (await stored.DifferenceAsync(cancel) is { } difference)
            {
                measurement.AddWrong(difference);
                return;
            }

            measurement.DiskBytesPerSample = bytes;
        }
        else if (session.Lost is { } lost)
        {
            measurement.AddFailure(lost);
        }

        MixedFigures figures = Blame.Judged(FiguresOf(idle, both));
        long Abandoned(params LaneFigures?[] lanes)
        {
            if (!lanes.Any(lane => lane is { GaveUp: true }))
            {
                return 0;
            }

            return lanes.Sum(lane => lane?.Abandoned ?? 0);
        }
        if (Abandoned(figures.IdleQueries) is > 0 and var unasked && !load.IsTrial)
        {
            measurement.AddFailure(
                "Even with no writer, queries had to wait for longer than the timeout, "
                    + "so the baseline was ended early.",
                unasked
            );
        }

        measurement.Mixed = measurement is { Failed: 0, Wrong: 0 }
            ? figures
            : figures with
            {
                Outcome = MixedOutcome.Failed,
            };
        measurement.LatencyMs = figures.Writes!.LatencyMs;
        measurement.ClientBusyPercent = both.BusyPercent;

        // Rows that were not read back give no rate.
        if (!both.LostTrack && session.Lost is null && both.LastAcknowledged > TimeSpan.Zero)
        {
            measurement.Seconds = Math.Max(
                both.LastAcknowledged.TotalSeconds,
                schedule.BatchDue(both.Writes.Taken - 1).TotalSeconds
            );
            measurement.RowsPerSecond = (written.Rows - schedule.History.Rows) / measurement.Seconds;
            measurement.MegabytesPerSecond = measurement.RowsPerSecond * written.RowBytes / 1e6;
        }

        if (Abandoned(figures.Writes, figures.Queries) is > 0 and var abandoned && !load.IsTrial)
        {
            string cause = figures.Outcome == MixedOutcome.ClientBehind ? "The client fell behind" : "The backlog grew";
            measurement.AddFailure(
                $"{cause} until operations had waited for longer than the timeout, so the load was ended early.",
                abandoned
            );
        }
    }

    private MixedFigures FiguresOf(MixedPhase idle, MixedPhase both)
    {
        bool asked = stores && load.Queries.Count > 0;
        return measurement.Mixed! with
        {
            Writes = both.Writes.Figures(),
            Queries = asked ? both.Queries.Figures() : null,
            IdleQueries = asked ? idle.Queries.Figures() : null,
            ByQuery =
            [
                .. from query in load.Queries.Index()
                from recent in (bool[])[true, false]
                let busy = both.LatencyOf(query.Index, recent)
                where busy is not null
                select new MixedQueryFigures(
                    $"{query.Item.Name} {query.Item.Variant}".Trim(),
                    recent ? "recent" : "old",
                    idle.LatencyOf(query.Index, recent),
                    busy
                ),
            ],
            FreshnessMs = both.Freshness.Ages.Summarise(),
            FreshnessMisses = both.Freshness.Misses,
            AnswersInFlight = both.AnswersInFlight,
            StaleAnswers = both.StaleAnswers,
            EmptyAnswers = both.EmptyAnswers,
            Timeline =
            [
                .. Enumerable
                    .Range(0, both.Freshness.AgesMs.Points)
                    .Select(point => new MixedPoint(
                        both.Freshness.AgesMs.EndOf(point),
                        both.Writes.LatencyMs.MeanOf(point),
                        both.Writes.LatencyMs.MaxOf(point),
                        both.Queries.LatencyMs.MeanOf(point),
                        both.Queries.LatencyMs.MaxOf(point),
                        both.Freshness.AgesMs.MaxOf(point),
                        both.Writes.Backlog.MaxOf(point),
                        both.Queries.Backlog.MaxOf(point)
                    )),
            ],
        };
    }
}
