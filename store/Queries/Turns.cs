using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Store.Queries;

/// <summary>Limits how many requests do one kind of work at once.</summary>
/// <param name="work">Names that work for a refusal, in the plural.</param>
public sealed class Turns(int count, string work) : IDisposable
{
    private readonly SemaphoreSlim free = new(count);

    /// <returns>Null if none is free.</returns>
    public Turn? TryTake() => free.Wait(0) ? new Turn(free) : null;

    /// <exception cref="RefusedException">None became free in time.</exception>
    public async Task<Turn> TakeAsync(CancellationToken cancel)
    {
        if (await free.WaitAsync(QueryLimits.QueueTimeout, cancel))
        {
            return new Turn(free);
        }

        throw new RefusedException(
            Refusal.Busy,
            $"The store has {count} {work} at once, "
                + $"and this one's turn did not come in {Durations.Format(QueryLimits.QueueTimeout)}.",
            "Ask again later."
        );
    }

    public void Dispose() => free.Dispose();
}

/// <summary>One of some <see cref="Turns"/>, until it is disposed.</summary>
public sealed class Turn : IDisposable
{
    private static readonly Lock ThreadCount = new();

    private SemaphoreSlim? free;

    internal Turn(SemaphoreSlim free)
    {
        this.free = free;
        AddThreads(1);
    }

    public void Dispose()
    {
        if (Interlocked.Exchange(ref free, null) is { } turns)
        {
            AddThreads(-1);
            turns.Release();
        }
    }

    // ClickHouse's driver blocks a thread while it waits for rows, and the pool by itself adds only two in a second.
    private static void AddThreads(int count)
    {
        lock (ThreadCount)
        {
            ThreadPool.GetMinThreads(out int threads, out int ports);
            _ = ThreadPool.SetMinThreads(threads + count, ports);
        }
    }
}
