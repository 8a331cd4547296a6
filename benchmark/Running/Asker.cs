using SciTS.Benchmark.Targets;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Running;

/// <summary>One reader's connection, which is made anew after a failure.</summary>
internal sealed class Asker(TargetSession session, string database) : IAsyncDisposable
{
    // With a long timeout, a query that always times out would otherwise hold the run up for hours.
    private const int FailuresToGiveUp = 3;

    private IQuestionReader? reader;
    private int failuresInARow;

    public bool GivenUp => failuresInARow >= FailuresToGiveUp;

    public async Task<IQuestionReader> ConnectAsync(CancellationToken cancel) =>
        reader ??= await TargetSession.LoginAsync(limit => session.Target.OpenReaderAsync(database, limit), cancel);

    /// <returns>The answer, or why there is none.</returns>
    public async Task<(List<AnswerRow>? Answer, string? Problem)> AskAsync(Question question, CancellationToken cancel)
    {
        try
        {
            IQuestionReader connected = await ConnectAsync(cancel);
            List<AnswerRow> answer = await session.WithinAsync(limit => connected.AskAsync(question, limit), cancel);
            failuresInARow = 0;
            return (answer, null);
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            failuresInARow++;
            await DisposeAsync();
            return (null, session.Explain(error));
        }
    }

    /// <summary>Disconnects. The next question connects again.</summary>
    public async ValueTask DisposeAsync()
    {
        await TargetSession.CloseAsync(reader);
        reader = null;
    }
}
