using System.Collections.Concurrent;
using System.Diagnostics;
using System.Net;
using SciTS.OpcUa.Commands;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.TestSupport;

/// <summary>The OPC UA stacks that the tests have a server of. All but the simulator are in <c>peers/</c>.</summary>
public enum PeerKind
{
    Simulator,
    NodeOpcua,
    Asyncua,
    OpcFoundation,
}

/// <summary>
/// A real OPC UA server behind a port forwarder that can fail. Our simulator runs under the sanitizers.
/// </summary>
public sealed class Plc : IAsyncDisposable
{
    public const long PeriodMilliseconds = 100;

    private readonly TempFolder folder = new();
    private readonly ConcurrentQueue<string> said = [];
    private readonly PeerKind kind;
    private readonly Simulator simulator;
    private readonly int port;
    private Process? process;

    private Plc(PeerKind kind, Simulator simulator)
    {
        using (var free = new ClosedPort())
        {
            port = free.Number;
        }

        this.kind = kind;
        this.simulator = simulator;
        Link = new FaultyLink(port);
    }

    public static string Sanitized { get; } = Repository.PathOf("artifacts/opcua-sanitized");

    /// <summary>Two counters, and no history.</summary>
    public static Simulator Plain { get; } =
        new()
        {
            Variables = 2,
            Period = TimeSpan.FromMilliseconds(PeriodMilliseconds),
            History = TimeSpan.Zero,
        };

    public static Simulator WithHistory { get; } = Plain with { History = TimeSpan.FromDays(1) };

    public FaultyLink Link { get; }

    public string Url => $"opc.tcp://127.0.0.1:{Link.Port}";

    /// <summary>Where it keeps its certificate.</summary>
    public string Folder => folder.Path;

    /// <summary>The environment in which the bridge's own C library runs under the sanitizers.</summary>
    public static async Task<(string, string)[]> SanitizersAsync()
    {
        string runtime = (await Tool.RunAsync("gcc", ["-print-file-name=libasan.so"])).Output.Trim();

        // .NET handles its own faults, and leaves its memory to the end of the process.
        const string Options = "detect_leaks=0:handle_segv=0:use_sigaltstack=0";
        return [("LD_PRELOAD", runtime), ("SCITS_OPCUA_DIR", Sanitized), ("ASAN_OPTIONS", Options)];
    }

    public static Task<Plc> StartAsync(Simulator simulator) => StartAsync(PeerKind.Simulator, simulator);

    public static async Task<Plc> StartAsync(PeerKind kind, Simulator? simulator = null)
    {
        var plc = new Plc(kind, simulator ?? Plain);
        await plc.RestartAsync();
        return plc;
    }

    public async Task RestartAsync(int extraNamespaces = 0)
    {
        Kill();
        said.Clear();
        ProcessStartInfo start = await CommandAsync(extraNamespaces);
        start.RedirectStandardError = true;
        start.RedirectStandardOutput = true;
        start.RedirectStandardInput = true;
        process = Process.Start(start)!;
        process.ErrorDataReceived += (_, line) => said.Enqueue(line.Data ?? "");
        process.BeginErrorReadLine();
        process.BeginOutputReadLine();
        await Wait.UntilAsync(
            () => process.HasExited || said.Any(line => line.StartsWith("READY", StringComparison.Ordinal)),
            "the server is ready"
        );
        Assert.False(process.HasExited, string.Join('\n', said));
    }

    /// <summary>Gives a command to a server that takes some.</summary>
    public Task TellAsync(string line) => process!.StandardInput.WriteLineAsync(line);

    /// <summary>Gives a command to the asyncua server, and waits until it is carried out.</summary>
    public async Task OrderAsync(string line)
    {
        said.Clear();
        await TellAsync(line);
        await Wait.UntilAsync(() => said.Contains($"DONE {line}"), () => string.Join('\n', said));
    }

    internal void Pause() => Signals.Stop(ProcessId.Find(process!.Id)!.Value);

    internal void Send(Signal signal) => ProcessId.Find(process!.Id)?.Send(signal);

    public void Kill()
    {
        process?.Kill();
        process?.WaitForExit();
        process?.Dispose();
        process = null;
    }

    /// <summary>Fails if a sanitizer has found anything, a leak too.</summary>
    public async ValueTask DisposeAsync()
    {
        Link.Dispose();
        int code = 0;
        if (kind == PeerKind.Simulator && process is not null)
        {
            Send(Signal.Continue);
            Send(Signal.Terminate);
            await process.WaitForExitAsync();
            code = process.ExitCode;
        }

        Kill();
        folder.Dispose();
        Assert.True(code == 0, string.Join('\n', said));
    }

    private async Task<ProcessStartInfo> CommandAsync(int extraNamespaces)
    {
        string peers = Repository.PathOf("tests/support/opcua-peers");
        switch (kind)
        {
            case PeerKind.NodeOpcua:
                await Bundles.FetchAsync(["nodeopcua"], default);
                return new("node", [Path.Combine(peers, "node/server.cjs"), $"{port}", Folder, $"{extraNamespaces}"])
                {
                    Environment =
                    {
                        ["NODE_PATH"] = Path.Combine(Bundles.FolderOf("nodeopcua"), "node_modules"),
                        ["XDG_CONFIG_HOME"] = Folder,
                    },
                };
            case PeerKind.Asyncua:
                await Bundles.FetchAsync(["asyncua"], default);
                string python = Path.Combine(Bundles.FolderOf("asyncua"), "env/bin/python");
                return new(python, ["-I", Path.Combine(peers, "python/server.py"), $"{port}", Folder]);
            case PeerKind.OpcFoundation:
                string program = Repository.PathOf("artifacts/bin/SciTS.OpcUaPeer/release/SciTS.OpcUaPeer.dll");
                return new("dotnet", [program, $"{port}", Folder]);
            default:
                Simulator placed = simulator with
                {
                    Listen = new(IPAddress.Loopback, port),
                    DataFolder = Folder,
                    ExtraNamespaces = extraNamespaces,
                };
                return new(Path.Combine(Sanitized, Simulator.Program), placed.Prepare());
        }
    }
}

/// <summary>The other stacks are slow to start, so the tests share one server of each, and one store.</summary>
public sealed class Peers : IAsyncLifetime
{
    private readonly Dictionary<PeerKind, Plc> started = [];

    public RunningStore Store { get; } = new();

    public Task<Plc> NodeAsync() => SharedAsync(PeerKind.NodeOpcua);

    public async Task<Plc> SharedAsync(PeerKind kind)
    {
        if (!started.TryGetValue(kind, out Plc? plc))
        {
            plc = await Plc.StartAsync(kind);
            started[kind] = plc;
        }

        return plc;
    }

    public Task InitializeAsync() => Store.InitializeAsync();

    public async Task DisposeAsync()
    {
        foreach (Plc plc in started.Values)
        {
            await plc.DisposeAsync();
        }

        await Store.DisposeAsync();
    }
}
