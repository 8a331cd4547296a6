using System.Net;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Store;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

/// <summary>An answer that is not whole never looks it.</summary>
public sealed class LimitTests
{
    private const string Endless = $"api/v1/query/raw?sensor=long&{AllTime}&format=csv";

    [Fact]
    public async Task Too_many_rows_are_refused_and_an_expired_tier_is_noted()
    {
        Dictionary<Tier, TimeSpan> retention = new() { [Tier.Raw] = TimeSpan.FromDays(2) };
        await using RunningStore store = await RunningStore.StartAsync(settings =>
            settings with
            {
                ResultRows = 10,
                Retention = retention,
            }
        );
        long old = Timestamps.BucketStart(Timestamps.Now, TimeSpan.FromDays(1)) - (5 * 24 * Hour);
        await store.WriteAsync(
            Enumerable.Range(1, 11).Select(at => new Sample("a", Timestamps.Now - (at * Minute), SampleValue.Of(1L)))
        );
        await store.WriteAsync(new Sample("a", old + (90 * Second), SampleValue.Of(7L)));

        (await store.AskAsync("query/raw?sensor=a")).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "10 rows",
            "limits.result_rows"
        );
        (await store.AskAsync("query/q4?sensor=a&every=1s")).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "wider buckets"
        );
        Assert.Equal(10, (await store.AskAsync("query/q4?sensor=a&every=1s&from=now-11m")).Rows.Count);

        await store.WriteAsync(new Sample("b", Timestamps.Now - Second, SampleValue.Of(1L)));
        Assert.Empty((await store.AskAsync("query/q5?sensor=a&sensor=b&every=1s")).Rows);

        Reply whole = await store.AskAsync(
            $"query/q3?sensor=a&from={Timestamps.Format(old)}&to={Timestamps.Format(old + (2 * Minute))}"
        );
        Assert.Equal(("7", ""), (Assert.Single(whole.Column("value")), whole.Notes));
        Reply ragged = await store.AskAsync(
            $"query/q3?sensor=a&from={Timestamps.Format(old + 1)}&to={Timestamps.Format(old + (130 * Minute))}"
        );
        Assert.Equal(["7"], ragged.Column("value"));
        Assert.Contains("'raw' tier", ragged.Notes);
    }

    [Fact]
    public async Task A_query_that_fails_midway_has_no_end_and_no_false_rows()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        await store.WriteAsync(new Sample("long", 0, SampleValue.Of(1L)));
        await store.Sql.ExecuteAsync(
            $"INSERT INTO samples (sensor_id, time, value) SELECT {SensorNames.IdOf("long")}, 0, "
                + "1 FROM numbers(6000000)",
            default
        );

        using (var rows = new StreamReader(await store.Http.GetStreamAsync(new Uri(Endless, UriKind.Relative))))
        {
            Assert.Equal("time,sensor,value,status", await rows.ReadLineAsync());

            // It returns only once the query can write again.
            Task killing = store.Sql.ExecuteAsync(
                "KILL QUERY WHERE query LIKE 'SELECT toUnixTimestamp64Nano%ORDER BY time%'",
                default
            );
            await Assert.ThrowsAnyAsync<IOException>(async () =>
            {
                while (await rows.ReadLineAsync() is { } row)
                {
                    Assert.Equal("1970-01-01T00:00:00Z,long,1,0", row);
                }
            });
            await killing;
        }

        Assert.Contains(store.Log, line =>
            line.Contains("ClickHouse did not answer the query", StringComparison.Ordinal)
        );
    }

    [Fact]
    public async Task A_slow_query_is_refused()
    {
        await using RunningStore store = await RunningStore.StartAsync(settings =>
            settings with
            {
                QueryTime = TimeSpan.FromSeconds(2),
            }
        );
        await store.WriteAsync(new Sample("slow", 0, SampleValue.Of(1L)));
        await store.Sql.ExecuteAsync("ALTER TABLE samples DROP COLUMN remainder", default);
        await store.Sql.ExecuteAsync("ALTER TABLE samples ADD COLUMN remainder Int16 ALIAS sleep(3)", default);
        (await store.AskAsync($"query/raw?sensor=slow&{AllTime}")).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "longer than the 2s",
            "limits.query_time"
        );
    }

    [Fact]
    public async Task Without_clickhouse_a_query_is_refused_and_a_plain_name_can_still_be_changed()
    {
        using var closed = new ClosedPort();
        var away = new ServerAddress { Endpoint = new Uri($"http://127.0.0.1:{closed.Number}") };
        await using RunningStore store = await RunningStore.StartAsync(settings => settings with { ClickHouse = away });

        Assert.Equal("""{"sensors":1}""", (await store.AskAsync("sensors", new { sensor = "a", create = true })).Text);
        Assert.Equal("""{"sensors":1}""", (await store.AskAsync("sensors", new { sensor = "a", unit = "K" })).Text);

        Reply reply = await store.AskAsync("query/raw?sensor=a&fresh=false");
        reply.IsRefusal(HttpStatusCode.ServiceUnavailable, "ClickHouse is away");
        Assert.Contains("away since the start", reply.Notes);
    }
}
