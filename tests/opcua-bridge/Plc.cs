using System.Collections.Concurrent;
using System.Diagnostics;
using System.Net;
using SciTS.Local;
using SciTS.Local.Processes;
using SciTS.OpcUa.Commands;

namespace SciTS.Tests.OpcUa;

/// <summary>A real OPC UA server behind a link that can fail: our simulator under the sanitizers, or node-opcua.</summary>
public sealed class Plc : IAsyncDisposable
{
    public const long PeriodMilliseconds = 100;

    private readonly TempFolder folder = new();
    private readonly ConcurrentQueue<string> said = [];
    private readonly Simulator? simulator;
    private readonly int port;
    private Process? process;

    private Plc(Simulator? simulator)
    {
        using (var free = new ClosedPort())
        {
            port = free.Number;
        }

        this.simulator = simulator;
        Link = new FaultyLink(port);
    }

    public static string Sanitized { get; } = Path.Combine(Cli.Root, "artifacts/opcua-sanitized");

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

    /// <param name="simulator">Null for node-opcua.</param>
    public static async Task<Plc> StartAsync(Simulator? simulator)
    {
        var plc = new Plc(simulator);
        await plc.RestartAsync();
        return plc;
    }

    public async Task RestartAsync(int extraNamespaces = 0)
    {
        Kill();
        said.Clear();
        await (simulator is null ? Bundles.FetchAsync(["nodeopcua"], default) : Task.CompletedTask);
        ProcessStartInfo start = simulator is null
            ? new("node", [Path.Combine(Cli.Root, "tests/opcua-bridge/peer/server.cjs"), $"{port}", folder.Path, $"{extraNamespaces}"])
            {
                Environment = { ["NODE_PATH"] = Path.Combine(Bundles.FolderOf("nodeopcua"), "node_modules"), ["XDG_CONFIG_HOME"] = folder.Path },
            }
            : new(
                Path.Combine(Sanitized, Simulator.Program),
                (simulator with { Listen = new(IPAddress.Loopback, port), DataFolder = folder.Path, ExtraNamespaces = extraNamespaces }).Prepare()
            );
        (start.RedirectStandardError, start.RedirectStandardOutput, start.RedirectStandardInput) = (true, true, true);
        process = Process.Start(start)!;
        process.ErrorDataReceived += (_, line) => said.Enqueue(line.Data ?? "");
        process.BeginErrorReadLine();
        process.BeginOutputReadLine();
        await Wait.UntilAsync(() => process.HasExited || said.Any(line => line.StartsWith("READY", StringComparison.Ordinal)), "the server is ready");
        Assert.False(process.HasExited, string.Join('\n', said));
    }

    /// <summary>A command of the node-opcua server.</summary>
    public Task TellAsync(string line) => process!.StandardInput.WriteLineAsync(line);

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
        if (simulator is not null && process is not null)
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
}

/// <summary>node-opcua is slow to start, so the tests share one, and one store.</summary>
public sealed class Peers : IAsyncLifetime
{
    private Plc? node;

    public RunningStore Store { get; } = new();

    public async Task<Plc> NodeAsync() => node ??= await Plc.StartAsync(simulator: null);

    public Task InitializeAsync() => Store.InitializeAsync();

    public async Task DisposeAsync()
    {
        await (node?.DisposeAsync() ?? ValueTask.CompletedTask);
        await Store.DisposeAsync();
    }
}

[CollectionDefinition(nameof(Peers))]
public sealed class PeersShared : ICollectionFixture<Peers>;
