using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Ingest.Store;

/// <summary>Starts the embedded ClickHouse again when it has ended, or has stopped answering.</summary>
internal sealed class EngineSupervisor(
    IManagedServer engine,
    StoreConnection store,
    Counters counters,
    Action<string> log
)
{
    private static readonly TimeSpan Look = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan LongestRetry = TimeSpan.FromSeconds(10);

    public TimeSpan SilenceLimit { get; init; } = TimeSpan.FromMinutes(2);

    public async Task RunAsync(CancellationToken cancel)
    {
        while (true)
        {
            string what = await WatchAsync(cancel);
            store.Fails($"The embedded engine {what}.");
            log(
                "Starting the embedded engine "
                    + $"again.{(engine.LogTail() is { Length: > 0 } tail ? $" Its log ends:\n{tail}" : "")}"
            );
            counters.EngineRestarts.Add();
            await engine.StopAsync();
            await StartAsync(cancel);
        }
    }

    /// <summary>Returns when it runs.</summary>
    private async Task StartAsync(CancellationToken cancel)
    {
        string? said = null;
        for (TimeSpan retry = Look; ; retry = 2 * retry < LongestRetry ? 2 * retry : LongestRetry)
        {
            try
            {
                await engine.StartAsync(cancel);
                return;
            }
            catch (ScitsException error)
            {
                string cause = error.Problem.Split('\n')[0];
                store.Fails("The embedded engine does not start.");
                if (cause != said)
                {
                    said = cause;
                    log($"{error.Problem}\nIt is tried again.");
                }
            }

            await Task.Delay(retry, cancel);
        }
    }

    private async Task<string> WatchAsync(CancellationToken cancel)
    {
        var silence = Stopwatch.StartNew();
        for (; engine.IsRunning; await Task.Delay(Look, cancel))
        {
            if (silence.Elapsed > SilenceLimit / 24 && await store.AnswersAsync(cancel))
            {
                silence.Restart();
            }
            else if (silence.Elapsed > SilenceLimit)
            {
                return $"has not answered for {Durations.Format(SilenceLimit)}";
            }
        }

        return "has ended";
    }
}
