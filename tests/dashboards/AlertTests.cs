using System.Text.Json.Nodes;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Dashboards;
using static SciTS.Tests.Dashboards.Experiment;

namespace SciTS.Tests.Dashboards;

/// <summary>Each fault, planted in a healthy experiment, fires its own alert and no other, and shows on the Overview.</summary>
[Collection(nameof(Provisioned))]
public sealed class AlertTests(Provisioned site)
{
    private static readonly JsonArray Rules = JsonNode.Parse(File.ReadAllText(Path.Combine(Cli.Root, "dashboards/generated/alerts/rules.json")))![
        "groups"
    ]![0]!["rules"]!.AsArray();

    [Theory]
    [InlineData(null, null, null)]
    [InlineData("packet-loss", $"DAQ {OddHost} eth0, wire", "Lost in 5 min=7")]
    [InlineData("silent-agent", $"DAQ agent {OddHost} eth0", "Silent agents=1")]
    [InlineData("out-of-limits", Odd, "Out of limits=1")]
    [InlineData("stale-sensor", "slow", "Stale=1")]
    [InlineData("stale-sensor bad", Odd, "Bad=1")]
    [InlineData("lost-server", "OPC UA server plant", "Servers down=1")]
    [InlineData("lost-server store", $"Store {OddHost}", "Servers down=1")]
    [InlineData("growing-spool", $"Store {OddHost}", "Backlog=900")]
    [InlineData("set-aside", $"Store {OddHost}", "Set aside=4")]
    public async Task A_planted_fault_fires_one_alert(string? fault, string? what, string? tile)
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await PlantAsync(store, fault);

        List<string> firing = [];
        foreach (JsonNode? rule in Rules)
        {
            firing.AddRange((await EvaluateAsync(rule!)).Select(label => $"{rule!["uid"]}: {label}"));
        }

        Looking overview = await Looking.AtAsync(site.SpareReader, "overview", Now - Hour, Now);
        Frame[] tiles = await Task.WhenAll(new[] { "Sensors now", "Sources now", "DAQ now", "Store now" }.Select(overview.PanelAsync));
        IEnumerable<Field> lit = tiles
            .SelectMany(frame => frame.Fields)
            .Where(field => (double)field.Values[0]! > (field.Name == "Backlog" ? 60 : 0));

        Assert.Equal(fault is null ? [] : [$"scits-{fault.Split(' ')[0]}: {what}"], firing);
        Assert.Equal(what is null ? [] : [what], (await overview.PanelAsync("Wrong now")).Lines("What"));
        Assert.Equal(tile is null ? [] : [tile], lit.Select(field => $"{field.Name}={field.Values[0]}"));
    }

    [Fact]
    public async Task A_backlog_that_drains_is_quiet_and_neither_old_nor_future_samples_hide_the_newest()
    {
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                Sensors = [new("t") { Max = 5 }, new("unseen") { Period = TimeSpan.FromSeconds(1) }],
            }
        );
        await WriteAsync(
            store,
            $"scits,host=a spool_unsent_samples=900 {Now - Minute}",
            $"scits,host=a spool_unsent_samples=800,spool_oldest_unsent_seconds=999 {Now}"
        );
        await WriteAsync(store, $"t value=1 {Now + (900 * Day)}");
        await WriteAsync(store, $"t value=9 {Now}");
        await WriteAsync(store, $"t value=2 {Now - Day}");

        Assert.Empty(await EvaluateAsync(Rules.Single(rule => (string)rule!["uid"]! == "scits-growing-spool")!));
        Assert.Equal(
            ["high|t|9, above 5", "backlog|Store a|samples wait for 999 s", "stale|unseen|never seen, due every 1 s"],
            (await (await Looking.AtAsync(site.SpareReader, "overview", Now - Hour, Now)).PanelAsync("Wrong now")).Lines("State", "What", "Detail")
        );
    }

    [Fact]
    public async Task A_store_from_before_the_dashboards_knows_its_newest_samples_after_the_upgrade()
    {
        await using RunningStore store = await site.EmptyStoreAsync(settings => settings with { Sensors = [new("t") { Max = 5 }] });
        await WriteAsync(store, $"t value=1 {Now - Day}", $"t value=9 {Now - Hour}");
        foreach (
            string undo in new[] { "DROP VIEW latest_samples_feed", "DROP TABLE latest_samples", "DELETE FROM scits_migrations WHERE version > 3" }
        )
        {
            await store.Sql.ExecuteAsync(undo, default);
        }

        await store.RestartAsync(site.OnSpare);
        Assert.Equal(["9 high"], await store.RowsAsync("SELECT value, state FROM sensor_states WHERE sensor_id = xxHash64('t')"));
    }

    [Fact]
    public void Every_rule_has_what_provisioning_needs_and_a_panel_that_exists() => Assert.All(Rules, rule =>
        {
            Assert.Matches("^[A-Za-z0-9_-]{1,40}$", (string)rule!["uid"]!);
            Assert.Matches(@"^\d+[sm] OK Error B$", $"{rule["for"]} {rule["noDataState"]} {rule["execErrState"]} {rule["condition"]}");
            Assert.Contains((int)rule["panelId"]!, Dashboard.Named((string)rule["dashboardUid"]!).Panels.Select(panel => panel.Id));
        });

    /// <summary>All is well, and only just: each healthy source is as near to a fault as it can be.</summary>
    private static async Task PlantAsync(RunningStore store, string? fault)
    {
        T When<T>(string kind, T faulty, T healthy) => fault == kind ? faulty : healthy;
        (string agent, string host) = ($"host={Tag(OddHost)},interface=eth0", $"host={Tag(OddHost)}");
        var sensors = new Delivery();
        ulong odd = sensors.Announce(new(Odd) { Min = 1, Max = 5 });
        ulong slow = sensors.Announce(new("slow") { Period = TimeSpan.FromMinutes(10) });
        ulong onChange = sensors.Announce(new("set point") { Min = 0 });
        sensors.Catalog.Add(new("not wired") { Min = 1 });
        sensors.Samples.Add(odd, (Now - Minute) * 1_000_000, SampleValue.Of(77.0));
        sensors.Samples.Add(odd, Timestamps.Now, SampleValue.Of(When("out-of-limits", 5.01, 5)), When("stale-sensor bad", Status.Bad, Status.Good));
        sensors.Samples.Add(slow, (Now - (When("stale-sensor", 31, 28) * Minute)) * 1_000_000, SampleValue.Of(1.0));
        sensors.Samples.Add(onChange, (Now - (90 * Day)) * 1_000_000, SampleValue.Of(1.0));
        await store.WriteAsync(sensors);
        await WriteAsync(
            store,
            $"daq.loss,{agent},place=wire packets=0i {Now - (20 * Minute)}",
            $"daq.loss,{agent},place=wire packets=50i {Now - (6 * Minute)}",
            $"daq.loss,{agent},place=wire packets=0i {Now - (2 * Minute)}",
            $"daq.loss,{agent},place=wire packets={When("packet-loss", 7, 0)}i {Now - Minute}",
            $"daq.agent,{agent} running=1i {Now - When("silent-agent", 40 * Second, 0)}",
            $"daq.agent,host=stopped,interface=eth0 running=0i {Now - Hour}",
            $"scits.opcua,{host},server=plant connected={When("lost-server", 0, 1)} {Now}",
            $"scits.opcua,{host},server=removed connected=0 {Now - Hour}",
            $"scits,{host} clickhouse_up=1 {Now - When("lost-server store", 2 * Minute, 0)}",
            $"scits,{host} spool_unsent_samples=10 {Now - (3 * Minute)}",
            $"scits,{host} spool_unsent_samples=99,spool_oldest_unsent_seconds={When("growing-spool", 900, 2)},samples_set_aside={When("set-aside", 4, 0)}i {Now}"
        );
    }

    /// <summary>As Grafana does: no variables, one number and some labels to a row, and the threshold on each row.</summary>
    private async Task<List<string>> EvaluateAsync(JsonNode rule)
    {
        (JsonNode query, JsonNode threshold) = (rule["data"]![0]!, rule["data"]![1]!["model"]!);
        var range = new TimeRange(Now - ((int)query["relativeTimeRange"]!["from"]! * Second), Now, Second);
        Frame rows = await Frame.ReadAsync(site.SpareReader, Macros.Expand((string)query["model"]!["rawSql"]!, range), default);
        JsonNode evaluator = threshold["conditions"]![0]!["evaluator"]!;

        Assert.Equal([("what", FieldType.Text), ("faults", FieldType.Number)], rows.Fields.Select(field => (field.Name, field.Type)));
        Assert.Equal($"threshold {query["refId"]} gt", $"{threshold["type"]} {threshold["expression"]} {evaluator["type"]}");
        return [.. rows.Lines("what").Where((_, row) => rows.Numbers("faults")[row] > (double)evaluator["params"]![0]!)];
    }
}
