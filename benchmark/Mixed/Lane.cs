using System.Diagnostics;
using System.Runtime.InteropServices;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Mixed;

/// <summary>When the database was handed an operation, and when it had finished it.</summary>
/// <param name="Passed">Only such are timed.</param>
internal readonly record struct Service(TimeSpan Sent, TimeSpan Ended, bool Passed);

/// <summary>Does one operation on one connection.</summary>
/// <returns>Null if there was nothing to do.</returns>
internal delegate ValueTask<Service?> Turn(int connection, long number, TimeSpan due);

/// <summary>
/// Operations that come due by the clock, whatever became of those before. Each is taken by the first free connection,
/// and its latency counts from when it was due. Those that wait are only a count, so a stall costs no memory.
/// </summary>
/// <param name="patience">When an operation has waited this long for a connection, the lane gives up.</param>
internal sealed partial class Lane(
    Stopwatch clock,
    long count,
    Func<long, TimeSpan> dueOf,
    TimeSpan patience,
    TimeSpan length
) : IDisposable
{
    private static readonly TimeSpan LongestSleep = TimeSpan.FromMilliseconds(50);

    private readonly SemaphoreSlim ready = new(0);
    private readonly Lock state = new();
    private readonly Latencies latency = new(),
        clientDelay = new(),
        withoutClient = new(),
        lateness = new();
    private long taken,
        finished,
        abandoned;
    private TimeSpan longestStall,
        stoppedAt;
    private bool gaveUp;
    private volatile bool stopped;

    public Timeline LatencyMs { get; } = new(length);

    public Timeline Backlog { get; } = new(length);

    /// <summary>The operations that were begun. They are the first ones, with no gap.</summary>
    public long Taken => taken;

    /// <summary>Is called when the lane ends before its last operation.</summary>
    public Action EndedEarly { get; set; } = () => { };

    public async Task RunAsync(int connections, Turn turn, CancellationToken cancel)
    {
        await using CancellationTokenRegistration stopping = cancel.Register(Stop);

        // A thread of its own, because the runtime's timers tick only every few milliseconds.
        Task timer = Task.Factory.StartNew(
            () => Release(connections),
            CancellationToken.None,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default
        );
        await Task.WhenAll([
            timer,
            .. Enumerable
                .Range(0, connections)
                .Select(connection => Task.Run(() => WorkAsync(connection, turn), CancellationToken.None)),
        ]);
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

    public LaneFigures Figures() =>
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
        for (long number = 0; number < count && !stopped; )
        {
            TimeSpan due = dueOf(number);
            TimeSpan now = clock.Elapsed;
            if (now < due)
            {
                double nap = Math.Ceiling(Math.Min((due - now).TotalMicroseconds, LongestSleep.TotalMicroseconds));
                _ = Sleep((uint)nap);
                longestStall = Later(longestStall, clock.Elapsed - now - TimeSpan.FromMicroseconds(nap));
                continue;
            }

            longestStall = Later(longestStall, now - due);
            number++;
            Backlog.Add(due, number - Volatile.Read(ref finished));
            ready.Release();
        }

        // One more wakes each connection to find that nothing is left.
        ready.Release(connections);
    }

    private async Task WorkAsync(int connection, Turn turn)
    {
        // The second is when it would be free if the client cost nothing.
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
                Service? done = await turn(connection, number, due);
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

            // Whatever stopped the lane, leaving out those that were never begun would hide the worst of its stall.
            now = clock.Elapsed;
            for (long number = taken + abandoned; number < count && dueOf(number) <= stoppedAt; number++, abandoned++)
            {
                Record(dueOf(number), new Service(now, now, Passed: true), Later(dueOf(number), ideallyFree));
            }
        }

        EndedEarly();
        return null;
    }

    private void Record(TimeSpan due, Service service, TimeSpan idealEnd)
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
