using System.Text.RegularExpressions;
using SciTS.Core.ClickHouse;
using SciTS.Server.Settings;

namespace SciTS.TestSupport;

/// <summary>Two real ClickHouses with the users and the cluster of compose/cluster.yaml, less its replicas.</summary>
public sealed class TwoShards : IAsyncLifetime
{
    public ComposeClickHouse[] Nodes { get; private set; } = [];

    public ServeSettings Both(ServeSettings settings) => First(settings) with { FurtherShards = [Nodes[1].Writer] };

    public ServeSettings First(ServeSettings settings) => settings with { ClickHouse = Nodes[0].Writer };

    /// <summary>On that shard's own database.</summary>
    public async Task<List<string>> OnAsync(int shard, string sql)
    {
        using var session = new ClickHouseSession(Nodes[shard].Writer, "scits");
        return await session.LinesAsync(sql);
    }

    public async Task EmptyAsync(ComposeClickHouse? only = null)
    {
        foreach (ComposeClickHouse node in only is null ? Nodes : [only])
        {
            if (!node.Server.IsRunning)
            {
                await node.Server.StartAsync(default);
            }

            using var session = new ClickHouseSession(node.Writer);
            await session.ExecuteAsync("DROP DATABASE IF EXISTS scits_all SYNC", default);
            await session.ExecuteAsync("DROP DATABASE IF EXISTS scits SYNC", default);
        }
    }

    public async Task InitializeAsync()
    {
        var first = new ComposeClickHouse();
        Nodes = [first, new ComposeClickHouse { Peer = first }];
        var ports = new Queue<int>(Nodes.Select(node => node.ChoosePorts()));
        string cluster = Regex.Replace(
            await File.ReadAllTextAsync(ComposeClickHouse.PathOf("clickhouse/shards.xml")),
            @"(<replica>.*</replica>\s*)+",
            _ => $"<replica><host>127.0.0.1</host><port>{ports.Dequeue()}</port></replica>"
        );
        await ComposeClickHouse.MakeSecretsAsync(first.Secrets);
        foreach (ComposeClickHouse node in Nodes)
        {
            node.Files["config.d/shards.xml"] = cluster;
            node.Files["users.d/shards.xml"] = await File.ReadAllTextAsync(
                ComposeClickHouse.PathOf("clickhouse/shard-users.xml")
            );
            await node.StartAsync();
        }
    }

    public Task DisposeAsync() => Task.WhenAll(Nodes.Select(node => node.DisposeAsync().AsTask()));
}
