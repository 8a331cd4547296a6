using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa;

/// <summary>Records the OPC UA servers of the settings, each by itself, and follows changes of that list.</summary>
/// <param name="host">The <c>host</c> tag of its own sensors.</param>
/// <param name="described">The sensors that the settings describe themselves.</param>
public sealed class Bridge(
    IReadOnlyList<ServerSettings> servers,
    string dataFolder,
    string host,
    IEnumerable<SensorChange> described,
    Action<string> log
) : ISource
{
    private static readonly TimeSpan Turn = TimeSpan.FromMilliseconds(200);

    // A thread may be blocked in open62541, sending on a dead link.
    private static readonly TimeSpan StopLimit = TimeSpan.FromSeconds(5);

    private readonly Dictionary<string, Running> running = [];
    private volatile IReadOnlyList<ServerSettings> wanted = servers;
    private volatile Recorder[] recorders = [];
    private volatile string? settingsProblem;

    public string Name => ServerSettings.Key;

    public BridgeStatus Status => new([.. recorders.Select(recorder => recorder.Status)], settingsProblem);

    object ISource.Status => Status;

    /// <summary>
    /// Takes up new settings. Variables whose settings stay the same are not interrupted. Any thread may call it.
    /// </summary>
    public void Apply(IReadOnlyList<ServerSettings> changed)
    {
        wanted = changed;
        settingsProblem = null;
    }

    /// <summary>Shows in the status that new settings were not taken up.</summary>
    public void Refuse(ScitsException problem) => settingsProblem = $"{problem.Problem} {problem.Remedy}";

    public async Task RunAsync(ILocalSink sink, CancellationToken cancel)
    {
        var around = new Surroundings(sink, dataFolder, dataFolder, described.ToDictionary(sensor => sensor.Name));
        var health = new Health(sink, host);
        for (
            IReadOnlyList<ServerSettings>? applied = null;
            !cancel.IsCancellationRequested;
            await Task.WhenAny(Task.Delay(Turn, cancel))
        )
        {
            if (!ReferenceEquals(applied, wanted))
            {
                applied = await AdjustAsync(wanted, around, health, cancel);
            }

            foreach (Recorder recorder in recorders)
            {
                await health.WriteAsync(recorder.Status);
            }
        }

        await Task.WhenAll(running.Values.Select(one => StopAsync(one, health)));
    }

    private static async Task StopAsync(Running one, Health health)
    {
        await one.Stop.CancelAsync();
        await Task.WhenAny(one.Task, Task.Delay(StopLimit));
        await health.WriteAsync(one.Recorder.Status with { State = ServerState.Disconnected, ClockSkewSeconds = null });
    }

    private async Task<IReadOnlyList<ServerSettings>> AdjustAsync(
        IReadOnlyList<ServerSettings> settings,
        Surroundings around,
        Health health,
        CancellationToken cancel
    )
    {
        try
        {
            if (settings.Count > 0)
            {
                await NativeParts.EnsureAsync(cancel);
            }
        }
        catch (RunException problem)
        {
            log($"{problem.Problem} {problem.Remedy}");
            Refuse(problem);
            return settings;
        }

        foreach (
            (string name, Running removed) in running.Where(one =>
                !one.Value.Stop.IsCancellationRequested && settings.All(server => server.Name != one.Key)
            )
        )
        {
            log($"OPC UA {name}: It is no longer in the settings, and is not recorded any more.");
            removed.Recorder.LeavesForGood = true;
            await StopAsync(removed, health);
        }

        recorders = [.. settings.Select(server => Run(server, around))];
        return settings;
    }

    private Recorder Run(ServerSettings server, Surroundings around)
    {
        Running? before = running.GetValueOrDefault(server.Name);
        if (before is { Stop.IsCancellationRequested: false })
        {
            before.Recorder.Settings = server;
            return before.Recorder;
        }

        var recorder = new Recorder(server, around, line => log($"OPC UA {server.Name}: {line}"));
        var stop = new CancellationTokenSource();

        // Two must never write one journal.
        async Task RunAfterAsync(Task earlier)
        {
            await earlier;
            await recorder.RunAsync(stop.Token);
        }

        running[server.Name] = new Running(recorder, stop, RunAfterAsync(before?.Task ?? Task.CompletedTask));
        return recorder;
    }

    private sealed record Running(Recorder Recorder, CancellationTokenSource Stop, Task Task);
}
