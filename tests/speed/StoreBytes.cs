using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Store;

namespace SciTS.Speed;

/// <summary>What the rollups cost for slow sensors, and what other codecs would make of the same samples.</summary>
internal static class StoreBytes
{
    private static readonly CancellationToken Never = CancellationToken.None;

    private static readonly (string Column, string Type, string[] Codecs)[] Candidates =
    [
        ("time", "DateTime64(9)", ["Delta, ZSTD(1)", "DoubleDelta, ZSTD(1)", "LZ4"]),
        (
            "value",
            "Float64",
            ["Delta, ZSTD(1)", "Delta, ZSTD(3)", "ZSTD(1)", "FPC, ZSTD(1)", "Gorilla, ZSTD(1)", "LZ4"]
        ),
    ];

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        foreach (
            TimeSpan period in (TimeSpan[])
                [TimeSpan.FromSeconds(1), TimeSpan.FromSeconds(10), TimeSpan.FromMinutes(1), TimeSpan.FromMinutes(10)]
        )
        {
            await using IManagedServer clickHouse = await harness.StartAsync("clickhouse");
            await using Serve serve = await Serve.StartAsync(harness, clickHouse.Address);
            var plant = new Plant(150, period, 40_000 * period);
            await plant.SendAsync(serve.Client);
            await serve.FlushAsync();
            using ClickHouseSession sql = Open(clickHouse.Address);
            foreach (Tier tier in Tier.All)
            {
                await sql.ExecuteAsync($"OPTIMIZE TABLE {tier.Table} FINAL", Never);
            }

            if (period > TimeSpan.FromSeconds(1))
            {
                yield return Rollups(Durations.Format(period), await PerSampleAsync(clickHouse.Address, plant.Rows));
                continue;
            }

            foreach ((string column, string type, string[] codecs) in Candidates)
            {
                List<string> sizes = [];
                foreach (string codec in codecs)
                {
                    await sql.ExecuteAsync(
                        $"CREATE OR REPLACE TABLE trial (x {type} CODEC({codec})) ENGINE = MergeTree ORDER BY ()",
                        Never
                    );
                    await sql.ExecuteAsync(
                        $"INSERT INTO trial SELECT {column} FROM samples ORDER BY sensor_id, time",
                        Never
                    );
                    sizes.Add($"{codec}: {(double)await BytesAsync(sql, "trial") / plant.Rows:0.00}");
                }

                yield return new(
                    $"Bytes a sample for `{column}`, by codec; the first is used",
                    string.Join("; ", sizes)
                );
            }
        }
    }

    /// <returns>For each tier, finest first.</returns>
    public static async Task<double[]> PerSampleAsync(ServerAddress clickHouse, long samples)
    {
        using ClickHouseSession sql = Open(clickHouse);
        return
        [
            .. (await Task.WhenAll(Tier.All.Select(tier => BytesAsync(sql, tier.Table)))).Select(bytes =>
                (double)bytes / samples
            ),
        ];
    }

    public static Finding Rollups(string period, double[] bytes) =>
        new(
            $"Bytes a sample at one every {period}",
            $"raw {bytes[0]:0.00}, minutes add {bytes[1]:0.00}, hours {bytes[2]:0.00}"
        );

    private static ClickHouseSession Open(ServerAddress clickHouse) =>
        new(clickHouse, new Dictionary<string, object>(), "scits");

    private static Task<long> BytesAsync(ClickHouseSession sql, string table) =>
        sql.NumberAsync($"SELECT total_bytes FROM system.tables WHERE database = 'scits' AND name = '{table}'", Never);
}
