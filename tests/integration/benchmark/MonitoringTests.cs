using System.Diagnostics;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Services;
using SciTS.Services.Recipes;

namespace SciTS.IntegrationTests.Benchmark;

[Collection(nameof(RealServers))]
public sealed class MonitoringTests(RealServers servers) : IDisposable
{
    private readonly Bench bench = new() { SkipsSettling = true };

    public void Dispose() => bench.Dispose();

    [Theory]
    [InlineData(3)]
    [InlineData(4)]
    public async Task Real_glances_sees_a_busy_process_from_the_first_sample_on(int version)
    {
        var recipe = new GlancesRecipe(version);
        await Bundles.FetchAsync([recipe.Bundle], default);
        await using var glances = new LocalServer(
            recipe,
            Bundles.FolderOf(recipe.Bundle),
            bench.Folder["glances"],
            detached: false
        );
        await glances.StartAsync(default);
        using Process busy = Process.Start(
            new ProcessStartInfo("timeout", ["60", "sh", "-c", "read go; while :; do :; done"])
            {
                RedirectStandardInput = true,
            }
        )!;
        try
        {
            HashSet<int> Tree() =>
                [.. SciTS.Services.Processes.ProcessId.Find(busy.Id)!.Value.Tree().Select(process => process.Number)];
            await Wait.UntilAsync(() => Tree().Count == 2, "the shell runs");
            HashSet<int> tree = Tree();
            using var monitor = new ResourceMonitor(glances.Address, TimeSpan.FromMilliseconds(500), () =>
                (id, _) => tree.Contains(id)
            );
            var measurement = new Measurement("target", "scaling");
            System.Collections.Concurrent.ConcurrentQueue<(long Stamp, long Received, ResourceSample Sample)> samples =
            [];
            await monitor.WatchAsync(
                measurement,
                async () =>
                {
                    await busy.StandardInput.WriteLineAsync();
                    await Wait.UntilAsync(
                        () => samples.Count >= 2 || monitor.Failure is not null,
                        "two samples are in"
                    );
                },
                (stamp, sample) => samples.Enqueue((stamp, Timestamps.Now, sample)),
                default
            );

            Assert.Equal((version, null), (monitor.Version, monitor.Failure));

            // A sample that lags shows 0. How far above that it is depends on what else the machine runs.
            Assert.InRange(samples.First().Sample.DatabaseCpuPercent!.Value, 0.5, 150);
            Assert.InRange(samples.ElementAt(1).Stamp, samples.First().Received, samples.ElementAt(1).Received);
            ResourceSample mean = measurement.Resources!;
            Assert.Equal(2, mean.DatabaseProcesses!.Value, precision: 6);
            Assert.InRange(mean.CpuPercent!.Value, 0.1, 100.001);
            Assert.InRange(mean.DatabaseMemoryBytes!.Value, 1e5, 1e8);
            Assert.All(
                new[]
                {
                    mean.IoWaitPercent,
                    mean.MemoryUsedBytes,
                    mean.SwapUsedBytes,
                    mean.NetworkSentBytesPerSecond,
                    mean.ContextSwitchesPerSecond,
                },
                figure => Assert.NotNull(figure)
            );
        }
        finally
        {
            busy.Kill(entireProcessTree: true);
        }
    }

    [Fact]
    public async Task The_process_tree_of_postgres_has_a_backend_for_each_client()
    {
        RunResults results = (
            await bench.RunAsync(
                bench.Request("concurrency: { clients: [1, 9], batch_size: 10000, rows: 300000 }", "postgresql") with
                {
                    NoGlances = false,
                }
            )
        ).AllVerified();
        Assert.InRange(
            results.Measurements[1].Resources!.DatabaseProcesses!.Value
                - results.Measurements[0].Resources!.DatabaseProcesses!.Value,
            6,
            10
        );
        Assert.Equal(
            results.Measurements.Sum(measurement => measurement.ResourceSeries!.Count) + 1,
            bench.Read("resources.csv").TrimEnd().Split('\n').Length
        );
    }

    [Fact]
    public async Task A_named_glances_finds_a_named_server_by_its_process_name()
    {
        string glances = (await servers.ForAsync("glances")).Address.ToUrlWithPassword();
        RunResults results = await bench.RunAsync(
            bench.Request(
                "scaling: { batch_size: 10000, rows: 300000, sensors: 100 }",
                await servers.ArgumentAsync("influxdb")
            ) with
            {
                NoGlances = false,
                Glances = [glances],
            }
        );
        Assert.InRange(results.AllVerified().Measurements[0].Resources!.DatabaseMemoryBytes!.Value, 1e7, 1e11);
        Assert.Equal(
            Environment.ProcessorCount,
            Math.Min(Environment.ProcessorCount, results.Targets[0].Machine!.Cores!.Value)
        );
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public async Task When_glances_fails_the_run_goes_on_and_the_report_says_so(bool listens)
    {
        using var closed = new ClosedPort();
        int port = listens ? (await servers.ForAsync("clickhouse")).Address.Endpoint.Port : closed.Number;
        RunResults results = await bench.RunAsync(
            bench.Request(Bench.Tiny, await servers.ArgumentAsync("postgresql")) with
            {
                NoGlances = false,
                Glances = [$"http://127.0.0.1:{port}"],
            }
        );
        Assert.All(results.AllVerified().Measurements, measurement => Assert.Null(measurement.Resources));
        Assert.Contains("Glances failed for postgresql", bench.Read("report.html"));
    }
}
