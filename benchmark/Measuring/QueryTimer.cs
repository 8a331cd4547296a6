using System.Diagnostics;
using SciTS.Benchmark.Targets;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Measuring;

/// <summary>The result of asking one question.</summary>
/// <param name="Answer">Null if the query failed.</param>
/// <param name="Problem">Why it failed.</param>
internal readonly record struct QueryOutcome(List<AnswerRow>? Answer, string? Problem, TimeSpan Latency);

/// <summary>Asks and times questions on one connection, which it opens again after a failure.</summary>
internal sealed class QueryTimer(TargetSession session, string database) : IAsyncDisposable
{
    // With a long timeout, a query that always times out would otherwise hold the run up for hours.
    private const int FailuresToGiveUp = 3;

    private IQuestionReader? reader;
    private int failuresInARow;

    public bool GivenUp => failuresInARow >= FailuresToGiveUp;

    /// <summary>Call this before a timed question, or its latency includes the login.</summary>
    public async Task<IQuestionReader> ConnectAsync(CancellationToken cancel)
    {
        reader ??= await TargetSession.LoginAsync(limit => session.Target.OpenReaderAsync(database, limit), cancel);
        return reader;
    }

    public async Task<QueryOutcome> AskAsync(Question question, CancellationToken cancel)
    {
        long started = Stopwatch.GetTimestamp();
        try
        {
            IQuestionReader connected = await ConnectAsync(cancel);
            List<AnswerRow> answer = await session.WithTimeoutAsync(
                limit => connected.AskAsync(question, limit),
                cancel
            );
            failuresInARow = 0;
            return new QueryOutcome(answer, Problem: null, Stopwatch.GetElapsedTime(started));
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            failuresInARow++;
            await DisposeAsync();
            return new QueryOutcome(Answer: null, session.Explain(error), Stopwatch.GetElapsedTime(started));
        }
    }

    /// <summary>Disconnects. The next question connects again.</summary>
    public async ValueTask DisposeAsync()
    {
        await TargetSession.CloseAsync(reader);
        reader = null;
    }
}
