using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// Retries requests to the store, so that an import survives a restart of the server or a full spool.
/// </summary>
/// <param name="retryTime">How long the store may make no progress.</param>
internal sealed class RetryingStore(IRemoteStore client, Action<string> say, TimeSpan retryTime)
{
    public static readonly TimeSpan DefaultRetryTime = TimeSpan.FromMinutes(10);

    private static readonly TimeSpan RequestTimeout = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan MaxPause = TimeSpan.FromSeconds(5);

    private bool hasAnswered;
    private long setAsideBefore;

    /// <summary>Notes how many samples the store has set aside so far.</summary>
    /// <returns>How long it keeps raw samples. Null for ever.</returns>
    public async Task<TimeSpan?> ConnectAsync(CancellationToken cancel)
    {
        FlushReply reply = await RetryAsync(limit => client.FlushAsync(position: 0, limit), cancel);
        setAsideBefore = reply.SamplesSetAside;
        return reply.RawRetentionSeconds is { } seconds ? TimeSpan.FromSeconds(seconds) : null;
    }

    public Task WriteAsync(Delivery delivery, CancellationToken cancel) =>
        RetryAsync(
            async limit =>
            {
                await client.WriteAsync(delivery, limit);
                return true;
            },
            cancel
        );

    public Task<ImportCounts> ImportCountsAsync(long run, CancellationToken cancel) =>
        RetryAsync(limit => client.ImportCountsAsync(run, limit), cancel);

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel) =>
        RetryAsync(limit => client.UnitsAsync(sensors, limit), cancel);

    public async Task WaitUntilQueryableAsync(CancellationToken cancel)
    {
        FlushReply reply = await RetryAsync(limit => client.FlushAsync(position: null, limit), cancel);
        long position = reply.Position;
        string? said = null;
        var stalled = Stopwatch.StartNew();
        while (reply.UnsentBytes > 0)
        {
            if (reply.Trouble is not null && reply.Trouble != said)
            {
                said = reply.Trouble;
                say($"the samples are safe in the store's spool, but cannot be queried yet: {said}");
            }

            if (stalled.Elapsed > retryTime)
            {
                string problem =
                    "The samples are safe in the store's spool, "
                    + $"but ClickHouse has taken none for {Durations.Format(retryTime)}. {reply.Trouble}";
                throw new RunException(
                    problem.TrimEnd(),
                    "They can be queried once it does. They need not be imported again."
                );
            }

            long unsent = reply.UnsentBytes;
            reply = await RetryAsync(limit => client.FlushAsync(position, limit), cancel);
            if (reply.UnsentBytes < unsent)
            {
                stalled = Stopwatch.StartNew();
            }
        }

        // A lower count than before means that the server has restarted, and has counted from zero.
        long setAside = reply.SamplesSetAside;
        if (setAside >= setAsideBefore)
        {
            setAside -= setAsideBefore;
        }

        if (setAside > 0)
        {
            throw new RunException(
                $"The store set {MessageText.Count(setAside, "sample")} aside during this import. "
                    + "They cannot be queried, and may be from these files.",
                "The server's log says why, and where they are kept."
            );
        }
    }

    private async Task<T> RetryAsync<T>(Func<CancellationToken, Task<T>> ask, CancellationToken cancel)
    {
        var waited = Stopwatch.StartNew();
        Refusal? said = null;
        var pause = TimeSpan.FromMilliseconds(100);
        while (true)
        {
            try
            {
                T answer = await WithTimeoutAsync(ask, cancel);
                hasAnswered = true;
                return answer;
            }
            catch (RefusedException refusal)
                when (refusal.IsTemporary && (hasAnswered || refusal.Cause != Refusal.StoreAway))
            {
                if (waited.Elapsed > retryTime)
                {
                    throw new RunException(
                        $"The import gives up after {Durations.Format(retryTime)}. {refusal.Problem}",
                        $"{refusal.Remedy} Then run the same command again: it doubles nothing."
                    );
                }

                if (said != refusal.Cause)
                {
                    said = refusal.Cause;
                    say($"{refusal.Problem.TrimEnd('.')}. Trying again for up to {Durations.Format(retryTime)}.");
                }
            }

            await Task.Delay(pause, cancel);
            pause = TimeSpan.FromTicks(Math.Min(2 * pause.Ticks, MaxPause.Ticks));
        }
    }

    private static async Task<T> WithTimeoutAsync<T>(Func<CancellationToken, Task<T>> ask, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(RequestTimeout);
        try
        {
            return await ask(limit.Token);
        }
        catch (OperationCanceledException) when (!cancel.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"The store gave no answer in {Durations.Format(RequestTimeout)}.",
                "Check 'scits serve' and the network."
            );
        }
    }
}
