using System.Net;
using System.Net.Sockets;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.Demo;

/// <summary>The programs around the demo's store: the PLC, the detector with its agent, and Glances.</summary>
public sealed class DemoProcesses(DemoFolder folder, Scenario story, Action<string> say) : IAsyncDisposable
{
    public const string Host = "demo";
    public const string Plant = "plant";

    private const string GlancesBundle = "clients";

    private Command? plcCommand;
    private ChildProcess? plc;
    private ChildProcess? glances;
    private Detector? detector;

    /// <returns>The agent's program.</returns>
    public static async Task<string> InstallAsync(bool withGlances, CancellationToken cancel)
    {
        await Bundles.FetchAsync(withGlances ? [GlancesBundle] : [], cancel);
        return await AgentProgram.EnsureAsync(cancel);
    }

    public static IPEndPoint FreeAddress()
    {
        using var probe = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        probe.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        return (IPEndPoint)probe.LocalEndPoint!;
    }

    /// <summary>The store's scits.yaml.</summary>
    public static string Settings(IPEndPoint plc) =>
        $$"""
            name: {{Host}}
            opcua:
              - name: {{Plant}}
                endpoint: opc.tcp://{{plc}}
                security: none
                browse: [Cryo, Vacuum, HV, Magnet]
                backfill: 1d
            sensors:
              {{Plant}}/Cryo/T1: { tags: { overview: yes } }
              {{Plant}}/Cryo/Flow: { tags: { overview: yes } }
              {{Plant}}/Vacuum/Beamline: { tags: { overview: yes } }

            """;

    public async Task StartPlcAsync(string program, IReadOnlyList<string> arguments, CancellationToken cancel)
    {
        plcCommand = new Command(program, arguments);
        await StartPlcAsync(cancel);
    }

    public async Task StartWritersAsync(
        string agent,
        StoreEndpoint door,
        ISampleSink sink,
        bool withGlances,
        CancellationToken cancel
    )
    {
        detector = await Detector.StartAsync(agent, door, folder, cancel);
        say($"The DAQ agent runs. {detector.Way}");
        await new DetectorDay(story, detector).FillAsync(sink, cancel);
        if (withGlances)
        {
            string python = Path.Combine(Bundles.FolderOf(GlancesBundle), "python");
            string host = new Uri($"http://{door.Address}").Host;
            var export = new Command(
                "sh",
                Path.Combine(AppContext.BaseDirectory, "glances/export"),
                door.TokenFile,
                host,
                $"{door.Address.Port}",
                python
            )
            {
                Environment = new Dictionary<string, string> { ["XDG_CACHE_HOME"] = folder.Path },
            };
            glances = await ChildProcess.StartAsync("glances", export, folder);
        }
    }

    /// <summary>Plays the live incidents. It ends only when it is cancelled, or a program has failed.</summary>
    public async Task PlayAsync(CancellationToken cancel)
    {
        using var over = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        Task[] parts =
        [
            PlayPlcAsync(over.Token),
            detector!.WatchAsync(over.Token),
            glances?.WatchAsync(over.Token) ?? Task.Delay(-1, over.Token),
        ];
        Task first = await Task.WhenAny(parts);
        await over.CancelAsync();
        await Task.WhenAll(parts).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        await first;
    }

    /// <summary>Before the store stops, so that their last reports reach it.</summary>
    public async Task StopWritersAsync()
    {
        await (glances?.DisposeAsync() ?? default);
        await (detector?.DisposeAsync() ?? default);
        glances = null;
        detector = null;
    }

    public async ValueTask DisposeAsync()
    {
        await StopWritersAsync();
        await StopPlcAsync();
    }

    private static Task UntilAsync(long time, CancellationToken cancel) =>
        Task.Delay(
            TimeSpan.FromMilliseconds(Math.Max(0, time - Timestamps.Now) / Timestamps.NanosecondsPerMillisecond),
            cancel
        );

    private async Task StartPlcAsync(CancellationToken cancel)
    {
        plc = await ChildProcess.StartAsync("plc", plcCommand!, folder);
        await plc.SaysAsync("READY", cancel);
    }

    private async Task StopPlcAsync()
    {
        await (plc?.DisposeAsync() ?? default);
        plc = null;
    }

    private async Task PlayPlcAsync(CancellationToken cancel)
    {
        await UntilAsync(story.LiveOutage.Start, cancel);
        say("Staged: the PLC goes away for a while. The Overview shows it.");
        await StopPlcAsync();
        await UntilAsync(story.LiveOutage.End, cancel);
        await StartPlcAsync(cancel);
        say(
            "Staged: the PLC is back. The bridge reads what it missed from its history; "
                + "as after any restart, the gap stays marked."
        );
        await plc!.WatchAsync(cancel);
    }
}
