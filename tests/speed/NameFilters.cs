using System.Diagnostics;
using SciTS.Benchmark.Targets;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Speed;

/// <summary>SQL on the views with the read-only login, filtered by a sensor's name and by its id.</summary>
internal static class NameFilters
{
    private const int Sensors = 10_000,
        Runs = 15;

    private static readonly CancellationToken Never = CancellationToken.None;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using IManagedServer clickHouse = await harness.StartAsync("clickhouse");
        await using Serve serve = await Serve.StartAsync(harness, clickHouse.Address);
        var plant = new Plant(Sensors, TimeSpan.FromSeconds(30), TimeSpan.FromDays(1));
        await plant.SendAsync(serve.Client);
        await serve.FlushAsync();
        using var owner = new ClickHouseSession(clickHouse.Address);
        await ClickHouseTarget.WaitForMergesAsync(owner, "scits", Never);

        ReadOnlyLogin login = clickHouse.ReadOnlyLogin!;
        var address = new ServerAddress
        {
            Endpoint = clickHouse.Address.Endpoint,
            User = login.User,
            Password = login.Password,
        };
        using var reader = new ClickHouseSession(address, "scits");
        foreach (
            (string view, string count) in ((string, string)[])
                [
                    ("readings", "countIf(isFinite(value))"),
                    ("readings_per_minute", "sum(count)"),
                    ("readings_per_hour", "sum(count)"),
                ]
        )
        {
            async Task<double> TimeAsync(string filter)
            {
                var clock = Stopwatch.StartNew();
                long found = await reader.OneAsync(
                    $"SELECT toInt64({count}) FROM {view} WHERE {filter}",
                    row => row.GetInt64(0),
                    Never
                );
                return found == plant.Rows / Sensors
                    ? clock.Elapsed.TotalMilliseconds
                    : throw new InvalidOperationException($"{view} has {found} samples where {filter}.");
            }

            // Each query has another sensor, since ClickHouse remembers which rows a condition has matched.
            List<double> byName = [];
            List<double> byId = [];
            for (int run = 0; run < Runs; run++)
            {
                byName.Add(await TimeAsync($"sensor = '{Plant.NameOf(2 * run)}'"));
                byId.Add(await TimeAsync($"sensor_id = xxHash64('{Plant.NameOf((2 * run) + 1)}')"));
            }

            double ratio = Finding.Median(byName) / Finding.Median(byId);
            yield return new(
                $"Time for one sensor of `{view}` by name / by id",
                $"{ratio:0.00} ({Finding.Median(byName):0.0} against {Finding.Median(byId):0.0} ms)",
                "at most 2",
                ratio <= 2
            );
        }
    }
}
