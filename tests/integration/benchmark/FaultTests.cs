using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Servers;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.IntegrationTests.Benchmark;

/// <summary>A fault costs the measurements that it touches, and no others.</summary>
[Collection(nameof(RealServers))]
public sealed class FaultTests(RealServers servers) : IDisposable
{
    private readonly Bench bench = new() { SkipsSettling = true };

    public void Dispose() => bench.Dispose();

    [Fact]
    public async Task Wrongly_stored_rows_give_no_figure_and_no_rank()
    {
        bench.Intercept = (target, _) =>
            target is PostgresTarget
                ? new TamperedTarget(target) { OnBatch = batch => OracleCases.Spoil(batch.Rows(), "changed").ToBatch() }
                : target;
        RunResults results = await bench.RunAsync(
            Bench.Tiny,
            await servers.ArgumentAsync("postgresql"),
            await servers.ArgumentAsync("clickhouse")
        );

        Measurement load = results.Of("postgresql", "scaling");
        Assert.Equal(
            (MeasurementStatus.Wrong, false, null, null),
            (load.Status, load.Verified, load.RowsPerSecond, load.LatencyMs)
        );
        Assert.Contains("not the ones that were sent", Assert.Single(load.Problems));
        AssertOnlyClickHouseIsRanked(results);
    }

    [Fact]
    public async Task One_wrong_answer_is_left_out_of_the_timings_and_costs_every_rank()
    {
        int asked = 0;
        bench.Intercept = (target, _) =>
            target is PostgresTarget
                ? new TamperedTarget(target)
                {
                    OnAnswer = (question, answer) =>
                        question.Kind == QuestionKind.Downsample && ++asked == 2
                            ? OracleCases.Spoil(answer, "changed")
                            : answer,
                }
                : target;
        RunResults results = await bench.RunAsync(
            Bench.Tiny,
            await servers.ArgumentAsync("postgresql"),
            await servers.ArgumentAsync("clickhouse")
        );

        Measurement query = results.Of("postgresql", "q4");
        Assert.Equal(
            (MeasurementStatus.Wrong, 3, 1, 0, 2),
            (query.Status, query.Operations, query.Wrong, query.Failed, query.LatencyMs!.Count)
        );
        Assert.True(results.Of("postgresql", "q1").Verified);
        Assert.Single(bench.Read("operations.csv").Split('\n'), line =>
            line.Contains(",wrong,", StringComparison.Ordinal)
        );
        Assert.Contains("postgresql is not ranked", bench.Read("report.html"));
        AssertOnlyClickHouseIsRanked(results);
    }

    [Fact]
    public async Task A_row_lost_in_the_warm_up_counts_too()
    {
        bench.Intercept = (target, _) =>
            target is PostgresTarget
                ? new TamperedTarget(target) { InWarmUp = true, OnBatch = batch => batch.Rows()[1..].ToBatch() }
                : target;
        RunResults results = await bench.RunAsync(
            Bench.Tiny,
            await servers.ArgumentAsync("postgresql"),
            await servers.ArgumentAsync("clickhouse")
        );

        Assert.Contains("warm-up load did not pass: 998 rows are stored", results.Targets[0].Problem);
        AssertOnlyClickHouseIsRanked(results);
    }

    [Fact]
    public async Task A_damaged_folder_costs_only_its_own_target()
    {
        Directory.CreateDirectory(bench.Folder["data/kept/influxdb"]);
        bench.Folder.Write("data/kept/influxdb/state.json", "{");
        RunResults results = await bench.RunAsync(
            bench.Request(Bench.Tiny, "influxdb", "clickhouse") with
            {
                Options = new WorkloadOptions { Keep = true },
            }
        );

        Assert.Contains("is damaged", results.Targets[0].Problem);
        AssertOnlyClickHouseIsRanked(results);
    }

    [Fact]
    public async Task A_failed_query_is_counted_and_the_next_ones_still_run()
    {
        int asked = 0;
        bench.Intercept = (target, _) =>
            new TamperedTarget(target) { BeforeQuestion = _ => ObjectDisposedException.ThrowIf(++asked == 1, "=cmd") };
        RunResults results = await bench.RunAsync(Bench.Tiny, await servers.ArgumentAsync("postgresql"));

        Measurement query = results.Of("postgresql", "q1");
        Assert.Equal(
            (MeasurementStatus.Failed, 1, 2, false),
            (query.Status, query.Failed, query.LatencyMs!.Count, results.Passed)
        );
        Assert.True(results.Of("postgresql", "q4").Verified);
    }

    [Theory]
    [InlineData("clickhouse", false)]
    [InlineData("postgresql", true)]
    public async Task A_server_that_dies_fails_only_its_own_measurements(string victim, bool duringLoad)
    {
        string bystander = await servers.ArgumentAsync("clickhouse-by-sensor");

        await AssertOnlyTheVictimFailsAsync(victim, bystander, Signals.Kill, duringLoad, TimeSpan.FromSeconds(30));
    }

    // Each run spends most of its time waiting for its timeouts, so they run side by side.
    [Fact]
    public async Task A_server_that_hangs_fails_only_its_own_measurements()
    {
        string bystander = await servers.ArgumentAsync("clickhouse-by-sensor");
        Task HangAsync(string victim, bool duringLoad) =>
            AssertOnlyTheVictimFailsAsync(victim, bystander, Signals.Stop, duringLoad, TimeSpan.FromSeconds(5));

        await Task.WhenAll(
            HangAsync("clickhouse", duringLoad: true),
            HangAsync("influxdb", duringLoad: false),
            HangAsync("postgresql", duringLoad: true),
            HangAsync("timescaledb", duringLoad: false)
        );
    }

    [Fact]
    public async Task A_server_that_does_not_start_fails_with_its_log_and_so_does_glances()
    {
        using var broken = new Bench { Servers = new Unstartable() };
        RunResults results = await broken.RunAsync(
            broken.Request(Bench.Tiny, "postgresql", await servers.ArgumentAsync("clickhouse")) with
            {
                NoGlances = false,
            }
        );

        Assert.Contains("is not a valid data directory", results.Targets[0].Problem);
        Assert.Contains(results.Warnings, warning =>
            warning.Problem.StartsWith("Glances could not be started", StringComparison.Ordinal)
        );
        AssertOnlyClickHouseIsRanked(results);
    }

    [Fact]
    public async Task Stopping_keeps_what_was_measured_and_drops_the_database()
    {
        using var stop = new CancellationTokenSource();
        bench.Intercept = (target, _) => new TamperedTarget(target) { BeforeQuestion = _ => stop.Cancel() };
        RunResults results = await bench.RunAsync(
            bench.Request(Bench.Tiny, await servers.ArgumentAsync("postgresql"), "influxdb"),
            stop.Token
        );

        Assert.Equal(
            "The run was interrupted. Measurements: 1 verified, 1 interrupted and 4 not begun.",
            Summary.Verdict(results)
        );
        Assert.Equal(
            [MeasurementStatus.Verified, MeasurementStatus.Interrupted],
            results.Measurements.Select(measurement => measurement.Status)
        );
        using ITarget postgres = await servers.OpenAsync("postgresql");
        Assert.DoesNotContain(await postgres.ListDatabasesAsync(default), DatabaseNames.IsScratch);
    }

    private static void AssertOnlyClickHouseIsRanked(RunResults results)
    {
        Assert.False(results.Passed);
        Assert.Equal(
            ["clickhouse", "clickhouse", "clickhouse"],
            Ranking.AllOf(results).SelectMany(comparison => comparison.Ranked).Select(measurement => measurement.Target)
        );
    }

    /// <param name="strike">Stops or kills a server, and returns its processes.</param>
    /// <param name="duringLoad">Whether it strikes halfway through the load, or else at the first query.</param>
    private static async Task AssertOnlyTheVictimFailsAsync(
        string victim,
        string bystander,
        Func<IManagedServer, List<ProcessId>> strike,
        bool duringLoad,
        TimeSpan timeout
    )
    {
        using var bench = new Bench { SkipsSettling = true };
        List<ProcessId> processes = [];
        void StrikeOnce(IManagedServer server)
        {
            lock (processes)
            {
                if (processes.Count == 0)
                {
                    processes.AddRange(strike(server));
                }
            }
        }

        bench.Intercept = (target, server) =>
        {
            if (server is null)
            {
                return target;
            }

            return new TamperedTarget(target)
            {
                OnBatch = batch =>
                {
                    if (duringLoad && batch.Times[0] > Samples.At("2022-01-01T03:00"))
                    {
                        StrikeOnce(server);
                    }

                    return batch;
                },
                BeforeQuestion = _ => StrikeOnce(server),
            };
        };

        RunResults results = await bench.RunAsync(
            bench.Request(Bench.Tiny, victim, bystander) with
            {
                Options = new WorkloadOptions { Timeout = timeout },
            }
        );

        bool[] expected = [!duringLoad, false, false, true, true, true];
        Assert.True(
            expected.SequenceEqual(results.Measurements.Select(measurement => measurement.Verified)),
            string.Join('\n', results.Measurements.Select(MeasurementText.OneLine))
        );
        Assert.All(results.Measurements.Where(measurement => !measurement.Verified), measurement =>
            Assert.Equal((true, null), (measurement.Failed > 0, measurement.LatencyMs))
        );
        Assert.StartsWith("The server no longer answers", results.Targets[0].Problem);
        Assert.NotEmpty(processes);
        Assert.DoesNotContain(processes, process => process.IsRunning());
        Assert.Empty(Directory.GetFileSystemEntries(bench.Folder["data"]));
    }

    /// <summary>Leaves PostgreSQL a folder that is no database, and has no Glances.</summary>
    private sealed class Unstartable : IServerProvider
    {
        private readonly LocalServers real = new();

        public Task InstallAsync(IEnumerable<string> names, CancellationToken cancel)
        {
            if (names.Contains("glances"))
            {
                throw new RunException("No network.", "Try later.");
            }

            return real.InstallAsync(names, cancel);
        }

        public IManagedServer Create(string name, string folder)
        {
            Unprivileged.Give(
                Directory
                    .CreateDirectory(
                        Path.Combine(folder, "data"),
                        UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute
                    )
                    .FullName
            );
            ServerState.New().Save(folder);
            return real.Create(name, folder);
        }
    }
}
