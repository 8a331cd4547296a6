using System.Diagnostics;
using System.Text.Json;
using System.Text.RegularExpressions;
using SciTS.Sizing;

namespace SciTS.IntegrationTests.DaqAgent;

/// <summary>
/// Runs the agent's C tests, each as a case of its own. They make network namespaces, and so need root or sudo.
/// </summary>
public sealed partial class DaqAgentTests
{
    private static readonly string Sources = Repository.PathOf("tests");
    private static readonly Lazy<Task<string>> Build = new(() =>
        RunAsync(Path.Combine(Sources, "support/daq-agent/build"))
    );

    public static TheoryData<string> Names =>
        [
            .. Directory
                .GetFiles(Sources, "*.c", SearchOption.AllDirectories)
                .SelectMany(path => TestName().Matches(File.ReadAllText(path)))
                .Select(match => match.Groups[1].Value),
        ];

    [Theory]
    [MemberData(nameof(Names))]
    public async Task InC(string name) => Assert.Contains($"[       OK ] {name}", await RunTestAsync(name));

    [Fact]
    public async Task TheSimulatorsFaultsReachClickHouse()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        string output = await RunTestAsync("send_to_real_store", $"STORE_PORT={store.Server.Url.Port}");
        Dictionary<string, JsonElement> made = JsonSerializer.Deserialize<Dictionary<string, JsonElement>>(
            output.Split('\n').Single(line => line.StartsWith('{'))
        )!;
        long Made(string what) => made[what].GetInt64();

        async Task ExpectAsync(string like, int sensors, long total) =>
            Assert.Equal(
                [$"{sensors} 0 {total}"],
                await store.RowsAsync(
                    $"""
                    SELECT count(), sum(first), sum(last) FROM (
                        SELECT argMin(value, time) AS first, argMax(value, time) AS last FROM readings WHERE sensor LIKE '{like}' GROUP BY sensor)
                    """
                )
            );

        await ExpectAsync("daq.agent.packets{host=lab,interface=rx0}", 1, Made("sent") - Made("corrupted"));
        await ExpectAsync("daq.queue.packets{host=lab,interface=rx0,queue=_}", 2, Made("sent") - Made("corrupted"));
        await ExpectAsync("daq.agent.reordered{%}", 1, Made("swapped"));
        await ExpectAsync("daq.agent.duplicated{%}", 1, Made("repeated"));
        await ExpectAsync("daq.loss.packets{%place=wire}", 1, Made("dropped"));
        await ExpectAsync("daq.loss.packets{%place=checksum}", 1, Made("corrupted"));
        await ExpectAsync("daq.loss.packets{%}", 7, Made("dropped") + Made("corrupted"));
        await ExpectAsync("daq.stream.lost{%stream=10.99.0.1:%}", 2, Made("dropped") + Made("corrupted"));
        Assert.Equal(
            ["start", "stop"],
            await store.RowsAsync("SELECT exact FROM readings WHERE sensor LIKE 'daq.run.event{%' ORDER BY time")
        );
    }

    [Fact]
    public async Task ThePlannedMemoryHoldsTheRelaysHighWaterMark()
    {
        await Build.Value;
        string[] command =
        [
            Repository.PathOf("artifacts/daq/scits-daq"),
            .. "incast --collectors 1 --link 10M --loads 100 --duration 1ms --counts-only --json".Split(' '),
        ];
        using JsonDocument proof = JsonDocument.Parse(await RunAsRootAsync(command));
        JsonElement relayed = proof.RootElement.GetProperty("trials")[1];
        long planned = RelayMemory
            .Of(relayed.GetProperty("sent").GetInt64() * RelayMemory.DefaultPacketBytes, 0.01, null, null)!
            .QueueBytes;
        Assert.InRange(relayed.GetProperty("high_water_bytes").GetInt64(), planned / 2, planned);
    }

    [Fact]
    public async Task TheRelaysQueuesAndTheBuiltEventsReachClickHouse()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        await RunTestAsync("relay_to_real_store", $"STORE_PORT={store.Server.Url.Port}");
        async Task<string> FirstAndLastAsync(string sensor) =>
            Assert.Single(
                await store.RowsAsync(
                    $"SELECT argMin(value, time), argMax(value, time) FROM readings WHERE sensor = '{sensor}'"
                )
            );

        Assert.Equal(
            "0 400",
            await FirstAndLastAsync("daq.relay.forwarded{collector=10.99.1.2,host=lab,interface=rx0}")
        );
        Assert.Equal(
            "0 20",
            await FirstAndLastAsync("daq.function.incomplete{function=events,host=lab,interface=in0}")
        );
        Assert.Equal("0 20", await FirstAndLastAsync("daq.source.missing{host=lab,interface=in0,source=2}"));
        Assert.Equal("0 0", await FirstAndLastAsync("daq.source.missing{host=lab,interface=in0,source=1}"));
    }

    [Fact]
    public async Task TheLauncherBecomesTheAgent()
    {
        await Build.Value;
        using var folder = new TempFolder();
        Assert.StartsWith("scits-daq ", (await CliProcess.RunAsync(folder, "daq", "--version")).Expect(0).Output);
        Assert.Contains(
            "--interface is missing",
            (await CliProcess.RunAsync(folder, "daq", "receive")).Expect(2).Errors
        );
    }

    private static async Task<string> RunTestAsync(string name, params string[] environment)
    {
        await Build.Value;
        string[] command = ["env", .. environment, Repository.PathOf("artifacts/daq-tests/tests"), name];
        return await RunAsRootAsync(command);
    }

    private static Task<string> RunAsRootAsync(string[] command) =>
        RunAsync(Environment.IsPrivilegedProcess ? command : ["sudo", "--non-interactive", .. command]);

    private static async Task<string> RunAsync(params string[] command)
    {
        using Process process = Process.Start(
            new ProcessStartInfo(command[0], command[1..])
            {
                RedirectStandardOutput = true,
                RedirectStandardError = true,
            }
        )!;
        string[] texts = await Task.WhenAll(
            process.StandardOutput.ReadToEndAsync(),
            process.StandardError.ReadToEndAsync()
        );
        await process.WaitForExitAsync();
        return new Outcome(process.ExitCode, texts[0], texts[1]).Expect(0).Output;
    }

    [GeneratedRegex(@"^TEST\((\w+)\)", RegexOptions.Multiline)]
    private static partial Regex TestName();
}
