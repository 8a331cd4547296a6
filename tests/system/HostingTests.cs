using System.Net.Sockets;
using System.Text;
using System.Text.Json;
using SciTS.Services.Processes;

namespace SciTS.SystemTests;

/// <summary>How <c>scits serve</c> fits into systemd, a log collector and Prometheus.</summary>
public sealed class HostingTests : IDisposable
{
    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task Under_systemd_it_says_when_it_is_ready_and_stopping_and_gives_each_line_a_priority()
    {
        // A socket's path holds 108 bytes at most, so this one is in the abstract namespace.
        string name = $"scits-{Guid.NewGuid():N}";
        using var systemd = new Socket(AddressFamily.Unix, SocketType.Dgram, ProtocolType.Unspecified);
        systemd.Bind(new UnixDomainSocketEndPoint($"\0{name}"));
        async Task<string> NextNoticeAsync()
        {
            using var timeout = new CancellationTokenSource(TimeSpan.FromMinutes(2));
            byte[] notice = new byte[100];
            return Encoding.ASCII.GetString(notice, 0, await systemd.ReceiveAsync(notice, timeout.Token));
        }

        using var serve = new CliProcess(folder, ["serve", "--listen", "127.0.0.1:0"], ("NOTIFY_SOCKET", $"@{name}"));

        Assert.Equal("READY=1", await NextNoticeAsync());
        await serve.SaysAsync("Ready at");
        serve.Send(Signal.Terminate);
        Assert.Equal("STOPPING=1", await NextNoticeAsync());
        Assert.Matches("(?m)^<6>.*Ready at", (await serve.EndAsync()).Expect(0).Errors);
    }

    [Fact]
    public async Task A_JSON_log_has_an_object_on_every_line_and_the_bridges_counters_reach_the_metrics()
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        folder.Write(
            "scits.yaml",
            $"log: {{format: json}}\nopcua:\n  - {{name: plant, endpoint: '{plc.Url}', security: none, "
                + $"browse: [Cryo]}}\n"
        );
        using ServeProcess serve = await ServeProcess.StartAsync(folder);

        await Wait.UntilAsync(
            async () => await serve.Http.MetricAsync("opcua_values_total{server=\"plant\"}") > 0,
            "the bridge has counted values"
        );
        Assert.Equal(1, await serve.Http.MetricAsync("opcua_connected{server=\"plant\"}"));

        serve.Cli.Send(Signal.Terminate);
        string log = (await serve.Cli.EndAsync()).Expect(0).Errors;
        List<JsonElement> messages =
        [
            .. log.Trim().Split('\n').SkipWhile(IsFromTheBuild).Select(line => JsonElement.Parse(line)),
        ];
        Assert.Contains(messages, message => message.GetProperty("Category").GetString() == "SciTS.Server");
        Assert.Contains(messages, message => message.GetProperty("Message").GetString()!.Contains("plant"));
    }

    // A checkout may first have to build the OPC UA library.
    private static bool IsFromTheBuild(string line) => line.StartsWith("scits: building", StringComparison.Ordinal);
}
