using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.Store;

public class StoredDataTests(RunningStore store) : IClassFixture<RunningStore>
{
    [Fact]
    public async Task Rollups_equal_ClickHouses_own_sums_over_the_raw_samples()
    {
        var random = new Random(11);
        long[] centres =
        [
            long.MinValue + 8_000_000_000_000,
            -3_000_000_000_000_000_000,
            0,
            1_769_904_000_000_000_000,
            long.MaxValue - 8_000_000_000_000,
        ];
        double[] odd = [double.NaN, double.PositiveInfinity, -0.0, 1e15];
        for (int block = 0; block < 4; block++)
        {
            var delivery = new Delivery();
            ulong[] sensors = [.. Enumerable.Range(0, 5).Select(number => delivery.Announce(new($"roll.{number}")))];
            for (int row = 0; row < 20_000; row++)
            {
                long time =
                    centres[block == 0 ? 3 : random.Next(centres.Length)]
                    + (random.NextInt64(-400, 400) * 20_000_000_000 / (block == 0 ? 4 : 1));
                SampleValue value = random.Next(20) switch
                {
                    0 => SampleValue.Of(odd[random.Next(odd.Length - 1)]),
                    1 => SampleValue.Of("text"),
                    2 => SampleValue.Of(true),
                    _ => SampleValue.Of(random.Next(-1000, 1000) / 4.0),
                };
                delivery.Samples.Add(
                    sensors[random.Next(5)],
                    time,
                    value,
                    block < 2 ? 0x480 : (uint)random.Next(4) << 30
                );
            }

            await store.WriteAsync(delivery);
        }

        foreach (
            (string view, int seconds) in ((string, int)[])[("readings_per_minute", 60), ("readings_per_hour", 3600)]
        )
        {
            List<string> expected = await store.RowsAsync(
                $"""
                WITH toInt128(toUnixTimestamp64Nano(time)) AS nanos
                SELECT sensor, toInt64((nanos - positiveModulo(nanos, {seconds}000000000)) DIV 1000000000) AS bucket, count(), sum(value) + 0, min(value) + 0, max(value) + 0,
                    min((time, ordinal, value)).3 + 0, max((time, ordinal, value)).3 + 0, if(count() > 1, round(stddevSampStable(value), 6), -1)
                FROM samples JOIN (SELECT sensor_id, name AS sensor FROM sensor_list) AS names USING sensor_id
                WHERE sensor LIKE 'roll.%' AND status < 0x40000000 AND isFinite(value) GROUP BY sensor, bucket ORDER BY sensor, bucket
                """
            );
            Assert.InRange(expected.Count, 100, 10_000);
            Assert.Equal(
                expected,
                await store.RowsAsync(
                    $"""
                    SELECT sensor, toInt64(time), count, sum + 0, min + 0, max + 0, first + 0, last + 0, ifNull(round(stddev, 6), -1)
                    FROM {view} WHERE sensor LIKE 'roll.%' ORDER BY sensor, time
                    """
                )
            );
        }
    }

    [Fact]
    public async Task The_largest_request_is_one_part_in_each_table()
    {
        var delivery = new Delivery();
        ulong sensor = delivery.Announce(new("large"));
        for (int row = 0; row < WriteLimits.SamplesInRequest; row++)
        {
            delivery.Samples.Add(sensor, 978_307_200_000_000_000 + row, SampleValue.Of(1.0));
        }

        await store.WriteAsync(delivery);
        Assert.Equal(
            ["rollup_hour 1 0", "rollup_minute 1 0", "samples 1 0"],
            await store.RowsAsync(
                "SELECT table, count(), max(level) FROM system.parts WHERE partition = '200101' GROUP BY "
                    + "table ORDER BY table"
            )
        );
    }

    [Fact]
    public async Task The_views_show_values_exactly_and_no_marks()
    {
        await store.Http.WriteAsync("exact a=18446744073709551615u,b=-9007199254740993i,c=\"x\ty\",d=t,e=0.1 1");
        Assert.Equal(
            [
                "exact.a integer 18446744073709551615",
                "exact.b integer -9007199254740993",
                "exact.c text x\ty",
                "exact.d boolean 1",
                "exact.e real 0.1",
            ],
            await store.RowsAsync(
                "SELECT sensor, kind, if(exact = '', toString(value), "
                    + "exact) FROM readings WHERE sensor LIKE 'exact.%' ORDER BY sensor"
            )
        );
        Assert.Equal(
            ["0"],
            await store.RowsAsync(
                "SELECT count() FROM (SELECT sensor FROM readings UNION ALL SELECT sensor FROM "
                    + "readings_per_hour) WHERE sensor = ''"
            )
        );
    }

    [Fact]
    public async Task A_change_sets_only_what_it_names()
    {
        const string Name = "patched{cell=3,dir=C:\\\\a\\,b}";
        SensorChange[] changes =
        [
            new(Name)
            {
                Unit = "K",
                Description = "it's",
                Min = -1.5,
                Max = 2,
                Period = TimeSpan.FromMilliseconds(500),
            },
            new(Name)
            {
                Unit = "mK",
                Min = double.NaN,
                Tags = new Dictionary<string, string> { ["hall"] = "2", ["cell"] = "" },
            },
            new(Name),
        ];
        foreach (SensorChange change in changes)
        {
            await store.Server.Sink.WriteAsync(new Delivery { Catalog = { change } }, default);
        }

        Assert.Equal(
            ["mK it's 1 2 0.5 C:\\a,b 2 2"],
            await store.RowsAsync(
                "SELECT unit, description, isNull(min), max, period_seconds, tags['dir'], tags['hall'], "
                    + "length(tags) FROM sensors WHERE name LIKE 'patched%'"
            )
        );
    }

    [Fact]
    public async Task It_records_its_own_health_as_sensors()
    {
        await Wait.UntilAsync(
            async () =>
                (
                    await store.RowsAsync(
                        "SELECT 1 FROM readings WHERE sensor = 'scits.clickhouse_up{host=test}' AND value = 1"
                    )
                ).Count > 0,
            "it is recorded"
        );
        List<string> names = await store.RowsAsync(
            "SELECT name FROM sensors WHERE name LIKE 'scits.%' AND description != '' AND period_seconds = 5"
        );
        string[] wanted =
        [
            "samples_accepted_per_second{",
            "spool_unsent_bytes{",
            "spool_oldest_unsent_seconds{",
            "requests_refused{cause=spool_full,",
            "lines_refused{",
        ];
        Assert.All(wanted, name => Assert.Contains($"scits.{name}host=test}}", names));
    }
}
