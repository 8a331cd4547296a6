using System.Diagnostics;

namespace SciTS.Ingest;

/// <summary>Wakes all who wait for a condition, whenever it may have changed.</summary>
internal sealed class Pulse
{
    private TaskCompletionSource next = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void Send() =>
        Interlocked.Exchange(ref next, new(TaskCreationOptions.RunContinuationsAsynchronously)).SetResult();

    /// <returns>False if the time ran out.</returns>
    public async ValueTask<bool> UntilAsync(Func<bool> condition, TimeSpan limit, CancellationToken cancel)
    {
        for (long started = Stopwatch.GetTimestamp(); ; )
        {
            Task changed = Volatile.Read(ref next).Task;
            TimeSpan left = limit - Stopwatch.GetElapsedTime(started);
            bool met = condition();
            if (met || left < TimeSpan.FromMilliseconds(1))
            {
                return met;
            }

            await changed.WaitAsync(left, cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            cancel.ThrowIfCancellationRequested();
        }
    }
}
