using System.Diagnostics;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Speed;

/// <summary>
/// The design that SciTS does not use: ClickHouse replaces equal rows, and the minutes that a block touches are rolled
/// up anew. ClickHouse makes the rows itself, so this is only its share of the work.
/// </summary>
internal static class ReplacingDesign
{
    private const int Sensors = 100_000;
    private const int SecondsInBlock = 18;
    private const int Blocks = 6;
    private const long Start = 1_774_339_200;

    private const string SampleColumns =
        "(sensor_id UInt64 CODEC(ZSTD(1)), time DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)), "
        + "value Float64 CODEC(Delta, ZSTD(1)), status UInt32 CODEC(ZSTD(1)))";

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using IManagedServer clickHouse = await harness.StartAsync("clickhouse");
        using var sql = new ClickHouseSession(clickHouse.Address);

        async Task<double> TimeAsync(string statement)
        {
            var clock = Stopwatch.StartNew();
            await sql.ExecuteAsync(statement, CancellationToken.None);
            return clock.Elapsed.TotalSeconds;
        }

        await TimeAsync($"CREATE TABLE plain {SampleColumns} ENGINE = MergeTree ORDER BY (sensor_id, time)");
        await TimeAsync(
            $"CREATE TABLE replacing {SampleColumns} ENGINE = ReplacingMergeTree ORDER BY (sensor_id, time, value, status)"
        );
        await TimeAsync(
            "CREATE TABLE minutes (sensor_id UInt64, minute DateTime, samples UInt64, total Float64, lowest Float64, "
                + "highest Float64) ENGINE = ReplacingMergeTree ORDER BY (sensor_id, minute)"
        );

        (double plain, double replacing, double rebuilding) = (0, 0, 0);
        for (long from = Start; from < Start + (Blocks * SecondsInBlock); from += SecondsInBlock)
        {
            string rows =
                $"SELECT intDiv(number, {SecondsInBlock}), {from} + number % {SecondsInBlock}, "
                + $"cityHash64(number, {from}) % 1000 / 10, 0 FROM numbers({Sensors * SecondsInBlock})";
            plain += await TimeAsync($"INSERT INTO plain {rows}");
            replacing += await TimeAsync($"INSERT INTO replacing {rows}");
            rebuilding += await TimeAsync(
                "INSERT INTO minutes SELECT sensor_id, toStartOfMinute(time) AS minute, count(), sum(value), min(value), "
                    + $"max(value) FROM replacing FINAL WHERE time >= toDateTime({from - (from % 60)}) GROUP BY sensor_id, minute"
            );
        }

        yield return new(
            "Time to insert with replacing and rebuild the minutes / a plain insert",
            $"{(replacing + rebuilding) / plain:0.0} ({replacing:0.0} + {rebuilding:0.0} against {plain:0.0} s)"
        );
    }
}
