using System.Net;
using SciTS.Core;
using SciTS.Core.Recording;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

/// <summary>The answers that people ask of sensors which are written when they change.</summary>
[Collection(nameof(Asking))]
public sealed class HeldExampleTests(RunningStore store)
{
    private const string TheHour = "from=2026-03-04T08:00Z&to=2026-03-04T09:00Z";

    private static readonly long Eight = Timestamps.Parse("2026-03-04T08:00Z");

    [Fact]
    public async Task A_valve_that_is_open_for_6_minutes_of_an_hour_has_a_mean_of_a_tenth()
    {
        await WriteHeldAsync("valve", (-3000, false), (10, true), (16, false), (17, false));
        string id = $"{SensorNames.IdOf("valve")}";
        string window = $"sensors = '[{id}]', from_ms = {Eight / 1_000_000}, to_ms = {(Eight + Hour) / 1_000_000}";
        string hour = $"sensor_id = {id} AND time >= '2026-03-04 08:00:00' AND time < '2026-03-04 09:00:00'";

        Reply reply = await store.AskAsync(
            $"query/q3?sensor=valve&{TheHour}&fn=avg,integral&fn=first&fn=count&format=csv"
        );
        Reply spread = await store.AskAsync($"query/q3?sensor=valve&{TheHour}&fn=stddev");

        Assert.Equal(("avg,integral,first,count\n0.1,360,0,3\n", ""), (reply.Text, reply.Notes));
        Assert.Equal(0.3, spread.Rows.Single().GetProperty("value").GetDouble(), tolerance: 1e-15);
        Assert.Equal(["0.3333333333333333"], await CsvAsync($"q3?sensor=valve&{TheHour}&weight=samples"));
        Assert.Equal(["0.1"], await store.RowsAsync($"SELECT avg FROM query_aggregate({window}) WHERE sensor_id = 0"));
        Assert.Equal(["0.1"], await store.RowsAsync($"SELECT avg FROM readings_per_hour WHERE {hour}"));
        Assert.Equal(["0.1"], await store.RowsAsync($"SELECT avg(avg) FROM readings_per_minute WHERE {hour}"));
    }

    [Fact]
    public async Task A_set_point_of_last_year_can_be_taken_from_a_sampled_temperature()
    {
        await WriteHeldAsync("loop/set", (-600_000, 4.0));
        await WriteAsync("loop/t", (1, 4.5), (2, 5.5), (40, 3.0));

        Assert.Equal(
            ["2026-03-04T08:00:00Z,1", "2026-03-04T08:40:00Z,-1"],
            await CsvAsync($"compare?sensor=loop/t&sensor=loop/set&{TheHour}&every=20m")
        );
        Assert.Equal(
            "time,loop/set,loop/t\n2026-03-04T08:00:00Z,4,5\n2026-03-04T08:20:00Z,4,\n2026-03-04T08:40:00Z,4,3\n",
            (await store.AskAsync($"query/q4?sensor=loop/*&{TheHour}&every=20m&wide=true&format=csv")).Text
        );
        (await store.AskAsync($"query/q3?sensor=loop/*&{TheHour}")).IsRefusal(
            HttpStatusCode.BadRequest,
            "'loop/set' is held",
            "'weight'"
        );

        // A sampled sensor's steps end with its newest sample.
        Assert.Equal([$"{(4.5 * 60) + (5.5 * 38 * 60)}"], await CsvAsync($"q3?sensor=loop/t&{TheHour}&fn=integral"));
    }

    [Fact]
    public async Task A_value_ends_at_a_Bad_status_and_at_the_present_and_the_answer_says_so()
    {
        await WriteHeldAsync("level", (0, 2.0), (45, 4.0));
        await store.WriteAsync(new Sample("level", Eight + (15 * Minute), SampleValue.Of(9.0), Status.Bad));

        Reply reply = await store.AskAsync($"query/q3?sensor=level&{TheHour}");
        Reply future = await store.AskAsync("query/q4?sensor=level&from=now-1d&to=now%2B9d&every=1d");

        Assert.Equal(["3"], reply.Column("value"));
        Assert.Contains("'level' is unknown for 1800 s of this window (50%)", reply.Notes);
        Assert.Equal(["4", "4"], future.Column("value"));
        (await store.AskAsync($"query/q4?sensor=level&{AllTime}&every=1ms")).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "wider buckets"
        );
    }

    [Fact]
    public async Task A_value_ends_when_its_source_stops_saying_that_it_runs()
    {
        var delivery = new Delivery();
        delivery.Gaps.Add(Gap.Alive("opcua:stopped", Eight + (30 * Minute)));
        await store.WriteAsync(delivery);
        await WriteAsync("stopped/t", (0, 2.0));

        Assert.Equal(["3600"], await CsvAsync("q3?sensor=stopped/t&from=2026-01-01&fn=integral"));
    }

    [Fact]
    public async Task The_present_value_outlives_every_tier()
    {
        await WriteHeldAsync("expired", (-600_000, "RAMP"));
        await WriteHeldAsync("expired too", (-600_000, 7.0));
        foreach (string table in new[] { "samples", "rollup_minute", "rollup_hour" })
        {
            await store.Sql.ExecuteAsync(
                $"DELETE FROM {table} WHERE sensor_id IN (xxHash64('expired'), xxHash64('expired too'))",
                default
            );
        }

        Assert.Equal(["7"], await CsvAsync($"q3?sensor=expired too&{TheHour}"));
        Assert.Equal(["expired,\"RAMP\",3600"], await CsvAsync($"q3?sensor=expired&{TheHour}&fn=time-in-state"));
    }

    [Fact]
    public async Task The_time_in_each_state_is_given_for_each_bucket()
    {
        await WriteHeldAsync("mode", (-5, "COLD"), (20, "RAMP"), (25, "COLD"), (50, true));

        Assert.Equal(
            [
                "2026-03-04T08:00:00Z,mode,\"COLD\",1500",
                "2026-03-04T08:00:00Z,mode,\"RAMP\",300",
                "2026-03-04T08:30:00Z,mode,\"COLD\",1200",
                "2026-03-04T08:30:00Z,mode,true,600",
            ],
            await CsvAsync($"q4?sensor=mode&{TheHour}&every=30m&fn=time-in-state")
        );
    }

    [Fact]
    public async Task Each_excursion_is_one_row()
    {
        await WriteHeldAsync("excursion/held", (-90, 6.0), (5, 8.0), (7, 4.0), (50, -9.0), (55, 6.0));
        await WriteAsync("excursion/sampled", (1, 4.0), (2, 7.0), (3, 6.0), (4, 4.0), (30, 9.0));

        Assert.Equal(
            [
                "excursion/held,2026-03-04T08:00:00Z,2026-03-04T08:07:00Z,8",
                "excursion/sampled,2026-03-04T08:02:00Z,2026-03-04T08:04:00Z,7",
                "excursion/sampled,2026-03-04T08:30:00Z,2026-03-04T08:30:00Z,9",
                "excursion/held,2026-03-04T08:50:00Z,2026-03-04T09:00:00Z,-9",
            ],
            await CsvAsync($"q2?sensor=excursion/*&{TheHour}&min=0&max=5&excursions=true")
        );
    }

    [Fact]
    public async Task A_counter_grows_through_a_reset_from_its_value_before_the_window()
    {
        (int, object)[] counts = [(-6000, 100.0), (10, 160.0), (20, 220.0), (30, 60.0), (40, 120.0)];
        await WriteHeldAsync("counter/held", counts);
        await WriteAsync("counter/sampled", counts);

        Assert.Equal(
            [$"240,{240.0 / 3600},240,{240.0 / (6040 * 60)}"],
            await CsvAsync($"q3?sensor=counter/*&{TheHour}&fn=increase,rate&wide=true")
        );
        Assert.Equal(
            ["0", "0.1", "0.1", "0.1", "0.1", "0"],
            (await store.AskAsync($"query/q4?sensor=counter/held&{TheHour}&every=10m&fn=rate")).Column("value")
        );
        Assert.Equal(
            ["240"],
            await CsvAsync("q3?sensor=counter/*&from=2026-03-04T08:20:01Z&to=2026-03-04T08:40:01Z&fn=increase")
        );
    }

    [Fact]
    public async Task A_reset_that_a_rollup_would_hide_counts()
    {
        await WriteAsync("batches", (0, 1.0), (10, 50.0), (20, 2.0), (30, 60.0));

        Assert.Equal(["109"], await CsvAsync($"q3?sensor=batches&{TheHour}&fn=increase"));
    }

    [Theory]
    [InlineData("Europe/Berlin", "2026-03-28", "2026-03-31", "1d", "2026-03-27T23:00:00Z", new[] { 24, 23, 24.0 })]
    [InlineData("Europe/Berlin", "2026-10-25", "2026-10-26", "6h", "2026-10-24T22:00:00Z", new[] { 7, 6, 6, 6.0 })]
    [InlineData("America/Santiago", "2026-09-05", "2026-09-08", "1d", "2026-09-05T04:00:00Z", new[] { 24, 23, 24.0 })]
    [InlineData(
        "Asia/Kathmandu",
        "2026-05-01T00:30",
        "2026-05-01T02:00",
        "1h",
        "2026-04-30T18:15:00Z",
        new[] { 0.5, 1 }
    )]
    public async Task Buckets_follow_a_zones_clocks(
        string zone,
        string from,
        string to,
        string every,
        string first,
        double[] hours
    )
    {
        await WriteHeldAsync("one", (0, 1.0));

        Reply reply = await store.AskAsync(
            $"query/q4?sensor=one&from={from}&to={to}&every={every}&timezone={zone}&fn=integral,max"
        );

        Assert.Equal(first, reply.Column("time")[0]);
        Assert.Equal(hours, reply.Rows.Select(row => row.GetProperty("integral").GetDouble() / 3600));
    }

    [Fact]
    public async Task A_sample_falls_into_its_local_day()
    {
        await WriteAsync("local", (899, 1.0), (900, 2.0), (901, 4.0));

        Assert.Equal(
            ["2026-03-03T23:00:00Z,local,1", "2026-03-04T23:00:00Z,local,6"],
            await CsvAsync("q4?sensor=local&from=2026-03-01&to=2026-03-09&every=1d&timezone=Europe/Berlin&fn=sum")
        );
    }

    [Fact]
    public async Task A_wide_answer_keeps_every_sample_and_its_names_stay_text()
    {
        await WriteAsync("=wide,\"a\"", (0, 1.0), (0, 2.0));
        await store.WriteAsync(new Sample("=wide b", Eight, SampleValue.Of(3.0), Status.Bad));
        string path = $"query/raw?sensor==wide*&{TheHour}&wide=true";

        Assert.Equal(
            "time,'=wide b,\"'=wide,\"\"a\"\"\"\n2026-03-04T08:00:00Z,NaN,1\n2026-03-04T08:00:00Z,,2\n",
            (await store.AskAsync($"{path}&format=csv")).Text
        );
        Assert.Equal(["1", "2"], (await store.AskAsync(path)).Column("=wide,\"a\""));
        Assert.StartsWith("PAR1", (await store.AskAsync($"{path}&format=parquet")).Text);
    }

    private static SampleValue ValueOf(object value) =>
        value switch
        {
            bool state => SampleValue.Of(state),
            string text => SampleValue.Of(text),
            _ => SampleValue.Of((double)value),
        };

    private Task WriteAsync(string sensor, params (int Minute, object Value)[] samples) =>
        store.WriteAsync(
            samples.Select(sample => new Sample(sensor, Eight + (sample.Minute * Minute), ValueOf(sample.Value)))
        );

    private async Task WriteHeldAsync(string sensor, params (int Minute, object Value)[] samples)
    {
        var delivery = new Delivery();
        delivery.Announce(new SensorChange(sensor) { Tags = new Dictionary<string, string> { ["held"] = "yes" } });
        await store.Server.Sink.WriteAsync(delivery, default);
        await WriteAsync(sensor, samples);
    }

    private async Task<string[]> CsvAsync(string query) =>
        (await store.AskAsync($"query/{query}&format=csv")).Text.Split('\n', StringSplitOptions.RemoveEmptyEntries)[
            1..
        ];
}
