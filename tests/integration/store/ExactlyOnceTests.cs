using System.Net;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Store;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(RealServers))]
public class ExactlyOnceTests(RealServers servers)
{
    // Two months, so that a block is several inserts in each table.
    private const string Lines = "t value=1 1000000000\nt value=2 2000000000\nt value=4 3000000000000000";

    public static TheoryData<string> Tables => [.. Tier.All.Select(tier => tier.Table)];

    [Theory]
    [MemberData(nameof(Tables))]
    public async Task A_lost_reply_doubles_nothing(string table)
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StartQuietAsync(own);
        own.Link.LoseReplyTo = $"-197001-{table}";
        await store.Http.WriteAsync(Lines);
        await store.AssertStoredOnceAsync("t", 3, 7);
        Assert.Null(own.Link.LoseReplyTo);
    }

    [Fact]
    public async Task A_live_sample_is_stored_before_the_end_of_a_backfill_of_many_months()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StartQuietAsync(own);
        own.Link.HangsOn = "-197001-samples";
        IEnumerable<string> months = Enumerable.Range(0, 30).Select(month => $"t value=1 {month * 2_700_000}000000001");
        await store.Http.WriteAsync($"{string.Join('\n', months)}\nt value=100");

        await Wait.UntilAsync(
            async () =>
                await own.RunAsync("SELECT count() FROM DB.readings WHERE sensor = 't' AND value = 100") is ["1"],
            "the live sample is in ClickHouse"
        );
        own.Link.HangsOn = null;
        own.Link.Cut();
        own.Link.Mend();
        await store.AssertStoredOnceAsync("t", 31, 130);
    }

    // What a power cut does: ClickHouse syncs its parts, and not its log of tokens.
    [Theory]
    [MemberData(nameof(Tables))]
    public async Task Rows_whose_token_was_forgotten_are_not_sent_again(string table)
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StopAfterInsertAsync(own, table);
        string folder = (
            await own.RunAsync($"SELECT data_paths[1] FROM system.tables WHERE database = 'DB' AND name = '{table}'")
        )[0];
        await own.RunAsync($"DETACH TABLE DB.{table} SYNC");
        Directory.Delete(Path.Combine(folder, "deduplication_logs"), recursive: true);
        await own.RunAsync($"ATTACH TABLE DB.{table}");
        await store.RestartAsync(own.Use);
        await store.AssertStoredOnceAsync("t", 3, 7);
    }

    // What a kill does between ClickHouse's noting a token and its committing the part.
    [Theory]
    [MemberData(nameof(Tables))]
    public async Task A_token_whose_rows_never_arrived_loses_nothing(string table)
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StopAfterInsertAsync(own, table);
        string part = Assert.Single(
            await own.RunAsync(
                $"SELECT path FROM system.parts WHERE database = 'DB' AND table = '{table}' AND partition = '197001'"
            )
        );
        await own.RunAsync($"DETACH TABLE DB.{table} SYNC");
        Directory.Delete(part, recursive: true);
        await own.RunAsync($"ATTACH TABLE DB.{table}");
        await store.RestartAsync(own.Use);
        await store.AssertStoredOnceAsync("t", 3, 7);
    }

    [Fact]
    public async Task Damage_between_two_attempts_doubles_none_of_the_other_samples()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StartQuietAsync(own);
        own.Link.Cut();
        await store.Http.WriteAsync("early value=1 1");
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "the outage is noticed");
        await store.Http.WriteAsync("t value=1 3000000000000000");
        await store.Http.WriteAsync("newest value=1 3000001000000000");
        own.Link.LoseReplyTo = "-197002-samples";
        own.Link.CutsAfterLoss = true;
        own.Link.Mend();
        await Wait.UntilAsync(() => own.Link.LoseReplyTo is null, "the reply is lost");
        await store.StopAsync();

        string segment = Assert.Single(Directory.GetFiles(store.Folder["store/spool"], "*.segment"));
        byte[] bytes = await File.ReadAllBytesAsync(segment);
        bytes[bytes.AsSpan().IndexOf("newest"u8)] ^= 1;
        await File.WriteAllBytesAsync(segment, bytes);
        own.Link.Mend();
        await store.RestartAsync(own.Use);
        await store.AssertStoredOnceAsync("t", 1, 1);
        Assert.Equal(1, await store.Http.MetricAsync("samples_set_aside_total"));
    }

    [Fact]
    public async Task What_went_to_another_database_is_no_repeat_in_this_one()
    {
        using OwnClickHouse first = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse second = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(first.Use);
        await store.Http.WriteAsync(Lines);
        await store.WriteAsync(new Delivery { Checkpoint = new("file", null, "done") });

        await store.RestartAsync(second.Use);
        Assert.Null(await store.Server.Sink.CheckpointAsync("file", default));
        await store.Http.WriteAsync(Lines);
        await store.AssertStoredOnceAsync("t", 3, 7);
        Assert.Single(store.Log, line => line.Contains("another database", StringComparison.Ordinal));
    }

    [Fact]
    public async Task While_ClickHouse_is_away_writes_go_on_up_to_the_cap()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        own.Link.Cut();
        await using RunningStore store = await RunningStore.StartAsync(settings =>
            own.Use(settings) with
            {
                SpoolBytes = 1_000_000,
            }
        );
        Assert.Contains("wait in the spool", await store.Http.GetStringAsync("health"));
        string Batch(int number) =>
            string.Concat(Enumerable.Range(0, 1000).Select(line => $"t value=1 {(1000 * number) + line}\n"));
        int taken = 0;
        HttpResponseMessage reply;
        while (
            (reply = await store.Http.PostAsync("write", new StringContent(Batch(taken)))).StatusCode
            == HttpStatusCode.NoContent
        )
        {
            Assert.InRange(++taken, 1, 50);
        }

        Assert.Equal(
            (HttpStatusCode.ServiceUnavailable, TimeSpan.FromSeconds(5)),
            (reply.StatusCode, reply.Headers.RetryAfter?.Delta)
        );
        Assert.InRange(taken, 38, 42);
        Assert.InRange(await store.Http.MetricAsync("spool_unsent_samples"), 1000 * taken, 1000 * (taken + 1));
        Assert.InRange(await store.Http.MetricAsync("spool_oldest_unsent_seconds"), 0.001, 120);
        Assert.Equal(
            (1, 0),
            (
                await store.Http.MetricAsync("requests_refused_total{cause=\"spool_full\"}"),
                await store.Http.MetricAsync("clickhouse_up")
            )
        );

        own.Link.Mend();
        await store.AssertStoredOnceAsync("t", 1000 * taken, 1000 * taken);
        await store.Http.WriteAsync(Batch(taken));
        await store.AssertStoredOnceAsync("t", 1000 * (taken + 1), 1000 * (taken + 1));
        Assert.Equal(0, await store.Http.MetricAsync("samples_set_aside_total"));
    }

    [Fact]
    public async Task A_block_that_is_never_taken_is_set_aside_and_can_be_put_in_later()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StartQuietAsync(own);
        await own.RunAsync("ALTER TABLE DB.samples ADD CONSTRAINT odd CHECK sensor_id != xxHash64('t') OR value != 2");
        await store.Http.WriteAsync(Lines);
        await store.FlushAsync();
        await store.Http.WriteAsync("t value=8 5000000000");
        await store.AssertStoredOnceAsync("t", 2, 12);
        Assert.Equal(
            (2, 1),
            (
                await store.Http.MetricAsync("samples_set_aside_total"),
                await store.Http.MetricAsync("blocks_set_aside_total")
            )
        );
        Assert.Contains("set aside", await store.Http.GetStringAsync("health"));
        Assert.Contains(
            "VIOLATED_CONSTRAINT",
            Assert.Single(await store.RowsAsync("SELECT cause FROM gaps WHERE toUnixTimestamp(start) = 1"))
        );
        Assert.Contains(store.Log, line => line.StartsWith("LOSS", StringComparison.Ordinal));

        await own.RunAsync("ALTER TABLE DB.samples DROP CONSTRAINT odd");
        using HttpClient clickHouse = HttpClients.For(own.Server.Address);
        foreach (string file in Directory.GetFiles(store.Folder["store/spool"], "set-aside-*.native"))
        {
            string table = Path.GetExtension(Path.GetFileNameWithoutExtension(file))[1..];
            using var rows = new ByteArrayContent(await File.ReadAllBytesAsync(file));
            (
                await clickHouse.PostAsync($"?query=INSERT+INTO+{own.Database}.{table}+FORMAT+Native", rows)
            ).EnsureSuccessStatusCode();
        }

        await store.AssertStoredOnceAsync("t", 4, 15);
    }

    [Fact]
    public async Task An_error_that_can_be_repaired_sets_nothing_aside()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await StartQuietAsync(own);
        await own.RunAsync("RENAME TABLE DB.rollup_hour TO DB.elsewhere");
        await store.Http.WriteAsync(Lines);
        await Wait.UntilAsync(
            () => store.Log.Any(line => line.Contains("rollup_hour", StringComparison.Ordinal)),
            "the trouble is logged"
        );
        await own.RunAsync("RENAME TABLE DB.elsewhere TO DB.rollup_hour");
        await store.AssertStoredOnceAsync("t", 3, 7);
    }

    [Fact]
    public async Task Catalog_gaps_and_checkpoint_wait_in_the_spool_with_the_samples()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        own.Link.Cut();
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        var delivery = new Delivery { Checkpoint = new("plc", null, "42") };
        delivery.Samples.Add(delivery.Announce(new("t") { Unit = "K", Max = 5 }), 1, SciTS.Core.SampleValue.Of(3.0));
        delivery.Gaps.Add(new Gap("plc", "", 1, 2, "cable"));
        await store.Server.Sink.WriteAsync(delivery, default);

        await store.RestartAsync(own.Use);
        Assert.Equal("42", await store.Server.Sink.CheckpointAsync("plc", default));
        await store.Server.Sink.WriteAsync(delivery, default);
        own.Link.Mend();
        await store.AssertStoredOnceAsync("t", 1, 3);
        Assert.Equal(["K 5"], await store.RowsAsync("SELECT unit, max FROM sensors WHERE name = 't'"));
        Assert.Equal(["plc cable"], await store.RowsAsync("SELECT source, cause FROM gaps"));
    }

    private static async Task<RunningStore> StartQuietAsync(OwnClickHouse own)
    {
        RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.FlushAsync();
        return store;
    }

    /// <summary>
    /// ClickHouse has taken the first month's insert into this table, and the store has not heard of it.
    /// </summary>
    private static async Task<RunningStore> StopAfterInsertAsync(OwnClickHouse own, string table)
    {
        RunningStore store = await StartQuietAsync(own);
        own.Link.LoseReplyTo = $"-197001-{table}";
        own.Link.CutsAfterLoss = true;
        await store.Http.WriteAsync(Lines);
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "the reply is lost");
        await store.StopAsync();
        own.Link.Mend();
        return store;
    }
}
