using System.Text.Json.Nodes;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Dashboards;
using static SciTS.IntegrationTests.Dashboards.Experiment;

namespace SciTS.IntegrationTests.Dashboards;

/// <summary>
/// Each fault, planted in a healthy experiment, fires its own alert and no other, and shows on the Overview.
/// </summary>
[Collection(nameof(Provisioned))]
public sealed class AlertTests(Provisioned site)
{
    private static readonly JsonArray Rules = JsonNode.Parse(
        File.ReadAllText(Repository.PathOf("dashboards/generated/alerts/rules.json"))
    )!["groups"]![0]!["rules"]!.AsArray();

    [Theory]
    [InlineData(null, null, null)]
    [InlineData("packet-loss", $"DAQ {OddHost} eth0, wire", "Lost in 5 min=7")]
    [InlineData("silent-agent", $"DAQ agent {OddHost} eth0", "Silent agents=1")]
    [InlineData("incomplete-events", $"DAQ {OddHost} eth0, events", null)]
    [InlineData("filling-queue", $"Relay {OddHost} eth0 to 10.0.1.2", null)]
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

        List<string> firing = await FiringAsync();
        Looking overview = await Looking.AtAsync(site.SpareReader, "overview", Now - Hour, Now);
        Frame[] tiles = await Task.WhenAll(
            new[] { "Sensors now", "Sources now", "DAQ now", "Store now" }.Select(overview.PanelAsync)
        );
        IEnumerable<Field> lit = tiles
            .SelectMany(frame => frame.Fields)
            .Where(field => (double?)field.Values[0] > (field.Name == "Backlog" ? 60 : 0));

        Assert.Equal(fault is null ? [] : [$"scits-{fault.Split(' ')[0]}: {what}"], firing);
        Assert.Equal([what ?? "Nothing is wrong"], (await overview.PanelAsync("Wrong now")).Lines("What"));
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
            $"scits,host=a clickhouse_up=1,spool_unsent_samples=800,spool_oldest_unsent_seconds=999 {Now}"
        );
        await WriteAsync(store, $"t value=1 {Now + (900 * Day)}");
        await WriteAsync(store, $"t value=9 {Now}");
        await WriteAsync(store, $"t value=2 {Now - Day}");

        Assert.Empty(await EvaluateAsync(Rules.Single(rule => (string)rule!["uid"]! == "scits-growing-spool")!));
        Assert.Equal(
            ["high|t|9, above 5", "backlog|Store a|samples wait for 999 s", "stale|unseen|never seen, due every 1 s"],
            (
                await (await Looking.AtAsync(site.SpareReader, "overview", Now - Hour, Now)).PanelAsync("Wrong now")
            ).Lines("State", "What", "Detail")
        );
    }

    [Fact]
    public async Task A_spool_that_grows_is_named_although_its_reports_come_late_and_no_agent_is_blamed()
    {
        await using RunningStore store = await site.EmptyStoreAsync();

        // Reports queue like all samples, so the newest that has arrived is as old as the wait that it tells of.
        await WriteAsync(
            store,
            $"scits,host=test spool_unsent_samples=900,spool_oldest_unsent_seconds=590 {Now + (10 * Second)}",
            $"scits,host=test spool_unsent_samples=9000,spool_oldest_unsent_seconds=600 {Now + (20 * Second)}",
            $"daq.agent,host=a,interface=b running=1i {Now + (20 * Second)}"
        );
        await FallSilentAsync(store, 10 * Minute);

        Assert.Equal(["scits-lost-server: Store test", "scits-growing-spool: Store test"], await FiringAsync());
        Assert.Equal(["600|"], await OverviewAsync("Store now"));
    }

    [Fact]
    public async Task No_fault_clears_by_itself_while_the_store_is_dead()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await WriteAsync(
            store,
            $"daq.agent,host=a,interface=b running=1i {Now - Minute}",
            $"scits.opcua,host=test,server=plant connected=0 {Now}"
        );
        await FallSilentAsync(store, 40 * Day);

        Assert.Equal(
            [
                "scits-silent-agent: DAQ agent a b",
                "scits-lost-server: OPC UA server plant",
                "scits-lost-server: Store test",
            ],
            await FiringAsync()
        );
        Assert.Equal(["|"], await OverviewAsync("Store now"));

        await site.Store.Sql.ExecuteAsync("TRUNCATE ALL TABLES FROM scits_demo", default);
        Assert.Equal(["scits-lost-server: Every store"], await FiringAsync());
    }

    [Fact]
    public async Task A_source_is_retired_by_hand_until_it_reports_again()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await WriteAsync(
            store,
            $"daq.agent,host=a,interface=b running=1i {Now - (3 * Day)}",
            $"scits,host=old clickhouse_up=1,set_aside_files=1 {Now - (3 * Day)}"
        );
        async Task<string[]> AgentsAsync() =>
            (await (await Looking.AtAsync(site.SpareReader, "daq", Now - Hour, Now)).PanelAsync("Agents now")).Lines(
                "State"
            );
        Assert.Equal(3, (await FiringAsync()).Count);
        Assert.Equal(["silent"], await AgentsAsync());

        foreach (string sensor in new[] { "daq.agent.running{host=a,interface=b}", "scits.clickhouse_up{host=old}" })
        {
            (
                await CliProcess.RunAsync(
                    store.Folder,
                    ["sensors", "set", sensor, "--tag", "retired=yes", "--url", store.Url]
                )
            ).Expect(0);
        }

        await store.FlushAsync();
        Assert.Empty(await FiringAsync());
        Assert.Empty(await AgentsAsync());

        await WriteAsync(store, $"daq.agent,host=a,interface=b running=1i,sequenced=0i {Now}");
        Assert.Equal(["ok"], await AgentsAsync());
        Assert.Equal(["blind|DAQ agent a b"], await OverviewAsync("Wrong now", "State", "What"));
    }

    [Fact]
    public async Task Samples_that_were_set_aside_are_a_fault_over_a_restart_until_their_files_are_gone()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await store.Sql.ExecuteAsync(
            "ALTER TABLE samples ADD CONSTRAINT odd CHECK sensor_id != xxHash64('t')",
            default
        );
        await WriteAsync(store, "t value=1 1000");
        await store.RestartAsync(site.OnSpare);
        await WriteAsync(store, $"u value=1 {Now}");
        Assert.Equal(["scits-set-aside: Store test"], await FiringAsync());

        Array.ForEach(Directory.GetFiles(store.Folder["store/spool"], "set-aside-*"), File.Delete);
        await Wait.UntilAsync(async () => await OverviewAsync("Wrong now", "State") is ["ok"], "the fault is gone");
    }

    [Fact]
    public async Task A_sensor_stays_out_of_limits_when_it_goes_Bad_or_stale()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        var delivery = new Delivery();
        void Add(SensorChange sensor, double good, double? bad)
        {
            ulong id = delivery.Announce(sensor);
            delivery.Samples.Add(id, (Now - Minute) * 1_000_000, SampleValue.Of(good));
            if (bad is { } value)
            {
                delivery.Samples.Add(id, Timestamps.Now, SampleValue.Of(value), Status.Bad);
            }
        }

        Add(new("broken") { Max = 30 }, 31, bad: 0);
        Add(new("cold") { Max = 30 }, 29, bad: 99);
        Add(new("late") { Min = 2, Period = TimeSpan.FromSeconds(1) }, 1, bad: null);
        await store.WriteAsync(delivery);

        Assert.Equal(
            ["scits-out-of-limits: broken", "scits-out-of-limits: late"],
            (await FiringAsync()).Where(one => one.Contains("limits"))
        );
        Assert.Equal(["2|1|2"], await OverviewAsync("Sensors now"));
        Assert.Equal(
            ["last known 31, above 30", "last known 1, below 2"],
            (await OverviewAsync("Wrong now", "Detail"))[..2]
        );
    }

    [Fact]
    public async Task What_cannot_be_checked_is_not_called_well()
    {
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                Sensors = [new("not wired") { Min = 1 }],
            }
        );
        await WriteAsync(store, $"free value=1 {Now}");
        Looking sensors = await Looking.AtAsync(site.SpareReader, "sensors", Now - Hour, Now, "sensor=free");

        Assert.Empty(await FiringAsync());
        Assert.Equal(["empty|not wired"], await OverviewAsync("Wrong now", "State", "What"));
        Assert.Equal(["unchecked"], (await sensors.PanelAsync("Newest")).Lines("State"));
    }

    [Fact]
    public async Task Hundreds_of_Bad_sensors_neither_hide_one_out_of_limits_nor_change_their_alerts()
    {
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                Sensors = [new("t") { Max = 5 }],
            }
        );
        await WriteAsync(store, $"t value=9 {Now - Hour}");
        async Task<List<string>> AfterBadSamplesAsync(int count)
        {
            var delivery = new Delivery();
            for (int number = 0; number < count; number++)
            {
                delivery.Samples.Add(
                    delivery.Announce(new($"crate{number}")),
                    Timestamps.Now,
                    SampleValue.Of(0.0),
                    Status.Bad
                );
            }

            await store.WriteAsync(delivery);
            return await FiringAsync();
        }

        Assert.Equal(await AfterBadSamplesAsync(300), await AfterBadSamplesAsync(100));
        string[] listed = await OverviewAsync("Wrong now", "What", "Detail");
        Assert.Equal((201, "t|9, above 5", "More sensors|and 101 more"), (listed.Length, listed[0], listed[^1]));
    }

    [Fact]
    public async Task A_filling_queue_stays_a_fault_while_the_reports_come_late()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await WriteAsync(
            store,
            $"scits,host=a clickhouse_up=1 {Now}",
            $"daq.relay,host=b,interface=c,collector=10.0.1.2 fill_percent=80i {Now}"
        );
        await FallSilentAsync(store, 10 * Minute);

        Assert.Contains(
            "filling|Relay b c to 10.0.1.2|its queue is 80% full",
            await OverviewAsync("Wrong now", "State", "What", "Detail")
        );
    }

    [Fact]
    public void Every_rule_has_what_provisioning_needs_and_a_panel_that_exists() => Assert.All(Rules, rule =>
        {
            Assert.Matches("^[A-Za-z0-9_-]{1,40}$", (string)rule!["uid"]!);
            Assert.Matches(
                @"^\d+[sm] OK Error B$",
                $"{rule["for"]} {rule["noDataState"]} {rule["execErrState"]} {rule["condition"]}"
            );
            Assert.Contains(
                (int)rule["panelId"]!,
                Dashboard.Named((string)rule["dashboardUid"]!).Panels.Select(panel => panel.Id)
            );
        });

    /// <summary>All is well, and only just: each healthy source is as near to a fault as it can be.</summary>
    private static async Task PlantAsync(RunningStore store, string? fault)
    {
        T When<T>(string kind, T faulty, T healthy) => fault == kind ? faulty : healthy;
        string agent = $"host={Tag(OddHost)},interface=eth0";
        string host = $"host={Tag(OddHost)}";
        var sensors = new Delivery();
        ulong odd = sensors.Announce(new(Odd) { Min = 1, Max = 5 });
        ulong slow = sensors.Announce(new("slow") { Period = TimeSpan.FromMinutes(10) });
        ulong onChange = sensors.Announce(new("set point") { Min = 0 });
        sensors.Samples.Add(odd, (Now - Minute) * 1_000_000, SampleValue.Of(When("stale-sensor bad", 3.0, 77.0)));
        sensors.Samples.Add(
            odd,
            Timestamps.Now,
            SampleValue.Of(When("out-of-limits", 5.01, 5)),
            When("stale-sensor bad", Status.Bad, Status.Good)
        );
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
            $"daq.function,{agent},function=events incomplete=0i {Now - (20 * Minute)}",
            $"daq.function,{agent},function=events incomplete=4i {Now - (6 * Minute)}",
            $"daq.function,{agent},function=events incomplete={When("incomplete-events", 5, 4)}i {Now - Minute}",
            $"daq.relay,{agent},collector=10.0.1.2 fill_percent={When("filling-queue", 50, 49)}i {Now}",
            $"daq.relay,host=stopped,interface=eth0,collector=10.0.1.2 fill_percent=100i {Now - Hour}",
            $"daq.agent,host=stopped,interface=eth0 running=0i {Now - Hour}",
            $"scits.opcua,{host},server=plant connected={When("lost-server", 0, 1)} {Now}",
            $"scits.opcua,{host},server=removed connected=0 {Now - Hour}",
            $"scits,{host} clickhouse_up=1 {Now - When("lost-server store", 2 * Minute, 0)}",
            $"scits,{host} spool_unsent_samples=10 {Now - (3 * Minute)}",
            $"scits,{host} "
                + $"spool_unsent_samples=99,spool_oldest_unsent_seconds={When("growing-spool", 900, 2)},set_aside_files={When("set-aside", 4, 0)}i {Now}"
        );
    }

    /// <summary>Stops the store, and leaves the tables as they are when that much time has passed.</summary>
    private async Task FallSilentAsync(RunningStore store, long passed)
    {
        await store.StopAsync();
        foreach (
            string step in new[]
            {
                "CREATE TABLE scits_demo.earlier ENGINE = MergeTree ORDER BY sensor_id AS SELECT * FROM "
                    + "scits_demo.samples",
                "TRUNCATE TABLE scits_demo.samples",
                "TRUNCATE TABLE scits_demo.latest_samples",
                "INSERT INTO scits_demo.samples SELECT * REPLACE (subtractSeconds(time, "
                    + $"{passed / Second}) AS time) FROM scits_demo.earlier",
                "INSERT INTO scits_demo.latest_samples (sensor_id, time, value, status) SELECT sensor_id, time, value, status FROM scits_demo.samples",
            }
        )
        {
            await site.Store.Sql.ExecuteAsync(step, default);
        }
    }

    private async Task<string[]> OverviewAsync(string panel, params string[] columns) =>
        (await (await Looking.AtAsync(site.SpareReader, "overview", Now - Hour, Now)).PanelAsync(panel)).Lines(columns);

    private async Task<List<string>> FiringAsync()
    {
        List<string> firing = [];
        foreach (JsonNode? rule in Rules)
        {
            firing.AddRange((await EvaluateAsync(rule!)).Select(label => $"{rule!["uid"]}: {label}"));
        }

        return firing;
    }

    /// <summary>
    /// As Grafana does: no variables, one number and some labels to a row, and the threshold on each row.
    /// </summary>
    private async Task<List<string>> EvaluateAsync(JsonNode rule)
    {
        JsonNode query = rule["data"]![0]!;
        JsonNode threshold = rule["data"]![1]!["model"]!;
        var range = new TimeRange(Now - ((int)query["relativeTimeRange"]!["from"]! * Second), Now, Second);
        Frame rows = await Frame.ReadAsync(
            site.SpareReader,
            Macros.Expand((string)query["model"]!["rawSql"]!, range),
            default
        );
        JsonNode evaluator = threshold["conditions"]![0]!["evaluator"]!;

        Assert.Equal(
            [("what", FieldType.Text), ("faults", FieldType.Number)],
            rows.Fields.Select(field => (field.Name, field.Type))
        );
        Assert.Equal(
            $"threshold {query["refId"]} gt",
            $"{threshold["type"]} {threshold["expression"]} {evaluator["type"]}"
        );
        return
        [
            .. rows.Lines("what").Where((_, row) => rows.Numbers("faults")[row] > (double)evaluator["params"]![0]!),
        ];
    }
}
