using System.Text.Json.Nodes;
using SciTS.Core.Servers;

namespace SciTS.SystemTests.Images;

/// <summary>Only 'make test-images' runs these, after it has built the images.</summary>
public sealed class ImageTests : IDisposable
{
    private readonly TempFolder volumes = new();

    public void Dispose() => volumes.Dispose();

    [Fact]
    public async Task The_secrets_are_made_in_new_volumes_and_the_benchmark_finds_its_own()
    {
        JsonObject services = await ComposeFile.ServicesAsync("*");
        await using Container secrets = await Container.CreateAsync(services["secrets"]!, volumes);
        (await secrets.RunAsync(secrets.Command)).Expect(0);
        Assert.Equal("10001\n", (await secrets.RunAsync("id", "-u")).Output);
        Assert.Matches("^[0-9a-f]{48}$", File.ReadAllText(volumes["secrets-benchmark/SCITS_CLICKHOUSE_PASSWORD"]));

        await using IManagedServer clickHouse = await RealServers.StartAsync("clickhouse", volumes["engine"]);
        await using Container bench = await Container.CreateAsync(services["bench"]!, volumes);
        (await bench.RunAsync([.. bench.Command, "--help"])).Expect(0);
        File.WriteAllText(volumes["secrets-benchmark/SCITS_CLICKHOUSE_PASSWORD"], clickHouse.Address.Password);
        (await bench.RunAsync("scits", "bench", "run", "smoke", $"--target=clickhouse={clickHouse.Address}")).Expect(0);
        Assert.Single(Directory.GetFiles(volumes["results"], "results.json", SearchOption.AllDirectories));
    }

    [Theory]
    [InlineData("scits", "scits.clickhouse_up*")]
    [InlineData("demo", "plant/Cryo/T1")]
    public async Task A_store_becomes_healthy_on_the_provisioned_ClickHouse_and_stops_in_order(
        string name,
        string sensor
    )
    {
        await using var clickHouse = new ComposeClickHouse();
        await clickHouse.StartAsync();
        Directory.CreateSymbolicLink(
            volumes[name == "demo" ? "demo-secrets-scits" : "secrets-scits"],
            Path.Combine(clickHouse.Secrets, "scits")
        );
        JsonNode service = (await ComposeFile.ServicesAsync("*"))[name]!;
        await using Container store = await Container.CreateAsync(
            service,
            volumes,
            $"SCITS_CLICKHOUSE_URL={clickHouse.Writer}"
        );
        Assert.False(await store.IsHealthyAsync());

        // Here it shares the host's network, and must stay off all but its loopback.
        store.Start([.. store.Command.Select(word => word.Replace("0.0.0.0", "127.0.0.1"))]);
        await Wait.UntilAsync(store.IsHealthyAsync, "it is healthy");
        await Wait.UntilAsync(
            async () =>
                (await store.RunAsync("scits", "query", "raw", "--sensor", sensor, "--from", "now-1m")).Output.Contains(
                    sensor.TrimEnd('*')
                ),
            "it has data"
        );

        Assert.StartsWith("scits-daq", (await store.RunAsync("scits", "daq", "--version")).Expect(0).Output);
        Assert.Equal(0, await store.StopAsync());
    }

    [Fact]
    public async Task The_agent_runs_as_its_own_user_with_the_four_capabilities_and_is_healthy()
    {
        // Sockets, because buildah's seccomp profile forbids bpf without CAP_SYS_ADMIN. CapabilityTests has AF_XDP.
        JsonNode service = (
            await ComposeFile.ServicesAsync(
                "daq",
                ("SCITS_DAQ_INTERFACE", "daq0"),
                ("SCITS_DAQ_OPTIONS", "--backend socket")
            )
        )["daq"]!;
        await ComposeClickHouse.MakeSecretsAsync(volumes["secrets"]);
        Directory.CreateSymbolicLink(volumes["secrets-writers"], volumes["secrets/writers"]);
        await using Container daq = await Container.CreateAsync(service, volumes);

        // Here the agent is not process 1, so the check is told its number.
        const string Checked = "\"$@\" & is-ticking $! && echo healthy >&2; wait $!";
        Outcome run = await AgentOnVeth.OnVethAsync(daq.Inside(["sh", "-c", Checked, "sh", .. daq.Command]));

        Assert.Matches(AgentOnVeth.UserWithTheFour, run.Expect(0).Errors);
        Assert.Equal("socket", $"{JsonNode.Parse(run.Output)!["backend"]}");
        Assert.Contains("healthy", run.Errors);
    }
}
