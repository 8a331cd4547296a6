using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// The store, for an import that outlasts a restart or a full spool. Only deliveries with a checkpoint are safe to
/// repeat.
/// </summary>
/// <param name="patience">How long the store may make no progress.</param>
internal sealed class PatientStore(IRemoteStore client, Action<string> say, TimeSpan patience) : ISampleSink
{
    public static readonly TimeSpan UsualPatience = TimeSpan.FromMinutes(10);

    private static readonly TimeSpan LongestAnswer = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(5);

    private bool hasAnswered;
    private long setAsideBefore;

    /// <summary>Notes how many samples the store has set aside so far.</summary>
    /// <returns>How long it keeps raw samples. Null for ever.</returns>
    public async Task<TimeSpan?> GreetAsync(CancellationToken cancel)
    {
        FlushReply reply = await AskAsync(limit => client.FlushAsync(position: 0, limit), cancel);
        setAsideBefore = reply.SamplesSetAside;
        return reply.RawRetentionSeconds is { } seconds ? TimeSpan.FromSeconds(seconds) : null;
    }

    public Task WriteAsync(Delivery delivery, CancellationToken cancel) =>
        AskAsync(
            async limit =>
            {
                await client.WriteAsync(delivery, limit);
                return true;
            },
            cancel
        );

    public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        AskAsync(limit => client.CheckpointAsync(source, limit), cancel);

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel) =>
        AskAsync(limit => client.UnitsAsync(sensors, limit), cancel);

    public async Task WaitUntilQueryableAsync(CancellationToken cancel)
    {
        FlushReply reply = await AskAsync(limit => client.FlushAsync(position: null, limit), cancel);
        long position = reply.Position;
        string? said = null;
        var stalled = Stopwatch.StartNew();
        while (reply.UnsentBytes > 0)
        {
            if (reply.Trouble is not null && reply.Trouble != said)
            {
                say($"the samples are safe in the store's spool, but cannot be queried yet: {said = reply.Trouble}");
            }

            if (stalled.Elapsed > patience)
            {
                throw new RunException(
                    $"The samples are safe in the store's spool, but ClickHouse has taken none for {Durations.Format(patience)}. {reply.Trouble}".TrimEnd(),
                    "They can be queried once it does. They need not be imported again."
                );
            }

            long unsent = reply.UnsentBytes;
            reply = await AskAsync(limit => client.FlushAsync(position, limit), cancel);
            if (reply.UnsentBytes < unsent)
            {
                stalled = Stopwatch.StartNew();
            }
        }

        // The count begins anew when the server does.
        long setAside = reply.SamplesSetAside - (reply.SamplesSetAside < setAsideBefore ? 0 : setAsideBefore);
        if (setAside > 0)
        {
            throw new RunException(
                $"The store set {Words.Count(setAside, "sample")} aside during this import. "
                    + "They cannot be queried, and may be from these files.",
                "The server's log says why, and where they are kept."
            );
        }
    }

    private async Task<T> AskAsync<T>(Func<CancellationToken, Task<T>> ask, CancellationToken cancel)
    {
        var waited = Stopwatch.StartNew();
        Refusal? said = null;
        for (var pause = TimeSpan.FromMilliseconds(100); ; pause = pause * 2 < LongestPause ? pause * 2 : LongestPause)
        {
            try
            {
                T answer = await InTimeAsync(ask, cancel);
                hasAnswered = true;
                return answer;
            }
            catch (RefusedException refusal)
                when (refusal.IsTemporary && (hasAnswered || refusal.Cause != Refusal.StoreAway))
            {
                if (waited.Elapsed > patience)
                {
                    throw new RunException(
                        $"The import gives up after {Durations.Format(patience)}. {refusal.Problem}",
                        $"{refusal.Remedy} Then run the same command again: it goes on where it stopped, "
                            + "and doubles nothing."
                    );
                }

                if (said != refusal.Cause)
                {
                    said = refusal.Cause;
                    say($"{refusal.Problem.TrimEnd('.')}. Trying again for up to {Durations.Format(patience)}.");
                }
            }

            await Task.Delay(pause, cancel);
        }
    }

    private static async Task<T> InTimeAsync<T>(Func<CancellationToken, Task<T>> ask, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(LongestAnswer);
        try
        {
            return await ask(limit.Token);
        }
        catch (OperationCanceledException) when (!cancel.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"The store gave no answer in {Durations.Format(LongestAnswer)}.",
                "Check 'scits serve' and the network."
            );
        }
    }
}
