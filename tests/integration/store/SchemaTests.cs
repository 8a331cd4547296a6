using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.Server.Settings;
using SciTS.Store;
using SciTS.Store.Schemas;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(RealServers))]
public class SchemaTests(RealServers servers)
{
    private const string Definitions =
        "SELECT replaceAll(create_table_query, 'DB', '') FROM system.tables WHERE database = 'DB' ORDER BY name";

    [Fact]
    public async Task A_migration_that_is_cut_off_after_any_statement_is_finished_later()
    {
        using OwnClickHouse whole = await OwnClickHouse.OnAsync(servers);
        await Schema.MigrateAsync(whole.Server.Address, whole.Database, default);
        List<string> expected = await whole.RunAsync(Definitions);

        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        string[] steps =
        [
            .. Migration.All.SelectMany(migration =>
                migration
                    .Statements.Select(sql =>
                        sql.Split('\n').First(line => !line.StartsWith("--", StringComparison.Ordinal))
                    )
                    .Append($"SELECT {migration.Version}")
            ),
        ];
        foreach (string step in steps)
        {
            own.Link.LoseReplyTo = step.StartsWith("SELECT", StringComparison.Ordinal) ? $"(version) {step}" : step;
            own.Link.CutsAfterLoss = true;
            Exception? failure = await Record.ExceptionAsync(() =>
                Schema.MigrateAsync(own.Use(new ServeSettings()).ClickHouse!, own.Database, default)
            );
            Assert.True(failure is HttpRequestException, $"{step}: {failure}");
            own.Link.Mend();
        }

        await Schema.MigrateAsync(own.Server.Address, own.Database, default);
        Assert.Equal(expected, await own.RunAsync(Definitions));
        Assert.Equal(
            Migration.All.Select(migration => $"{migration.Version}"),
            await own.RunAsync("SELECT version FROM DB.scits_migrations ORDER BY version")
        );
    }

    [Fact]
    public async Task A_newer_schema_is_refused_at_the_start_and_after_an_outage()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.FlushAsync();
        own.Link.Cut();
        await store.Http.WriteAsync("t value=1 1");
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "the outage is noticed");
        await own.RunAsync("INSERT INTO DB.scits_migrations (version) SELECT 99");
        own.Link.Mend();
        Assert.Contains(
            "schema version 99",
            (await Assert.ThrowsAsync<InputException>(() => store.Server.WaitForStopRequestAsync(default))).Problem
        );
        Assert.Contains(
            "schema version 99",
            (await Assert.ThrowsAsync<InputException>(() => store.RestartAsync(own.Use))).Problem
        );

        await own.RunAsync("ALTER TABLE DB.scits_migrations DELETE WHERE version = 99 SETTINGS mutations_sync = 1");
        await store.RestartAsync(own.Use);
        await store.AssertStoredOnceAsync("t", 1, 1);
    }

    [Fact]
    public async Task Somebody_elses_table_is_left_alone()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await own.RunAsync("CREATE DATABASE DB");
        await own.RunAsync("CREATE TABLE DB.sensors (x UInt8) ENGINE = Log");
        Assert.Contains(
            "'sensors' that SciTS did not make",
            (await Assert.ThrowsAsync<InputException>(() => RunningStore.StartAsync(own.Use))).Problem
        );
        Assert.Equal(["sensors"], await own.RunAsync("SHOW TABLES FROM DB"));
    }

    [Theory]
    [InlineData("24.8.")]
    [InlineData("25.7.")]
    public async Task A_ClickHouse_older_than_25_8_is_refused_at_the_start_and_left_alone(string version)
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        own.Link.Rewrite = ("26.7.", version);
        InputException refusal = await Assert.ThrowsAsync<InputException>(() => RunningStore.StartAsync(own.Use));
        Assert.Matches($"has version {version}.*needs 25.8 or later", refusal.Problem);
        Assert.Empty(await own.RunAsync("SHOW DATABASES LIKE 'DB'"));

        own.Link.Rewrite = ("26.7.", "25.8.");
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        Assert.Null(store.Server.Pipeline.Failure);
    }

    [Fact]
    public async Task Retention_is_shortened_only_on_a_confirmation_and_can_be_taken_back()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        long DaysAgo(int days) => Timestamps.From(DateTimeOffset.UtcNow.AddDays(-days));
        await store.Http.WriteAsync(
            $"t value=1 {DaysAgo(1)}\nt value=2 {DaysAgo(20)}\nt value=4 {DaysAgo(400)}\nt value=8 {DaysAgo(-60_000)}"
        );
        await store.AssertStoredOnceAsync("t", 4, 15);

        Dictionary<Tier, TimeSpan> retention = new()
        {
            [Tier.Raw] = TimeSpan.FromDays(10),
            [Tier.Minute] = TimeSpan.FromDays(100),
        };

        // The confirmation of another time is none.
        Dictionary<Tier, TimeSpan> confirmed = new() { [Tier.Raw] = TimeSpan.FromDays(1000) };
        ServeSettings Shorter(ServeSettings settings) =>
            own.Use(settings) with
            {
                Retention = retention,
                ConfirmedRetention = confirmed,
            };
        await store.RestartAsync(Shorter);
        string oldest = $"{DateTime.UtcNow.AddDays(-400):yyyy-MM}";
        string said = Assert.Single(store.Log, line => line.StartsWith("'retention.raw", StringComparison.Ordinal));
        Assert.Matches($"10d' would delete 2 samples .* back to {oldest}.*'confirmed: {{ raw: 10d }}'", said);
        Assert.Empty(store.Server.Pipeline.Retention);
        Assert.DoesNotContain(await own.RunAsync(Definitions), sql => sql.Contains(" TTL ", StringComparison.Ordinal));
        await store.AssertStoredOnceAsync("t", 4, 15);

        const string Confirming = "retention: { raw: 10d, minute: 100d, confirmed: { raw: 10d, minute: 100d } }";
        confirmed = new(
            ServeSettingsReader.Read(YamlSettings.Parse(Confirming, "").Section("retention")).ConfirmedRetention
        );
        await store.RestartAsync(Shorter);
        await Wait.UntilAsync(
            async () => await store.Sql.TotalsAsync("t") is ["2 9", "3 11", "4 15"],
            "the old rows are gone"
        );
        int mutations = (await own.RunAsync("SELECT mutation_id FROM system.mutations WHERE database = 'DB'")).Count;
        await store.RestartAsync(settings => own.Use(settings) with { Retention = retention });
        Assert.Equal(
            mutations,
            (await own.RunAsync("SELECT mutation_id FROM system.mutations WHERE database = 'DB'")).Count
        );

        await store.RestartAsync(own.Use);
        Assert.DoesNotContain(await own.RunAsync(Definitions), sql => sql.Contains(" TTL ", StringComparison.Ordinal));
    }

    [Fact]
    public async Task Every_table_syncs_what_it_acknowledges()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await Schema.MigrateAsync(own.Server.Address, own.Database, default);
        List<string> tables = await own.RunAsync(
            "SELECT engine_full FROM system.tables WHERE database = 'DB' AND NOT endsWith(engine, "
                + "'View') AND name != 'scits_migrations'"
        );
        Assert.Equal(Migration.TableNames.Count(), tables.Count);
        Assert.All(tables, table =>
            Assert.Contains(
                "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1",
                table
            )
        );
    }
}
