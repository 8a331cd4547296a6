using System.Text.Json;
using System.Text.RegularExpressions;
using SciTS.Services.Processes;

namespace SciTS.IntegrationTests.OpcUa;

public sealed class CommandTests : IDisposable
{
    private readonly TempFolder folder = new();

    [Fact]
    public async Task A_new_user_simulates_browses_trusts_checks_records_and_changes_the_settings()
    {
        using var simulator = new CliProcess(
            folder,
            ["opcua", "simulate", "--listen", "127.0.0.1:0", "--variables", "2", "--period", "100ms"]
        );
        await simulator.SaysAsync("READY ");
        string url = Regex.Match(simulator.Errors, @"READY (\S+)").Groups[1].Value;

        string command = Regex
            .Match(
                (await RunAsync("browse", url, "--data-dir", "store")).Expect(1).Errors,
                "then run: scits opcua (.*) --data-dir"
            )
            .Groups[1]
            .Value;
        Assert.Contains("Nothing was trusted", (await RunAsync("trust", url, "--data-dir", "store")).Expect(1).Errors);
        Assert.Contains(
            "client.der",
            (await RunAsync([.. command.Split(' '), "--data-dir", "store"])).Expect(0).Output
        );
        Assert.Matches(
            @"Cryo/\n(.*\n)+  T1 = 4\.\d+ K  \[nsu=urn:scits:plant;i=1\]",
            (await RunAsync("browse", url, "Cryo", "--data-dir", "store")).Expect(0).Output
        );
        string settings =
            "data_dir: store\n"
            + (await RunAsync("browse", url, "Load", "--settings", "--data-dir", "store")).Expect(0).Output;
        folder.Write("scits.yaml", settings + "      - Kryo\n");
        Assert.Contains("FAILED: The path 'Kryo' is not on the server", (await RunAsync("check")).Expect(1).Output);
        folder.Write("scits.yaml", settings);
        Assert.Contains("2 variables, security sign-and-encrypt", (await RunAsync("check", "plant")).Expect(0).Output);

        using ServeProcess serve = await ServeProcess.StartAsync(folder);
        await serve.Cli.SaysAsync("Recording 2 variables");
        folder.Write("scits.yaml", settings + "    sampling: often\n");
        await serve.Cli.SaysAsync("The old settings stay. scits.yaml:8: 'opcua.sampling' cannot be 'often'");
        Assert.Contains(
            "FAILED: The settings were not taken up",
            (await RunAsync("status", "--url", serve.Url)).Expect(1).Output
        );
        folder.Write("scits.yaml", settings + "      - Cryo\nname: other\n");
        await serve.Cli.SaysAsync("The change of 'name' takes a restart");
        await Wait.UntilAsync(
            async () =>
                (await serve.Http.GetStringAsync("api/v1/sources")).Contains(
                    "\"variables\":10",
                    StringComparison.Ordinal
                ),
            "Cryo is recorded too"
        );

        JsonElement status = JsonElement
            .Parse((await RunAsync("status", "--url", serve.Url, "--json")).Expect(0).Output)
            .GetProperty("servers")[0];
        Assert.Equal(
            ("recording", 0),
            (status.GetProperty("state").GetString(), status.GetProperty("counts").GetProperty("reconnects").GetInt32())
        );
        Assert.Equal(
            "source,sensor,start,end,cause",
            (await CliProcess.RunAsync(folder, "gaps", "--url", serve.Url, "--format", "csv")).Expect(0).Output.Trim()
        );
        Assert.Contains(
            "No longer trusted",
            (await RunAsync("trust", "--remove", "--fingerprint", command.Split(' ')[^1])).Expect(0).Output
        );
        serve.Cli.Id.Send(Signal.Terminate);
        (await serve.Cli.EndAsync()).Expect(0);
        simulator.Id.Send(Signal.Interrupt);
        (await simulator.EndAsync()).Expect(0);
    }

    [Fact]
    public async Task Four_lines_and_the_trust_step_record_asyncua_with_encryption_behind_a_port_forwarder()
    {
        await using Plc plc = await Plc.StartAsync(PeerKind.Asyncua);
        folder.Write("scits.yaml", $"opcua:\n  - name: plant\n    endpoint: {plc.Url}\n    browse: [Plant]\n");
        using ServeProcess serve = await ServeProcess.StartAsync(folder);
        await serve.Cli.SaysAsync("scits opcua trust");

        string command = Regex
            .Match(serve.Cli.Errors, @"scits opcua (trust \S+ --fingerprint \S+) --data-dir")
            .Groups[1]
            .Value;
        (await RunAsync([.. command.Split(' '), "--data-dir", "store"])).Expect(0);
        await serve.Cli.SaysAsync("with security sign-and-encrypt");

        const string Level = "api/v1/query/raw?sensor=plant/Plant/Level&format=csv";
        await Wait.UntilAsync(
            async () =>
                (await (await serve.Http.GetAsync(Level)).Content.ReadAsStringAsync()).EndsWith(
                    ",plant/Plant/Level,4.2,0\n"
                ),
            () => serve.Cli.Errors
        );
    }

    [Fact]
    public async Task Mistakes_are_named_with_their_remedy()
    {
        using var closed = new ClosedPort();

        Assert.Contains(
            "nothing answers at",
            (await RunAsync("browse", $"127.0.0.1:{closed.Number}")).Expect(1).Errors
        );
        Assert.Contains(
            "Write it as opc.tcp://HOST:PORT",
            (await RunAsync("browse", $"http://127.0.0.1:{closed.Number}")).Expect(2).Errors
        );
        Assert.Contains("The settings have no OPC UA server", (await RunAsync("check")).Expect(2).Errors);
        Assert.Contains(
            "'no-transfer'",
            (await RunAsync("simulate", "--listen", "127.0.0.1:0", "--quirk", "no-transfr")).Expect(2).Errors
        );
    }

    public void Dispose() => folder.Dispose();

    private Task<Outcome> RunAsync(params string[] arguments) => CliProcess.RunAsync(folder, ["opcua", .. arguments]);
}
