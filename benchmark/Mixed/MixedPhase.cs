using System.Diagnostics;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Mixed;

/// <param name="Writers">None for the idle baseline.</param>
/// <param name="Readers">None if nothing is asked.</param>
/// <param name="Watcher">Looks for rows that were just acknowledged.</param>
internal sealed record Connections(IReadOnlyList<IBatchWriter> Writers, IReadOnlyList<Asker> Readers, Asker? Watcher);

/// <summary>The timed part of a mixed load: the readers alone, or the writers and readers together.</summary>
internal sealed class MixedPhase : IDisposable
{
    private const string Overdue =
        "An answer lacked rows that had been acknowledged for longer than the limit on freshness.";

    private readonly Stopwatch clock = new();
    private readonly Lock recording = new();
    private readonly TargetSession session;
    private readonly MixedSchedule schedule;
    private readonly Connections connections;
    private readonly Measurement measurement;
    private readonly Action<Operation> log;
    private readonly SampleBatch[] batches;
    private readonly Dictionary<(int Query, bool Recent), Latencies> byQuery = [];
    private Action<long> report = _ => { };
    private long began;

    /// <param name="patience">How long an operation may wait for its turn, and a row to become visible.</param>
    public MixedPhase(
        TargetSession session,
        MixedSchedule schedule,
        Connections connections,
        TimeSpan patience,
        Measurement measurement,
        Action<Operation> log
    )
    {
        this.session = session;
        this.schedule = schedule;
        this.connections = connections;
        this.measurement = measurement;
        this.log = log;
        Length = IsIdle ? Load.Baseline : Load.Duration;
        Writes = new Lane(clock, IsIdle ? 0 : schedule.Batches, schedule.BatchDue, patience, Length)
        {
            EndedEarly = Stop,
        };
        Queries = new Lane(
            clock,
            connections.Readers.Count == 0 ? 0 : schedule.QueriesIn(Length),
            schedule.QueryDue,
            patience,
            Length
        )
        {
            EndedEarly = Stop,
        };
        Ledger = new WriteLedger(schedule.History.Rows, TimeSpan.FromMilliseconds(Load.Limits.FreshnessMs));
        Freshness = new FreshnessWatch(clock, schedule, patience);
        batches = [.. connections.Writers.Select(_ => new SampleBatch())];
    }

    public TimeSpan Length { get; }

    public Lane Writes { get; }

    public Lane Queries { get; }

    public WriteLedger Ledger { get; }

    public FreshnessWatch Freshness { get; }

    public long AnswersInFlight { get; private set; }

    public long StaleAnswers { get; private set; }

    public long EmptyAnswers { get; private set; }

    public TimeSpan LastAcknowledged { get; private set; }

    /// <summary>The benchmark's own processor time, over the time of as many cores as it has connections.</summary>
    public double BusyPercent { get; private set; }

    /// <summary>Whether a batch failed, so that it is not known which rows are stored.</summary>
    public bool LostTrack { get; private set; }

    private MixedLoad Load => schedule.Load;

    private bool IsIdle => connections.Writers.Count == 0;

    /// <param name="progress">Takes the milliseconds that are done.</param>
    public async Task RunAsync(Action<long> progress, CancellationToken cancel)
    {
        async Task WriteAllAsync()
        {
            try
            {
                await Writes.RunAsync(
                    Math.Max(1, connections.Writers.Count),
                    (writer, number, due) => WriteAsync(writer, number, due, cancel),
                    cancel
                );
            }
            finally
            {
                Ledger.Close();
            }
        }

        // A reply that waited for a thread, behind the making of rows or the checking of answers, would count against
        // the database.
        int clients = Math.Max(1, connections.Writers.Count + connections.Readers.Count);
        ThreadPool.GetMinThreads(out int threads, out int ports);
        _ = ThreadPool.SetMinThreads(threads + clients, ports);
        TimeSpan processorBefore = Environment.CpuUsage.TotalTime;
        report = progress;
        began = Timestamps.Now;
        clock.Start();
        try
        {
            await Task.WhenAll(
                connections.Watcher is { } watcher
                    ? Freshness.RunAsync(watcher, Ledger, AddProblem, cancel)
                    : Task.CompletedTask,
                WriteAllAsync(),
                Queries.RunAsync(
                    Math.Max(1, connections.Readers.Count),
                    (reader, number, due) => AskAsync(reader, number, due, cancel),
                    cancel
                )
            );
        }
        finally
        {
            _ = ThreadPool.SetMinThreads(threads, ports);
        }

        double cores = (Environment.CpuUsage.TotalTime - processorBefore) / clock.Elapsed;
        BusyPercent = Math.Min(100, 100 * cores / Math.Min(clients, Environment.ProcessorCount));
        cancel.ThrowIfCancellationRequested();
    }

    public LatencySummary? LatencyOf(int query, bool recent) => byQuery.GetValueOrDefault((query, recent))?.Summarise();

    public void Dispose()
    {
        Writes.Dispose();
        Queries.Dispose();
    }

    private void Stop()
    {
        Writes.Stop();
        Queries.Stop();
    }

    private async ValueTask<Service?> WriteAsync(int writer, long number, TimeSpan due, CancellationToken cancel)
    {
        long first = schedule.FirstRowOf(number);
        long end = schedule.FirstRowOf(number + 1);
        if (first == end)
        {
            return null;
        }

        SampleBatch batch = batches[writer];
        schedule.Data.Fill(batch, first, (int)(end - first));
        ulong sensor = batch.Sensors[^1];
        long time = batch.Times[^1];
        connections.Writers[writer].Encode(batch);
        Ledger.Sending(end);

        TimeSpan sent = clock.Elapsed;
        string? problem = null;
        try
        {
            await session.WithinAsync(connections.Writers[writer].SendAsync, cancel);
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            problem = session.Explain(error);
            LostTrack = true;
            Stop();
        }

        TimeSpan ended = clock.Elapsed;
        if (problem is null)
        {
            Ledger.Acknowledge(first, end, new Receipt(sensor, time, ended));
        }

        lock (recording)
        {
            if (ended > LastAcknowledged)
            {
                LastAcknowledged = ended;
            }

            Record(
                new Operation(
                    writer,
                    number,
                    began + due.Nanoseconds(),
                    ended - due,
                    end - first,
                    problem is null ? "acknowledged" : "failed",
                    Problem: problem
                )
            );
        }

        return new Service(sent, ended, Passed: problem is null);
    }

    private async ValueTask<Service?> AskAsync(int reader, long number, TimeSpan due, CancellationToken cancel)
    {
        // The baseline's present runs through the end of the history, so that its recent windows move too.
        (int query, bool recent, Question question) = schedule.Draw(
            number,
            Load.History + due - (IsIdle ? Length : TimeSpan.Zero)
        );
        TimeSpan sent = clock.Elapsed;
        (long overdue, long acknowledged) = Ledger.At(sent);
        (List<AnswerRow>? given, string? problem) = await connections.Readers[reader].AskAsync(question, cancel);
        TimeSpan ended = clock.Elapsed;
        long possible = Ledger.Sent;

        string? Difference(long settled)
        {
            if (given is null)
            {
                return null;
            }

            return InFlightCheck.Difference(question, schedule.Data, settled, possible, given);
        }
        bool lacking = Difference(acknowledged) is not null;
        if (lacking)
        {
            problem = Difference(overdue);
        }

        // A search is meant to break its limits, and rows that show too late are then a load that is not sustained.
        bool tooLate = Load.IsTrial && lacking && problem is not null && Difference(schedule.History.Rows) is null;
        if (tooLate)
        {
            problem = Overdue;
        }

        bool inFlight =
            possible > acknowledged && InFlightCheck.Touches(question, schedule.Data, acknowledged, possible);
        lock (recording)
        {
            string status =
                given is null || tooLate ? "failed"
                : problem is not null ? "wrong"
                : lacking ? "stale"
                : "verified";

            // As warm-up runs are, the baseline's are told by their negative numbers.
            Record(
                new Operation(
                    reader,
                    IsIdle ? -1 - number : number,
                    began + due.Nanoseconds(),
                    ended - due,
                    given?.Count ?? 0,
                    status,
                    question,
                    problem
                )
            );
            if (problem is null)
            {
                (byQuery.GetValueOrDefault((query, recent)) ?? (byQuery[(query, recent)] = new Latencies())).Add(
                    ended - due
                );
                if (lacking)
                {
                    StaleAnswers++;
                }

                if (given is [])
                {
                    EmptyAnswers++;
                }

                if (inFlight)
                {
                    AnswersInFlight++;
                }
            }
        }

        if (connections.Readers[reader].GivenUp)
        {
            Stop();
        }

        return new Service(sent, ended, Passed: problem is null);
    }

    private void Record(in Operation operation)
    {
        if (!IsIdle)
        {
            measurement.Operations++;
        }

        log(operation);
        report(Math.Min(clock.ElapsedMilliseconds, Length.WholeMilliseconds()));
        if (operation.Problem is { } problem)
        {
            AddProblem(problem, wrong: operation.Status == "wrong");
        }
    }

    private void AddProblem(string problem, bool wrong)
    {
        lock (recording)
        {
            if (wrong)
            {
                measurement.AddWrong(problem);
            }
            else
            {
                measurement.AddFailure(problem);
            }
        }
    }
}
