using System.Data.Common;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using System.Xml.Linq;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Store.Schemas;
using static SciTS.TestSupport.ComposeClickHouse;

namespace SciTS.IntegrationTests.Compose;

/// <summary>All that can be checked of the replicas without running them, which the embedded engine cannot.</summary>
[Collection(nameof(RealServers))]
public sealed class ClusterFileTests(RealServers servers)
{
    [Fact]
    public async Task The_services_are_the_hosts_that_the_settings_name_and_the_store_writes_to_each_shards_first()
    {
        JsonObject services = await ComposeFile.WithAsync("cluster.yaml");
        static string[] Texts(XContainer within, string name) =>
            [.. within.Descendants(name).Select(element => element.Value)];

        string[][] shards =
        [
            .. XDocument
                .Load(PathOf("clickhouse/shards.xml"))
                .Descendants("shard")
                .Select(shard => Texts(shard, "host")),
        ];
        foreach ((int shard, string host) in shards.SelectMany((hosts, at) => hosts.Select(host => (at + 1, host))))
        {
            Assert.Equal(
                $"{shard} {host}",
                $"{services[host]!["environment"]!["SCITS_SHARD"]} {services[host]!["environment"]!["SCITS_REPLICA"]}"
            );
            Assert.Equal($"{services["clickhouse"]!["image"]}", $"{services[host]!["image"]}");
            Assert.Equal(6, services[host].Items("volumes").Count(volume => File.Exists($"{volume["source"]}")));
            Assert.Contains($" {host}", services["databases"].Words("entrypoint")[^1]);
        }

        string[] keepers = Texts(XDocument.Load(PathOf("clickhouse/keeper.xml")), "hostname");
        Assert.Equal(keepers, Texts(XDocument.Load(PathOf("clickhouse/replicas.xml")), "host"));
        Assert.Equal(["1", "2", "3"], keepers.Select(host => $"{services[host]!["environment"]!["KEEPER_ID"]}"));
        Assert.Equal(
            string.Join(',', shards.Select(hosts => $"http://scits@{hosts[0]}:8123")),
            $"{services["scits"]!["environment"]!["SCITS_CLICKHOUSE_URL"]}"
        );
    }

    [Fact]
    public async Task Replicas_are_refused_for_a_database_that_was_made_without_them()
    {
        await using var node = new ComposeClickHouse();
        string cluster = await File.ReadAllTextAsync(PathOf("clickhouse/shards.xml"));
        node.Files["config.d/shards.xml"] = Regex.Replace(
            cluster,
            "<host>.*?</host><port>9000",
            "<host>127.0.0.1</host><port>1"
        );
        node.Files["users.d/shards.xml"] = await File.ReadAllTextAsync(PathOf("clickhouse/shard-users.xml"));
        await node.StartAsync();
        using var session = new ClickHouseSession(node.Writer);
        string guard = await File.ReadAllTextAsync(PathOf("clickhouse/unused.sql"));
        await session.ExecuteAsync(guard, default);

        await using RunningStore store = await RunningStore.StartAsync(settings =>
            settings with
            {
                ClickHouse = node.Writer,
            }
        );
        Exception stop = await Assert.ThrowsAnyAsync<DbException>(() => session.ExecuteAsync(guard, default));
        Assert.Contains("made without replicas", stop.Message);
        JsonObject services = await ComposeFile.WithAsync("cluster.yaml");
        Assert.Contains("/unused.sql || exit 1", services["databases"].Words("entrypoint")[^1]);

        InputException refusal = await Assert.ThrowsAsync<InputException>(() =>
            store.RestartAsync(settings => settings with { ClickHouse = node.Writer, FurtherShards = [node.Writer] })
        );
        Assert.Contains("Shard 1 has 2 replicas", refusal.Problem);

        // The first of the steps that it names.
        await store.RestartAsync(settings => settings with { ClickHouse = node.Writer });
        Assert.Null(store.Server.Pipeline.Failure);
    }

    [Fact]
    public async Task The_replicated_schema_is_what_the_migrations_send_and_ClickHouse_parses_it()
    {
        string[] tables =
        [
            .. Migration
                .All.SelectMany(migration => migration.Statements)
                .Prepend(Schema.CreateMigrationsTable)
                .Where(sql => sql.Contains("CREATE TABLE", StringComparison.Ordinal))
                .Select(Migration.Replicated),
        ];
        string published =
            "-- What SciTS makes in a database of databases.sql, for reading. THIS HAS NOT BEEN RUN. "
            + $"The views are those of any store.\n\n{string.Join(";\n\n", tables)};\n";
        Snapshot.AssertGenerated("compose/clickhouse/replicated.sql", published);

        Assert.DoesNotMatch("ENGINE = (?!Replicated)|non_replicated", published);
        using var session = new ClickHouseSession((await servers.ForAsync("clickhouse")).Address);
        foreach (
            string statement in tables.Concat(
                (await File.ReadAllTextAsync(PathOf("clickhouse/databases.sql"))).Split(
                    ";\n",
                    StringSplitOptions.RemoveEmptyEntries
                )
            )
        )
        {
            Assert.StartsWith(
                "CREATE",
                await session.OneAsync(
                    new("SELECT formatQuery({sql:String})", ("sql", statement)),
                    row => row.GetString(0),
                    default
                )
            );
        }
    }
}
