using System.Diagnostics;
using System.Runtime.InteropServices;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Mixed;

/// <summary>When the database was handed an operation, and when it had finished it.</summary>
/// <param name="Passed">Only operations that passed are timed.</param>
internal readonly record struct ServiceTime(TimeSpan Sent, TimeSpan Ended, bool Passed);

/// <summary>Does one operation on one connection.</summary>
/// <returns>Null if there was nothing to do.</returns>
internal delegate ValueTask<ServiceTime?> RunOperation(int connection, long number, TimeSpan due);

/// <summary>
/// Starts operations on a fixed schedule, whether or not earlier ones have finished. The first free connection takes
/// each one, and its latency counts from when it was due. Waiting operations are only counted, so a stall costs no
/// memory.
/// </summary>
/// <param name="patience">The driver gives up when an operation has waited this long for a connection.</param>
internal sealed partial class OpenLoopDriver(
    Stopwatch clock,
    long count,
    Func<long, TimeSpan> dueOf,
    TimeSpan patience,
    TimeSpan length
) : IDisposable
{
    private static readonly TimeSpan MaxSleep = TimeSpan.FromMilliseconds(50);

    private readonly SemaphoreSlim ready = new(0);
    private readonly Lock state = new();
    private readonly Latencies latency = new();
    private readonly Latencies clientDelay = new();
    private readonly Latencies withoutClient = new();
    private readonly Latencies lateness = new();
    private long taken;
    private long finished;
    private long abandoned;
    private TimeSpan longestStall;
    private TimeSpan stoppedAt;
    private bool gaveUp;
    private volatile bool stopped;

    public Timeline LatencyMs { get; } = new(length);

    public Timeline Backlog { get; } = new(length);

    /// <summary>The number of operations that were begun. They are always the first ones, with no gap.</summary>
    public long Taken => taken;

    /// <summary>Called when the driver ends before its last operation.</summary>
    public Action EndedEarly { get; set; } = () => { };

    public async Task RunAsync(int connections, RunOperation runOperation, CancellationToken cancel)
    {
        await using CancellationTokenRegistration stopping = cancel.Register(Stop);

        // The schedule gets a thread of its own, because the runtime's timers tick only every few milliseconds.
        Task timer = Task.Factory.StartNew(
            () => Release(connections),
            CancellationToken.None,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default
        );
        IEnumerable<Task> workers = Enumerable
            .Range(0, connections)
            .Select(connection => Task.Run(() => WorkAsync(connection, runOperation), CancellationToken.None));
        await Task.WhenAll([timer, .. workers]);
    }

    /// <summary>No further operation is begun.</summary>
    public void Stop()
    {
        lock (state)
        {
            if (!stopped)
            {
                stoppedAt = clock.Elapsed;
            }

            stopped = true;
        }
    }

    public OperationFigures Figures() =>
        new(
            abandoned,
            latency.Summarise(),
            clientDelay.Summarise(),
            withoutClient.Summarise(),
            lateness.Summarise(),
            longestStall.TotalMilliseconds,
            (long)Backlog.Highest
        )
        {
            GaveUp = gaveUp,
        };

    public void Dispose() => ready.Dispose();

    private static TimeSpan Later(TimeSpan one, TimeSpan other) => one > other ? one : other;

    [LibraryImport("libc", EntryPoint = "usleep")]
    private static partial int Sleep(uint microseconds);

    private void Release(int connections)
    {
        long number = 0;
        while (number < count && !stopped)
        {
            TimeSpan due = dueOf(number);
            TimeSpan now = clock.Elapsed;
            if (now < due)
            {
                double nap = Math.Ceiling(Math.Min((due - now).TotalMicroseconds, MaxSleep.TotalMicroseconds));
                _ = Sleep((uint)nap);
                longestStall = Later(longestStall, clock.Elapsed - now - TimeSpan.FromMicroseconds(nap));
                continue;
            }

            longestStall = Later(longestStall, now - due);
            number++;
            Backlog.Add(due, number - Volatile.Read(ref finished));
            ready.Release();
        }

        // Each connection is woken once more, finds nothing left, and ends.
        ready.Release(connections);
    }

    private async Task WorkAsync(int connection, RunOperation runOperation)
    {
        // The connection would be free at ideallyFree if the client itself took no time.
        TimeSpan free = TimeSpan.Zero;
        TimeSpan ideallyFree = TimeSpan.Zero;
        try
        {
            while (true)
            {
                await ready.WaitAsync();
                if (Take(free, ideallyFree) is not { } number)
                {
                    return;
                }

                TimeSpan due = dueOf(number);
                ServiceTime? done = await runOperation(connection, number, due);
                Interlocked.Increment(ref finished);
                free = clock.Elapsed;
                if (done is { } service)
                {
                    ideallyFree = Later(due, ideallyFree) + (service.Ended - service.Sent);
                    Record(due, service, ideallyFree);
                }
            }
        }
        catch
        {
            Stop();
            EndedEarly();
            throw;
        }
    }

    private long? Take(TimeSpan free, TimeSpan ideallyFree)
    {
        lock (state)
        {
            if (taken == count)
            {
                return null;
            }

            TimeSpan due = dueOf(taken);
            TimeSpan now = clock.Elapsed;
            if (!stopped && now - due <= patience)
            {
                lateness.Add(now - Later(due, free));
                return taken++;
            }

            gaveUp |= !stopped;
            Stop();

            AbandonWaiting(ideallyFree);
        }

        EndedEarly();
        return null;
    }

    // Operations that never began count with the time that they waited. Leaving them out would hide the worst of a
    // stall.
    private void AbandonWaiting(TimeSpan ideallyFree)
    {
        TimeSpan now = clock.Elapsed;
        for (long number = taken + abandoned; number < count && dueOf(number) <= stoppedAt; number++)
        {
            Record(dueOf(number), new ServiceTime(now, now, Passed: true), Later(dueOf(number), ideallyFree));
            abandoned++;
        }
    }

    private void Record(TimeSpan due, ServiceTime service, TimeSpan idealEnd)
    {
        if (!service.Passed)
        {
            return;
        }

        lock (state)
        {
            latency.Add(service.Ended - due);
            clientDelay.Add(Later(TimeSpan.Zero, service.Ended - idealEnd));
            withoutClient.Add(idealEnd - due);
            LatencyMs.Add(due, (service.Ended - due).TotalMilliseconds);
        }
    }
}
