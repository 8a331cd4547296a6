using System.Diagnostics;

namespace SciTS.Dashboards;

/// <summary>
/// Lets those who ask for the same thing share one computation, while it runs and for a while after it began. Failures
/// are not kept, and work that nobody waits for any longer is cancelled.
/// </summary>
/// <param name="maxBytes">Beyond this, the oldest results are forgotten.</param>
/// <param name="bytesOf">The size of a result.</param>
internal sealed class SharedWork<T>(long maxBytes, Func<T, long> bytesOf)
{
    /// <summary>No result is kept for longer.</summary>
    private static readonly TimeSpan Lifetime = TimeSpan.FromSeconds(30);

    private const int BytesPerEntry = 500;

    private readonly Lock gate = new();
    private readonly Dictionary<string, LinkedListNode<Work>> byKey = [];
    private readonly LinkedList<Work> oldestFirst = [];
    private long bytes;

    /// <param name="maxAge">How long ago the work may have begun, given how long it took or has taken so far.</param>
    public async Task<T> GetAsync(
        string key,
        Func<TimeSpan, TimeSpan> maxAge,
        Func<CancellationToken, Task<T>> compute,
        CancellationToken cancel
    )
    {
        Work work;
        lock (gate)
        {
            Trim();
            work =
                byKey.GetValueOrDefault(key)?.Value is { } known && known.Age < maxAge(known.Took ?? known.Age)
                    ? known
                    : Begin(key, compute);
            work.Waiting++;
        }

        try
        {
            return await work.Result.WaitAsync(cancel);
        }
        finally
        {
            await LeaveAsync(work);
        }
    }

    private Work Begin(string key, Func<CancellationToken, Task<T>> compute)
    {
        if (byKey.TryGetValue(key, out LinkedListNode<Work>? outdated))
        {
            Forget(outdated.Value);
        }

        var work = new Work(key);
        byKey[key] = oldestFirst.AddLast(work);
        work.Result = Task.Run(() => RunAsync(work, compute));
        return work;
    }

    private async Task<T> RunAsync(Work work, Func<CancellationToken, Task<T>> compute)
    {
        T result = await compute(work.Abandoned.Token);
        lock (gate)
        {
            work.Took = work.Age;
            if (IsKept(work))
            {
                work.Bytes = BytesPerEntry + (sizeof(char) * work.Key.Length) + bytesOf(result);
                bytes += work.Bytes;
                Trim();
            }
        }

        return result;
    }

    private async Task LeaveAsync(Work work)
    {
        lock (gate)
        {
            work.Waiting--;
            if (work.Waiting > 0 || work.Took is not null)
            {
                return;
            }

            Forget(work);
        }

        await work.Abandoned.CancelAsync();
    }

    private void Trim()
    {
        while (oldestFirst.First?.Value is { } oldest && (bytes > maxBytes || oldest.Age > Lifetime))
        {
            Forget(oldest);
        }
    }

    private bool IsKept(Work work) => byKey.GetValueOrDefault(work.Key)?.Value == work;

    private void Forget(Work work)
    {
        if (IsKept(work) && byKey.Remove(work.Key, out LinkedListNode<Work>? node))
        {
            oldestFirst.Remove(node);
            bytes -= work.Bytes;
        }
    }

    private sealed class Work(string key)
    {
        private readonly long begun = Stopwatch.GetTimestamp();

        public string Key => key;

        public TimeSpan Age => Stopwatch.GetElapsedTime(begun);

        /// <summary>It has no timer and no link, and so nothing to dispose.</summary>
        public CancellationTokenSource Abandoned { get; } = new();

        public Task<T> Result { get; set; } = null!;

        /// <summary>Is null unless it has succeeded.</summary>
        public TimeSpan? Took { get; set; }

        public int Waiting { get; set; }

        public long Bytes { get; set; }
    }
}
