using SciTS.Core.Settings;
using SciTS.OpcUa;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Settings;

namespace SciTS.TestSupport;

/// <summary>The bridge in this process, recording one server into a real store under a name of its own.</summary>
public sealed class BridgeRun : IAsyncDisposable
{
    private readonly RunningStore store;
    private readonly CapturedLog log = new();
    private CancellationTokenSource stop = new();
    private Task running = Task.CompletedTask;
    private Bridge bridge = null!;

    public BridgeRun(RunningStore store, Plc plc, string keys = "browse: [Load]")
    {
        this.store = store;
        Plc = plc;
        Oracle = new CounterOracle(async sql => await store.RowsAsync(sql), Name);
        Start(keys);
    }

    public string Name { get; } = $"plc{Guid.NewGuid():N}"[..10];

    public Plc Plc { get; }

    public TempFolder Folder { get; } = new();

    public CounterOracle Oracle { get; }

    public string Log => log.ToString();

    public ServerStatus Status => bridge.Status.Servers is [var first, ..] ? first : new ServerStatus(Name, "");

    public string Findings => string.Join('\n', Status.Findings);

    /// <summary>An entry of <c>opcua:</c>. Short times and no security, unless the keys say otherwise.</summary>
    public static string Entry(string name, string url, string keys)
    {
        string[] defaults = ["security: none", "publishing: 100ms", "timeout: 2s"];
        IEnumerable<string> unsaid = defaults.Where(given =>
            !keys.Contains(given.Split(' ')[0], StringComparison.Ordinal)
        );
        return $"{{ name: {name}, endpoint: '{url}', {string.Join(", ", unsaid.Append(keys))} }}";
    }

    public static IReadOnlyList<ServerSettings> Read(params string[] entries) =>
        ServerSettings.ReadAll(
            YamlSettings.Parse($"opcua: [{string.Join(", ", entries)}]", "scits.yaml").Section("opcua")["opcua"]
        );

    public void Start(string keys = "browse: [Load]")
    {
        bridge = new Bridge(Read(Entry(Name, Plc.Url, keys)), Folder.Path, "test", [], log, store.Meters);
        stop = new CancellationTokenSource();
        running = Task.Run(() => bridge.RunAsync(store.Server.Pipeline.Spool, stop.Token));
    }

    /// <param name="others">Whole entries for further servers.</param>
    public void Change(string keys, params string[] others) =>
        bridge.Apply(Read([Entry(Name, Plc.Url, keys), .. others]));

    public void TakeOutOfSettings() => bridge.Apply([]);

    public async Task StopAsync()
    {
        await stop.CancelAsync();
        await running;
    }

    public Task UntilAsync(Func<ServerStatus, bool> condition, string what) =>
        Wait.UntilAsync(
            () =>
            {
                if (running.IsFaulted)
                {
                    throw running.Exception;
                }

                return condition(Status);
            },
            () => $"{what}:\n{Status}\n{Log}"
        );

    public Task SaysAsync(string text) =>
        UntilAsync(_ => Log.Contains(text, StringComparison.Ordinal), $"'{text}' is logged");

    public Task FindsAsync(string text) =>
        UntilAsync(_ => Findings.Contains(text, StringComparison.Ordinal), $"'{text}' is found");

    public Task IsDownAsync() =>
        UntilAsync(status => status.State == ServerState.Disconnected, "the loss of the server is noticed");

    /// <summary>Until every variable has a value, and no interruption waits to be healed or marked.</summary>
    public async Task SettlesAsync()
    {
        await UntilAsync(
            status => status is { IsConnected: true, VariablesAwaited: 0, IsCaughtUp: true },
            "it has caught up"
        );
        await IsStoredAsync();
    }

    /// <summary>Values are counted a moment before they are in the spool.</summary>
    private Task IsStoredAsync()
    {
        string sql =
            "SELECT count() FROM readings WHERE startsWith(sensor, "
            + $"'{Name}/') HAVING count() >= {Status.Counts.Values - Status.Counts.ValuesRefused}";
        return Wait.UntilAsync(async () => await store.RowsAsync(sql) is [_, ..], "what was counted is stored");
    }

    /// <summary>Until it has settled, and a counter that changes after this call is stored.</summary>
    public async Task FlowsAsync(string counter = CounterOracle.First)
    {
        await SettlesAsync();
        await Oracle.ReachesNowAsync(counter, () => Log);
        await SettlesAsync();
    }

    /// <summary>Each sample as its name below the server's, its value and its status.</summary>
    public Task<List<string>> SamplesAsync(string below) =>
        store.RowsAsync(
            $"""
            SELECT substring(sensor, {Name.Length
                + 2}), if(kind IN ('integer', 'text'), exact, toString(value)), hex(status)
            FROM readings WHERE startsWith(sensor, '{Name}/{below}') ORDER BY sensor, time, value
            """
        );

    /// <summary>These columns of the sensor's row in the catalog, with a space between them.</summary>
    public async Task<string> CatalogAsync(string path, string columns) =>
        Assert.Single(await store.RowsAsync($"SELECT {columns} FROM sensors WHERE name = '{Name}/{path}'"));

    public async ValueTask DisposeAsync()
    {
        // Without a server in its settings, it ends its session.
        TakeOutOfSettings();
        await Wait.UntilAsync(() => running.IsCompleted || bridge.Status.Servers.Count == 0, "the session is closed");
        await StopAsync();
        stop.Dispose();
        Folder.Dispose();
        Assert.DoesNotContain("start over", Log);
    }
}
