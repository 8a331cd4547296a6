namespace SciTS.OpcUa.Protocol;

/// <summary>
/// One server's thread. It runs that server's asynchronous code and open62541's event loop in turns, so nothing that
/// belongs to a server needs a lock, and a call that blocks holds up no other server.
/// </summary>
internal sealed class EventLoop : SynchronizationContext
{
    // open62541's loop cannot be woken, so this is the longest that work from another thread waits.
    private const uint TurnMilliseconds = 10;

    private readonly Queue<(SendOrPostCallback Run, object? State)> ready = [];

    public static EventLoop OfThisThread => (EventLoop)Current!;

    /// <summary>The connection whose socket it serves.</summary>
    public Connection? Served { get; set; }

    public static Task<T> RunAsync<T>(Func<Task<T>> work)
    {
        var done = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
        new Thread(() => done.SetFromTask(new EventLoop().RunUntilDone(work)))
        {
            Name = "opcua",
            IsBackground = true,
        }.Start();
        return done.Task;
    }

    public override void Post(SendOrPostCallback d, object? state)
    {
        lock (ready)
        {
            ready.Enqueue((d, state));
            Monitor.Pulse(ready);
        }
    }

    private Task<T> RunUntilDone<T>(Func<Task<T>> work)
    {
        SetSynchronizationContext(this);
        Task<T> task = work();

        // Wakes the loop, should the task end on another thread.
        task.GetAwaiter().OnCompleted(() => { });
        while (!task.IsCompleted)
        {
            Served?.Serve(ready.Count > 0 ? 0 : TurnMilliseconds);
            foreach ((SendOrPostCallback run, object? state) in TakeReady(wait: Served is null))
            {
                run(state);
            }
        }

        return task;
    }

    private (SendOrPostCallback, object?)[] TakeReady(bool wait)
    {
        lock (ready)
        {
            if (wait && ready.Count == 0)
            {
                Monitor.Wait(ready);
            }

            (SendOrPostCallback, object?)[] taken = [.. ready];
            ready.Clear();
            return taken;
        }
    }
}
