using Microsoft.Win32.SafeHandles;
using SciTS.Benchmark.Measuring;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Core.ClickHouse;

namespace SciTS.IntegrationTests.Benchmark;

[Collection(nameof(RealServers))]
public sealed class ColdTests(RealServers servers) : IDisposable
{
    private readonly Bench bench = new();

    public void Dispose() => bench.Dispose();

    [Theory]
    [InlineData("clickhouse")]
    [InlineData("influxdb")]
    [InlineData("postgresql")]
    public async Task Each_query_meets_a_new_process_and_a_server_named_by_url_is_said_to_be_warm(string name)
    {
        const string Workload =
            "scaling: { batch_size: 500, rows: 1000, sensors: 20 }\nqueries: { runs: 2, warmup: 0, q4: "
            + "{ window: 3h, sensors: 1 } }";
        HashSet<int> firstProcesses = [];
        bench.Intercept = (target, server) =>
            server is null
                ? target
                : new TamperedTarget(target) { BeforeQuestion = _ => firstProcesses.Add(server.ProcessIds().Min()) };
        RunResults results = await bench.RunAsync(
            bench.Request(Workload, name, await servers.ArgumentAsync("clickhouse-by-sensor")) with
            {
                Cold = true,
            }
        );

        Assert.Equal(2, firstProcesses.Count);
        Assert.Equal(
            (true, false),
            (results.AllVerified().Of(name, "q4").Query!.Cold, results.Of("clickhouse-by-sensor", "q4").Query!.Cold)
        );
        Assert.Contains(results.Warnings, warning =>
            warning.Problem.StartsWith("The queries of clickhouse-by-sensor ran warm", StringComparison.Ordinal)
        );
        Assert.Equal(name, Assert.Single(Ranking.AllOf(results)[^1].Ranked).Target);
    }

    [Fact]
    public async Task A_settled_ClickHouse_has_no_merged_parts_to_load_at_a_restart()
    {
        using ITarget target = await servers.OpenAsync("clickhouse");
        using var sql = new ClickHouseSession((await servers.ForAsync("clickhouse")).Address);
        string database = DatabaseNames.NewScratch();
        await target.CreateAsync(database, default);
        await sql.ExecuteAsync($"INSERT INTO {database}.sensor_data SELECT 0, 1, 1", default);
        await sql.ExecuteAsync($"OPTIMIZE TABLE {database}.sensor_data FINAL", default);
        string parts = $"SELECT count() FROM system.parts WHERE database = '{database}'";
        Assert.Equal(2, await sql.NumberAsync(parts, default));

        await target.SettleAsync(database, default);

        Assert.Equal(1, await sql.NumberAsync(parts, default));
        await target.DropAsync(database, default);
    }

    [Fact]
    public void Eviction_empties_the_page_cache_of_a_folders_files()
    {
        const int Size = 1 << 20;
        Directory.CreateDirectory(bench.Folder["part"]);
        using SafeFileHandle file = File.OpenHandle(bench.Folder.Write("part/.data", new string('x', Size)));
        Assert.Equal(Size, PageCache.CachedBytes(file, Size));
        Assert.Null(PageCache.Evict(bench.Folder.Path));
        Assert.Equal(0, PageCache.CachedBytes(file, Size));
    }

    [Fact]
    public void Eviction_says_so_where_it_cannot_work()
    {
        DirectoryInfo inMemory = Directory.CreateDirectory($"/dev/shm/scits-test-{Guid.NewGuid():N}");
        try
        {
            File.WriteAllText(Path.Combine(inMemory.FullName, "data"), "rows");
            Assert.Contains("stay in memory", PageCache.Evict(inMemory.FullName));
        }
        finally
        {
            inMemory.Delete(recursive: true);
        }
    }
}
