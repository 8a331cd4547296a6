namespace SciTS.Core;

/// <summary>
/// The pauses between attempts at something that keeps failing. Each is twice the last, up to a limit.
/// </summary>
public sealed class Backoff(TimeSpan first, TimeSpan max)
{
    private readonly TimeSpan first = first;
    private TimeSpan next = first;

    public Task WaitAsync(CancellationToken cancel)
    {
        TimeSpan pause = next;
        next = TimeSpan.FromTicks(Math.Min(2 * pause.Ticks, max.Ticks));
        return Task.Delay(pause, cancel);
    }

    public void Reset() => next = first;
}
