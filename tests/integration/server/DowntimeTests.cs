using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Store.Queries;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Server;

[Collection(nameof(RealServers))]
public sealed class DowntimeTests(RealServers servers)
{
    [Fact]
    public async Task The_time_without_the_store_is_a_gap_of_held_sensors_until_a_sample_from_that_time_comes()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.WriteAsync(new Delivery { Gaps = { Gap.Alive("opcua:plc", Gap.Open) } });
        string[] sensors = ["held.buffered", "held.silent", "plc/valve", "sampled"];
        await store.WriteAsync(sensors.Select(name => new Sample(name, Timestamps.Now, SampleValue.Of(1.0))));
        var held = new Delivery();
        held.Catalog.AddRange(
            sensors[..2]
                .Select(name => new SensorChange(name) { Tags = new Dictionary<string, string> { ["held"] = "yes" } })
        );
        await store.WriteAsync(held);

        // ClickHouse is away for the whole of the second run.
        await store.StopAsync();
        long firstStop = Timestamps.Now;
        own.Link.Cut();
        await store.RestartAsync(own.Use);
        await store.StopAsync();
        long secondStop = Timestamps.Now;
        own.Link.Mend();
        await store.RestartAsync(own.Use);

        string gaps =
            $"SELECT sensor, multiIf(fromUnixTimestamp64Nano({firstStop}) BETWEEN start AND end, 'first', "
            + $"fromUnixTimestamp64Nano({secondStop}) BETWEEN start AND end - toIntervalNanosecond(1), 'second', 'other') AS stop "
            + "FROM gaps ORDER BY sensor, stop";
        await Wait.UntilAsync(async () => await store.RowsAsync(gaps) is [_, _, _, _, ..], "the gaps are recorded");
        Assert.Equal(
            ["held.buffered first", "held.buffered second", "held.silent first", "held.silent second"],
            await store.RowsAsync(gaps)
        );

        await store.WriteAsync(new Sample("held.buffered", secondStop, SampleValue.Of(0.0)));
        await Wait.UntilAsync(async () => await store.RowsAsync("SELECT 1 FROM healed_gaps") is [_, ..], "it heals");
        Assert.Equal(
            ["held.buffered first", "held.silent first", "held.silent second"],
            await store.RowsAsync($"SELECT * FROM ({gaps}) WHERE stop != 'other'")
        );

        // In a long downtime, a sample heals only what follows it, and one from a clock that is a little fast nothing.
        long start = Samples.At("2026-03-01");
        await store.WriteAsync(
            new Sample("held.silent", start + (3 * Second), SampleValue.Of(0.0)),
            new Sample("held.buffered", start + Hour, SampleValue.Of(0.0))
        );
        List<Gap> left = await new DowntimeGaps(store.Sql, "test").CreateAsync(start, start + (8 * Hour), default);
        Assert.Equal(
            [("held.buffered", Hour), ("held.silent", 8 * Hour)],
            left.Where(gap => gap.Start == start).Select(gap => (gap.Sensor, gap.End - start)).Order()
        );
    }
}
