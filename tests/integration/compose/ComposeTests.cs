using System.Diagnostics;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using SciTS.Benchmark.Targets;
using static SciTS.TestSupport.ComposeClickHouse;

namespace SciTS.IntegrationTests.Compose;

public sealed class ComposeTests
{
    private const string Always = "clickhouse glances grafana scits secrets";

    [Theory]
    [InlineData("", "")]
    [InlineData("demo", "demo demo-clickhouse demo-grafana demo-secrets")]
    [InlineData("daq", "daq")]
    [InlineData(
        "benchmark",
        "bench bench-clickhouse bench-influxdb bench-postgresql bench-timescaledb bench-clickhouse-glances "
            + "bench-influxdb-glances bench-postgresql-glances bench-timescaledb-glances"
    )]
    public async Task Each_profile_is_valid_and_adds_its_services(string profile, string added) =>
        Assert.Equal(
            $"{Always} {added}".Split(' ', StringSplitOptions.RemoveEmptyEntries).Order(),
            (await ComposeFile.ServicesAsync(profile)).Select(service => service.Key).Order()
        );

    [Fact]
    public async Task Every_service_is_pinned_watched_limited_and_on_loopback() =>
        Assert.All(await ComposeFile.ServicesAsync("*"), pair =>
        {
            JsonNode service = pair.Value!;
            bool runsOnce = pair.Key is "secrets" or "demo-secrets" or "bench";
            Assert.Matches(@":\d+\.\d+", $"{service["image"]}");
            Assert.Equal(runsOnce ? "no" : "unless-stopped", $"{service["restart"]}");
            Assert.Equal("10m", $"{service["logging"]!["options"]!["max-size"]}");
            Assert.Null(service["privileged"]);
            Assert.All(service.Items("ports"), port => Assert.Equal("127.0.0.1", $"{port["host_ip"]}"));
            Assert.All(service.Items("volumes"), volume =>
                Assert.True(
                    $"{volume["type"]}" == "volume"
                        ? volume["source"] is not null
                        : Path.Exists($"{volume["source"]}") && (bool)volume["read_only"]!,
                    $"{volume}"
                )
            );

            // Our own images bring their health checks.
            Assert.True(
                runsOnce
                    || $"{service["image"]}".StartsWith("scits", StringComparison.Ordinal)
                    || service["healthcheck"]?["test"] is not null
            );
            Assert.DoesNotContain(service["environment"]?.AsObject() ?? [], variable =>
                Regex.IsMatch(variable.Key, "(PASSWORD|TOKEN|KEY)$")
            );
        });

    [Fact]
    public async Task The_store_and_Grafana_start_although_ClickHouse_is_unhealthy()
    {
        JsonObject services = await ComposeFile.ServicesAsync("");
        Assert.All([services["scits"]!["depends_on"]!, services["grafana"]!["depends_on"]!], needs =>
            Assert.Equal(
                "service_started service_completed_successfully",
                $"{needs["clickhouse"]!["condition"]} {needs["secrets"]!["condition"]}"
            )
        );
    }

    [Theory]
    [InlineData("", "5000 --telemetry")]
    [InlineData("offset=4,width=2", "5000 --sequence offset=4,width=2 --telemetry")]
    public async Task The_agent_is_given_the_sequence(string sequence, string words) =>
        Assert.Contains(
            words,
            string.Join(
                ' ',
                (await ComposeFile.ServicesAsync("daq", ("SCITS_DAQ_SEQUENCE", sequence)))["daq"].Words("command")
            )
        );

    [Theory]
    [InlineData("bench", "results")]
    [InlineData("demo", "")]
    public async Task A_profile_shares_no_network_data_or_secret_with_the_store(string prefix, string shared)
    {
        JsonObject services = await ComposeFile.ServicesAsync("*");
        IEnumerable<string> Used(bool byProfile) =>
            from service in services
            where service.Key != "secrets" && service.Key.StartsWith(prefix, StringComparison.Ordinal) == byProfile
            from name in service
                .Value.Items("volumes")
                .Where(volume => $"{volume["type"]}" == "volume")
                .Select(volume => $"{volume["source"]}")
                .Concat(service.Value!["networks"]?.AsObject().Select(network => network.Key) ?? [])
            select name;

        Assert.Equal(shared, string.Join(' ', Used(true).Intersect(Used(false))));
    }

    [Fact]
    public async Task Each_benchmark_server_is_watched_from_its_own_network_namespace()
    {
        JsonObject services = await ComposeFile.ServicesAsync("benchmark");
        foreach (string name in TargetKinds.DefaultNames)
        {
            Assert.Contains($"--glances={name}=http://bench-{name}:61208", services["bench"].Words("entrypoint"));
            Assert.Equal($"service:bench-{name}", $"{services[$"bench-{name}-glances"]!["network_mode"]}");
            Assert.Equal($"service:bench-{name}", $"{services[$"bench-{name}-glances"]!["pid"]}");
            Assert.NotNull(services["bench"]!["depends_on"]![$"bench-{name}-glances"]);
        }
    }

    [Fact]
    public async Task Grafana_is_given_every_variable_that_its_files_use()
    {
        JsonObject services = await ComposeFile.ServicesAsync(
            "*",
            ("SCITS_ALERT_TYPE", "webhook"),
            ("SCITS_ALERT_TO", "https://chat.example/hook?a=1")
        );
        foreach (JsonNode? grafana in new[] { services["grafana"], services["demo-grafana"] })
        {
            // Its entry point turns NAME__FILE into NAME.
            string[] given =
            [
                .. grafana!["environment"]!.AsObject().Select(variable => variable.Key.Replace("__FILE", "")),
            ];
            string[] used =
            [
                .. from volume in grafana.Items("volumes")
                where $"{volume["source"]}".EndsWith(".yaml", StringComparison.Ordinal)
                from use in Regex.Matches(File.ReadAllText($"{volume["source"]}"), @"\$(\w+)")
                select use.Groups[1].Value,
            ];
            Assert.Contains("GF_SCITS_READER_PASSWORD", used);
            Assert.Empty(used.Except(given));
        }

        Assert.Equal("https://chat.example/hook?a=1", $"{services["grafana"]!["environment"]!["SCITS_ALERT_TO"]}");
    }

    [Fact]
    public async Task Secrets_are_made_once_differ_and_are_all_that_the_services_ask_for()
    {
        using var folder = new TempFolder();
        async Task<Dictionary<string, string>> MakeAsync(string name)
        {
            await MakeSecretsAsync(folder[name]);
            return Directory
                .GetFiles(folder[name], "*", SearchOption.AllDirectories)
                .ToDictionary(file => Path.GetRelativePath(folder[name], file), File.ReadAllText);
        }

        Dictionary<string, string> first = await MakeAsync("one");

        Assert.Equal(first, await MakeAsync("one"));
        Assert.Empty(first.Values.Intersect((await MakeAsync("other")).Values));
        Assert.Equal(8, first.Values.Distinct().Count(secret => Regex.IsMatch(secret, @"\A[0-9a-f]{48}\z")));
        Assert.Equal(first["scits/SCITS_WRITE_TOKEN"], first["writers/SCITS_TOKEN"]);
        Assert.All(await ComposeFile.ServicesAsync("*"), service =>
            Assert.All(Regex.Matches($"{service.Value}", @"/run/secrets/((\w+)/\w+)"), use =>
            {
                Assert.Contains(use.Groups[1].Value, first.Keys);
                string owner = service.Key.StartsWith("demo", StringComparison.Ordinal) ? "demo-" : "";
                Assert.Contains(service.Value.Items("volumes"), volume =>
                    $"{volume["source"]}" == $"{owner}secrets-{use.Groups[2]}"
                );
            })
        );
    }

    [Fact]
    public async Task The_secrets_of_the_demo_are_made_in_just_the_volumes_that_it_mounts()
    {
        using var folder = new TempFolder();
        JsonNode service = (await ComposeFile.ServicesAsync("demo"))["demo-secrets"]!;
        foreach (JsonNode volume in service.Items("volumes"))
        {
            Directory.CreateDirectory(folder[Path.GetFileName($"{volume["target"]}")]);
        }

        (await Tool.RunAsync(PathOf("image/make-secrets"), [folder.Path, .. service.Words("entrypoint")[2..]])).Expect(
            0
        );
        Assert.Matches("^[0-9a-f]{48}$", await File.ReadAllTextAsync(folder["scits/SCITS_READ_TOKEN"]));
    }

    [Fact]
    public async Task A_program_that_wakes_is_healthy_and_one_that_hangs_or_has_ended_is_not()
    {
        using Process ticking = Process.Start("sh", ["-c", "while sleep 0.1; do :; done"]);
        using Process hanging = Process.Start("sleep", "60");
        async Task<int> CheckAsync(Process process) =>
            (await Tool.RunAsync(PathOf("image/is-ticking"), [$"{process.Id}", "1"])).Code;

        int awake = await CheckAsync(ticking);
        ticking.Kill();
        await ticking.WaitForExitAsync();
        int ended = await CheckAsync(ticking);
        int hung = await CheckAsync(hanging);
        hanging.Kill();

        Assert.Equal((0, 1, 1), (awake, ended, hung));
    }
}
