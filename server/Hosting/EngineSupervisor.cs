using System.Diagnostics;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Store.Shards;

namespace SciTS.Server.Hosting;

/// <summary>Starts the embedded ClickHouse again when it has ended, or has stopped answering.</summary>
internal sealed class EngineSupervisor(
    IManagedServer engine,
    ShardConnection connection,
    CumulativeCounter restarts,
    ILogger logger
) : BackgroundService
{
    private const int PingsInSilenceLimit = 24;

    private static readonly TimeSpan PollPeriod = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan MaxRetryPause = TimeSpan.FromSeconds(10);

    public TimeSpan SilenceLimit { get; init; } = TimeSpan.FromMinutes(2);

    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        while (true)
        {
            connection.ReportFailure(await WaitForFailureAsync(stoppingToken));
            logger.RestartingEngine(engine.LogTail());
            restarts.Add();
            await engine.StopAsync();
            await StartUntilItRunsAsync(stoppingToken);
        }
    }

    /// <returns>What has happened.</returns>
    private async Task<string> WaitForFailureAsync(CancellationToken cancel)
    {
        var silence = Stopwatch.StartNew();
        while (engine.IsRunning)
        {
            if (silence.Elapsed > SilenceLimit / PingsInSilenceLimit && await connection.AnswersAsync(cancel))
            {
                silence.Restart();
            }

            if (silence.Elapsed > SilenceLimit)
            {
                return $"The embedded engine has not answered for {Durations.Format(SilenceLimit)}.";
            }

            await Task.Delay(PollPeriod, cancel);
        }

        return "The embedded engine has ended.";
    }

    private async Task StartUntilItRunsAsync(CancellationToken cancel)
    {
        var backoff = new Backoff(PollPeriod, MaxRetryPause);
        string? loggedCause = null;
        while (true)
        {
            try
            {
                await engine.StartAsync(cancel);
                return;
            }
            catch (ScitsException error)
            {
                connection.ReportFailure("The embedded engine does not start.");
                string cause = error.Problem.Split('\n')[0];
                if (cause != loggedCause)
                {
                    loggedCause = cause;
                    logger.EngineDoesNotStart(error.Problem);
                }
            }

            await backoff.WaitAsync(cancel);
        }
    }
}
