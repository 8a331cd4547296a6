using System.Diagnostics;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Speed;

/// <summary>How fast the store takes samples, how soon they show, and the memory that it needs.</summary>
internal static class StoreIngest
{
    private const int Clients = 2,
        LinesInRequest = 20_000;

    private static readonly CancellationToken Never = CancellationToken.None;

    public static async IAsyncEnumerable<Finding> RateAsync(Harness harness)
    {
        const string Workload = "sensors: 100000\nscaling: { clients: 2, batch_size: 20000, rows: 20e6, span: 200s }";
        Dataset data = WorkloadFiles.Parse(Workload, "speed", new WorkloadOptions()).Loads[0].Data;
        var replay = new Replay("influxdb", data, LinesInRequest);
        List<(double Own, double Merged, double Influx, double Megabytes)> rounds = [];
        while (rounds.Count < Harness.Rounds(usual: 5))
        {
            double? before = rounds.Count % 2 == 0 ? await InfluxRateAsync(harness, replay) : null;
            (double own, double merged, double megabytes) = await OwnRateAsync(harness, replay, data);
            rounds.Add((own, merged, before ?? await InfluxRateAsync(harness, replay), megabytes));
            await Console.Error.WriteLineAsync(
                $"round {rounds.Count}: scits {own:N0} lines/s, InfluxDB {rounds[^1].Influx:N0}"
            );
        }

        double[] ratios = [.. rounds.Select(round => round.Own / round.Influx)];
        yield return new(
            "Line protocol until queryable / InfluxDB",
            $"{Finding.Median(ratios):0.0} (rounds {ratios.Min():0.0} to {ratios.Max():0.0}; "
                + $"{Finding.Median(rounds.Select(round => round.Own)) / 1e6:0.00} against "
                + $"{Finding.Median(rounds.Select(round => round.Influx)) / 1e6:0.00} M lines/s)",
            "at least 5",
            Finding.Median(ratios) >= 5
        );
        yield return new(
            "The same, until ClickHouse's merges have ended too",
            $"{Finding.Median(rounds.Select(round => round.Merged / round.Influx)):0.0}"
        );
        yield return Memory("at that rate", rounds.Max(round => round.Megabytes));

        await using Serve serve = await Serve.StartAsync(harness);
        yield return Freshness("when idle", await serve.ProbeFreshnessAsync(count => count < 15));
        Task load = replay.RunAsync("any", Clients, serve.Address);
        yield return Freshness("at that rate", await serve.ProbeFreshnessAsync(_ => !load.IsCompleted));
        await load;
    }

    public static async IAsyncEnumerable<Finding> BacklogAsync(Harness harness)
    {
        await using IManagedServer clickHouse = await harness.StartAsync("clickhouse");
        await using Serve serve = await Serve.StartAsync(harness, clickHouse.Address);
        await clickHouse.StopAsync();
        var plant = new Plant(100_000, TimeSpan.FromSeconds(1), TimeSpan.FromMinutes(70));
        await plant.SendAsync(serve.Client);
        double gigabytes = (await serve.Client.FlushAsync(null, Never)).UnsentBytes / 1e9;

        await clickHouse.StartAsync(Never);
        while ((await serve.Client.FlushAsync(0, Never)).Trouble is not null) { }

        var clock = Stopwatch.StartNew();
        Task draining = serve.FlushAsync();
        List<double> waits = await serve.ProbeFreshnessAsync(_ => !draining.IsCompleted);
        await draining;
        double seconds = clock.Elapsed.TotalSeconds;
        using var sql = new ClickHouseSession(clickHouse.Address, new Dictionary<string, object>(), "scits");
        await RequireStoredOnceAsync(sql, "plant.%", plant.Rows);
        yield return new(
            $"Draining a backlog of {gigabytes:0.0} GB",
            $"{seconds:0} s, {plant.Rows / seconds / 1e6:0.0} M samples/s"
        );
        yield return Memory("while it fills and drains", serve.PeakMegabytes);
        yield return Freshness("while it drains", waits);
    }

    private static Finding Memory(string when, double megabytes) =>
        new($"Peak memory of `scits serve`, {when}", $"{megabytes:0} MB", "under 400", megabytes < 400);

    private static Finding Freshness(string when, List<double> waits) =>
        new(
            $"Acknowledged to queryable, {when}",
            $"at most {waits.Max():0.00} s (median {Finding.Median(waits):0.00} of {waits.Count})",
            "within 2 s",
            waits.Max() < 2
        );

    private static async Task<double> InfluxRateAsync(Harness harness, Replay replay)
    {
        await using IManagedServer influx = await harness.StartAsync("influxdb");
        using ITarget target = TargetKinds.Named("influxdb").Open(influx.Address, false);
        await target.DescribeAsync(Never);
        string database = DatabaseNames.NewScratch();
        await target.CreateAsync(database, Never);
        double rate = await replay.RunAsync(database, Clients, influx.Address);
        await target.DropAsync(database, Never);
        return rate;
    }

    private static async Task<(double Rate, double Merged, double Megabytes)> OwnRateAsync(
        Harness harness,
        Replay replay,
        Dataset data
    )
    {
        await using Serve serve = await Serve.StartAsync(harness);
        using var sql = new ClickHouseSession(serve.EngineAddress, new Dictionary<string, object>(), "scits");
        var clock = Stopwatch.StartNew();
        await replay.RunAsync("any", Clients, serve.Address);
        await serve.FlushAsync();
        double rate = data.Rows / clock.Elapsed.TotalSeconds;
        await ClickHouseTarget.WaitForMergesAsync(sql, "scits", Never);
        double merged = data.Rows / clock.Elapsed.TotalSeconds;

        await RequireStoredOnceAsync(sql, "sensor_data{%", data.Rows);
        var stored = new Checksum();
        await sql.ReadAsync(
            "SELECT toUnixTimestamp64Nano(time), number, value FROM samples JOIN "
                + "(SELECT sensor_id, toUInt64OrZero(tags['sensor_id']) AS number FROM sensors WHERE name LIKE "
                + "'sensor_data{%') AS names USING sensor_id",
            row => stored.Add(row.GetInt64(0), row.GetFieldValue<ulong>(1), row.GetDouble(2)),
            Never
        );
        if (Checksum.Of(data, _ => { }, Never).DifferenceFrom(stored) is { } difference)
        {
            throw new InvalidOperationException($"The store is wrong: {difference}");
        }

        return (rate, merged, serve.PeakMegabytes);
    }

    public static async Task RequireStoredOnceAsync(ClickHouseSession sql, string like, long rows)
    {
        foreach (
            string count in (string[])
                ["count() FROM samples", "sum(samples) FROM rollup_minute", "sum(samples) FROM rollup_hour"]
        )
        {
            long found = await sql.NumberAsync(
                $"SELECT {count} WHERE sensor_id IN (SELECT sensor_id FROM sensor_names WHERE name LIKE '{like}')",
                Never
            );
            if (found != rows)
            {
                throw new InvalidOperationException($"{count} is {found}, not {rows}.");
            }

            _ = found;
        }
    }
}
