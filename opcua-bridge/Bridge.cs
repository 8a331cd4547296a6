using System.Diagnostics.Metrics;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa;

/// <summary>Records the OPC UA servers of the settings, each by itself, and follows changes of that list.</summary>
public sealed class Bridge : ISource
{
    private static readonly TimeSpan PollPeriod = TimeSpan.FromMilliseconds(200);

    // A thread may be blocked in open62541, sending on a dead link.
    private static readonly TimeSpan StopTimeout = TimeSpan.FromSeconds(5);

    private readonly string dataFolder;
    private readonly string host;
    private readonly Dictionary<string, SensorChange> describedSensors;
    private readonly ILogger logger;
    private readonly Dictionary<string, RunningRecorder> running = [];
    private volatile IReadOnlyList<ServerSettings> wantedServers;
    private volatile Recorder[] recorders = [];
    private volatile string? settingsProblem;

    /// <param name="host">The <c>host</c> tag of the bridge's own sensors.</param>
    /// <param name="describedSensors">The sensors that the settings describe themselves.</param>
    public Bridge(
        IReadOnlyList<ServerSettings> servers,
        string dataFolder,
        string host,
        IEnumerable<SensorChange> describedSensors,
        ILogger logger,
        IMeterFactory meters
    )
    {
        wantedServers = servers;
        this.dataFolder = dataFolder;
        this.host = host;
        this.describedSensors = describedSensors.ToDictionary(sensor => sensor.Name);
        this.logger = logger;

        Meter meter = meters.Create(new MeterOptions("SciTS.OpcUa"));
        foreach (BridgeFigure figure in BridgeFigure.All)
        {
            figure.Publish(meter, () => Status.Servers);
        }
    }

    public string Name => ServerSettings.Key;

    public BridgeStatus Status => new([.. recorders.Select(recorder => recorder.Status)], settingsProblem);

    object ISource.Status => Status;

    /// <summary>
    /// Takes up new settings. Variables whose settings stay the same are not interrupted. Any thread may call it.
    /// </summary>
    public void Apply(IReadOnlyList<ServerSettings> servers)
    {
        wantedServers = servers;
        settingsProblem = null;
    }

    /// <summary>Shows in the status that new settings were not taken up.</summary>
    public void Refuse(ScitsException problem) => settingsProblem = $"{problem.Problem} {problem.Remedy}";

    public async Task RunAsync(ILocalSink sink, CancellationToken cancel)
    {
        var context = new BridgeContext(sink, dataFolder, dataFolder, describedSensors);
        var health = new HealthSensors(sink, host);
        IReadOnlyList<ServerSettings>? appliedServers = null;
        while (!cancel.IsCancellationRequested)
        {
            IReadOnlyList<ServerSettings> servers = wantedServers;
            if (!ReferenceEquals(servers, appliedServers))
            {
                await AdjustAsync(servers, context, health, cancel);
                appliedServers = servers;
            }

            foreach (Recorder recorder in recorders)
            {
                await health.WriteAsync(recorder.Status);
            }

            await Task.Delay(PollPeriod, cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }

        await Task.WhenAll(running.Values.Select(WaitForStopAsync));
        foreach (RunningRecorder stopped in running.Values)
        {
            await health.WriteAsync(StatusAfterStop(stopped));
        }
    }

    private static async Task WaitForStopAsync(RunningRecorder one)
    {
        await one.Stop.CancelAsync();
        await Task.WhenAny(one.Task, Task.Delay(StopTimeout));
    }

    private static ServerStatus StatusAfterStop(RunningRecorder one) =>
        one.Recorder.Status with
        {
            State = ServerState.Disconnected,
            ClockSkewSeconds = null,
        };

    private async Task AdjustAsync(
        IReadOnlyList<ServerSettings> servers,
        BridgeContext context,
        HealthSensors health,
        CancellationToken cancel
    )
    {
        if (servers.Count > 0 && !await TryLoadLibraryAsync(cancel))
        {
            return;
        }

        foreach ((string name, RunningRecorder one) in running)
        {
            bool isWanted = servers.Any(server => server.Name == name);
            if (!isWanted && !one.Stop.IsCancellationRequested)
            {
                LoggerOf(name).ServerRemoved();
                one.Recorder.LeavesForGood = true;
                await WaitForStopAsync(one);
                await health.WriteAsync(StatusAfterStop(one));
            }
        }

        recorders = [.. servers.Select(server => StartOrUpdate(server, context))];
    }

    private async Task<bool> TryLoadLibraryAsync(CancellationToken cancel)
    {
        try
        {
            await NativeParts.EnsureAsync(cancel);
            return true;
        }
        catch (RunException problem)
        {
            logger.LibraryMissing(problem.Problem, problem.Remedy);
            Refuse(problem);
            return false;
        }
    }

    private Recorder StartOrUpdate(ServerSettings server, BridgeContext context)
    {
        RunningRecorder? earlier = running.GetValueOrDefault(server.Name);
        if (earlier is { Stop.IsCancellationRequested: false })
        {
            earlier.Recorder.Settings = server;
            return earlier.Recorder;
        }

        var recorder = new Recorder(server, context, LoggerOf(server.Name));
        var stop = new CancellationTokenSource();
        running[server.Name] = new RunningRecorder(recorder, stop, RunAfterAsync(earlier, recorder, stop.Token));
        return recorder;
    }

    // Two recorders must never write one journal.
    private static async Task RunAfterAsync(RunningRecorder? earlier, Recorder recorder, CancellationToken cancel)
    {
        if (earlier is not null)
        {
            await earlier.Task;
        }

        await recorder.RunAsync(cancel);
    }

    private PrefixLogger LoggerOf(string server) => new(logger, $"OPC UA {server}");

    private sealed record RunningRecorder(Recorder Recorder, CancellationTokenSource Stop, Task Task);
}
