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
    private static readonly TimeSpan BetweenLooks = TimeSpan.FromMilliseconds(10);
    private static readonly TimeSpan BetweenProbes = TimeSpan.FromMilliseconds(250);

    private readonly Stopwatch clock = new();
    private readonly Lock recording = new();
    private readonly TargetSession session;
    private readonly MixedSchedule schedule;
    private readonly Connections connections;
    private readonly Measurement measurement;
    private readonly Action<Operation> log;
    private readonly TimeSpan patience;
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
        (this.session, this.schedule, this.connections, this.patience, this.measurement, this.log) = (
            session,
            schedule,
            connections,
            patience,
            measurement,
            log
        );
        Length = IsIdle ? Load.Baseline : Load.Duration;
        Writes = new Lane(clock, IsIdle ? 0 : schedule.Batches, schedule.BatchDue, patience, Length) { GaveUp = Stop };
        Queries = new Lane(clock, connections.Readers.Count == 0 ? 0 : schedule.QueriesIn(Length), schedule.QueryDue, patience, Length)
        {
            GaveUp = Stop,
        };
        Ledger = new WriteLedger(schedule.History.Rows, TimeSpan.FromMilliseconds(Load.Limits.FreshnessMs));
        FreshnessMs = new Timeline(Length);
        batches = [.. connections.Writers.Select(_ => new SampleBatch())];
    }

    public TimeSpan Length { get; }

    public Lane Writes { get; }

    public Lane Queries { get; }

    public WriteLedger Ledger { get; }

    public Latencies Freshness { get; } = new();

    public Timeline FreshnessMs { get; }

    public long FreshnessMisses { get; private set; }

    public long AnswersInFlight { get; private set; }

    public long StaleAnswers { get; private set; }

    public TimeSpan LastAcknowledged { get; private set; }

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

        (report, began) = (progress, Timestamps.Now);
        clock.Start();
        await Task.WhenAll(
            WatchFreshnessAsync(cancel),
            WriteAllAsync(),
            Queries.RunAsync(Math.Max(1, connections.Readers.Count), (reader, number, due) => AskAsync(reader, number, due, cancel), cancel)
        );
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
        (long first, long end) = (schedule.FirstRowOf(number), schedule.FirstRowOf(number + 1));
        if (first == end)
        {
            return null;
        }

        SampleBatch batch = batches[writer];
        schedule.Data.Fill(batch, first, (int)(end - first));
        (ulong sensor, long time) = (batch.Sensors[^1], batch.Times[^1]);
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
            (problem, LostTrack) = (session.Explain(error), true);
            Stop();
        }

        TimeSpan ended = clock.Elapsed;
        if (problem is null)
        {
            Ledger.Acknowledge(first, end, new Receipt(sensor, time, ended));
        }

        lock (recording)
        {
            LastAcknowledged = ended > LastAcknowledged ? ended : LastAcknowledged;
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
        (int query, bool recent, Question question) = schedule.Draw(number, Load.History + due - (IsIdle ? Length : TimeSpan.Zero));
        TimeSpan sent = clock.Elapsed;
        (long overdue, long acknowledged) = Ledger.At(sent);
        (List<AnswerRow>? given, string? problem) = await connections.Readers[reader].AskAsync(question, cancel);
        TimeSpan ended = clock.Elapsed;
        long possible = Ledger.Sent;

        string? Difference(long settled) => given is null ? null : InFlightCheck.Difference(question, schedule.Data, settled, possible, given);
        bool lacking = Difference(acknowledged) is not null;
        problem = lacking ? Difference(overdue) : problem;
        bool inFlight = possible > acknowledged && InFlightCheck.Touches(question, schedule.Data, acknowledged, possible);
        lock (recording)
        {
            string status =
                given is null ? "failed"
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
                (byQuery.GetValueOrDefault((query, recent)) ?? (byQuery[(query, recent)] = new Latencies())).Add(ended - due);
                StaleAnswers += lacking ? 1 : 0;
                AnswersInFlight += inFlight ? 1 : 0;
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
        measurement.Operations += IsIdle ? 0 : 1;
        log(operation);
        report(Math.Min(clock.ElapsedMilliseconds, Length.WholeMilliseconds()));
        if (operation.Problem is { } problem)
        {
            (operation.Status == "wrong" ? measurement.AddWrong : (Action<string>)measurement.AddFailure)(problem);
        }
    }

    private async Task WatchFreshnessAsync(CancellationToken cancel)
    {
        while (connections.Watcher is { GivenUp: false } watcher && await Ledger.NextAsync() is { } row)
        {
            var question = new Question(QuestionKind.Raw, [row.Sensor], row.Time, row.Time + Timestamps.NanosecondsPerMillisecond);
            (List<AnswerRow>? Answer, string? Problem) look;
            while ((look = await watcher.AskAsync(question, cancel)).Answer is [] && clock.Elapsed - row.Acknowledged < patience)
            {
                FreshnessMisses++;
                await Task.Delay(BetweenLooks, cancel);
            }

            if (look.Problem is null)
            {
                TimeSpan age = clock.Elapsed - row.Acknowledged;
                Freshness.Add(age);
                FreshnessMs.Add(row.Acknowledged, age.TotalMilliseconds);
            }
            else
            {
                lock (recording)
                {
                    measurement.AddFailure(look.Problem);
                }
            }

            await Task.Delay(BetweenProbes, cancel);
        }
    }
}
