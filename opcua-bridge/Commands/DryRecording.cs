using System.Diagnostics;
using Microsoft.Extensions.Logging.Abstractions;
using SciTS.Core.Recording;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Commands;

/// <summary>
/// <c>scits opcua check</c>: the real recording, until each variable has given a value, with nothing stored.
/// </summary>
public static class DryRecording
{
    private static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(50);

    public static async Task<ServerStatus> RunAsync(
        ServerSettings settings,
        string dataFolder,
        CancellationToken cancel
    )
    {
        DirectoryInfo scratch = Directory.CreateTempSubdirectory("scits-check-");
        var context = new BridgeContext(
            new NoSink(),
            dataFolder,
            scratch.FullName,
            new Dictionary<string, SensorChange>()
        );
        var recorder = new Recorder(settings with { Backfill = TimeSpan.Zero }, context, NullLogger.Instance)
        {
            LeavesForGood = true,
        };
        using var stop = new CancellationTokenSource();
        Task running = recorder.RunAsync(stop.Token);
        try
        {
            return await SettleAsync(recorder, settings.Access.Timeout + (2 * settings.Publishing), cancel);
        }
        finally
        {
            await stop.CancelAsync();
            await running;
            scratch.Delete(recursive: true);
        }
    }

    private static async Task<ServerStatus> SettleAsync(Recorder recorder, TimeSpan patience, CancellationToken cancel)
    {
        var waited = new Stopwatch();
        ServerStatus status = recorder.Status;
        while (status.State != ServerState.Disconnected && waited.Elapsed < patience)
        {
            if (status.IsConnected)
            {
                waited.Start();
                if (status.VariablesAwaited == 0)
                {
                    return status;
                }
            }

            await Task.Delay(CheckInterval, cancel);
            status = recorder.Status;
        }

        var silent = new Finding(
            $"{status.VariablesAwaited} variables have given no value.",
            "Look in the server's log, or try 'poll'.",
            IsFailure: true
        );
        if (status.IsConnected)
        {
            return status with { Findings = [.. status.Findings, silent] };
        }

        return status;
    }

    private sealed class NoSink : ILocalSink
    {
        public int AnnouncementRound => 1;

        public Task WriteAsync(Delivery delivery, CancellationToken cancel) => Task.CompletedTask;

        public Task<string?> CheckpointAsync(string source, CancellationToken cancel) => Task.FromResult<string?>(null);
    }
}
