namespace SciTS.IntegrationTests.OpcUa;

/// <summary>Which variables are recorded, under which names, and within which limits.</summary>
[Collection(nameof(Peers))]
public sealed class ChoiceTests(Peers peers)
{
    private readonly RunningStore store = peers.Store;

    [Fact]
    public async Task Odd_names_namesakes_and_cycles_give_each_variable_one_name()
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), "browse: [Names]");
        await recording.SettlesAsync();

        Assert.Equal(
            [
                "Names/\"DB 1\".\"Tank[3]\" 1 00",
                "Names/Inner/Deep 6 00",
                @"Names/Kälte, 'a' \\ 3 00",
                "Names/Twin(nsu=urn:peer;i=9001) 4 00",
                "Names/Twin(nsu=urn:peer;i=9002) 5 00",
                @"Names/l\/min 2 00",
            ],
            await recording.SamplesAsync("")
        );
    }

    [Fact]
    public async Task Paths_globs_and_node_ids_choose_variables()
    {
        await using var recording = new BridgeRun(
            store,
            await peers.NodeAsync(),
            """
            browse: [Objects/Values, 'Na*'], include: ['*Int*', 'Names/Inner'], exclude: ['*/U*'], nodes: ['nsu=urn:peer;s="DB 1"."Tank[3]"', { id: 'ns=2;i=9002', name: second }]
            """
        );
        await recording.SettlesAsync();

        Assert.Equal(
            [
                "Names/\"DB 1\".\"Tank[3]\" 1 00",
                "Names/Inner/Deep 6 00",
                "Values/Int64 9007199254740993 00",
                "second 5 00",
            ],
            await recording.SamplesAsync("")
        );
        Assert.Empty(recording.Status.Findings);
    }

    [Fact]
    public async Task An_array_whose_elements_are_variables_too_is_recorded_once_and_slow_sampling_is_reported()
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), "browse: [Members]");
        await recording.SettlesAsync();

        Assert.Equal(
            ["Members/Slow 3 00", "Members/Tanks/0 1 00", "Members/Tanks/1 2 00"],
            await recording.SamplesAsync("")
        );
        Assert.Contains("Members/Slow': the server samples only every 1s", recording.Findings);
    }

    [Fact]
    public async Task An_unknown_node_stops_no_other_and_is_tried_again()
    {
        Plc plc = await peers.NodeAsync();
        await using var recording = new BridgeRun(
            store,
            plc,
            "browse: [Load, Lod], nodes: ['nsu=urn:peer;s=Newcomer', 'nsu=urn:pear;i=1'], rebrowse: 1s"
        );
        await recording.FlowsAsync();
        Assert.Contains("there is no 'Lod'. Did you mean 'Load'?", recording.Findings);
        Assert.Contains("Newcomer' cannot be read: BadNodeIdUnknown", recording.Findings);
        Assert.Contains("does not have the namespace 'urn:pear'", recording.Findings);

        await plc.TellAsync("add Newcomer");
        await Wait.UntilAsync(
            async () => await recording.SamplesAsync("Late/Newcomer") is ["Late/Newcomer 7 00"],
            "it is recorded"
        );
        await plc.TellAsync("remove Newcomer");
        await recording.FindsAsync("Newcomer': no longer on the server");
        await Wait.UntilAsync(
            async () =>
                await store.RowsAsync($"SELECT cause FROM gaps WHERE sensor = '{recording.Name}/Late/Newcomer'")
                    is ["the variable is not on the server"],
            "its absence is a gap"
        );

        await recording.Oracle.AssertCompleteAsync();
    }

    [Theory]
    [InlineData(true, 1100)]
    [InlineData(false, 60)]
    public async Task Requests_fit_the_servers_limits_whether_it_tells_them_or_not(bool isSmallPlc, int counters)
    {
        await using Plc plc = await Plc.StartAsync(
            Plc.Plain with
            {
                Variables = counters,
                Period = TimeSpan.FromSeconds(1),
                IsSmallPlc = isSmallPlc,
                Quirks = isSmallPlc ? [] : ["hidden-limits"],
            }
        );
        await using var recording = new BridgeRun(store, plc, "browse: [Load], timeout: 10s");
        await recording.SettlesAsync();

        Assert.Equal(
            [$"{counters}"],
            await store.RowsAsync(
                $"SELECT uniqExact(sensor) FROM readings WHERE startsWith(sensor, '{recording.Name}/')"
            )
        );
        Assert.Equal(
            isSmallPlc,
            recording.Findings.Contains(
                "polled every 1s, because the server refuses to monitor more",
                StringComparison.Ordinal
            )
        );
        Assert.True(recording.Status.IsWell(), recording.Findings);
    }

    [Fact]
    public async Task Changed_settings_leave_the_unchanged_variables_without_a_gap()
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain with { Variables = 3 });
        await using var recording = new BridgeRun(store, plc, "browse: [Load/V000001, Load/V000002]");
        await recording.FlowsAsync();

        recording.Change("browse: [Load/V000001, Load/V000003], publishing: 50ms");
        await recording.FlowsAsync("Load/V000003");
        await CounterOracle.TicksPassAsync(3);
        recording.Change("browse: [Load], groups: [{ browse: [Load/V000003], queue_size: 50 }], timeout: 3s");
        await recording.FlowsAsync("Load/V000002");

        await recording.Oracle.AssertCompleteAsync();
        await recording.Oracle.AssertMarkedAsync("taken out of the recording", "Load/V000002");
        await recording.Oracle.CheckAsync("Load/V000003");
        Assert.Contains($"not recorded any more: '{recording.Name}/Load/V000002'.", recording.Log);
    }

    [Fact]
    public async Task Sensors_that_the_store_refuses_are_reported_and_stop_no_others()
    {
        await using RunningStore small = await RunningStore.StartAsync(settings => settings with { MaxSensors = 100 });
        await using Plc plc = await Plc.StartAsync(Plc.Plain with { Variables = 120 });
        await using var recording = new BridgeRun(small, plc);

        await recording.FindsAsync("not recorded, because the store refuses the sensor");
        await recording.FlowsAsync();

        await recording.Oracle.AssertCompleteAsync();
        Assert.Equal(120, recording.Status.Variables + recording.Status.VariablesFailing);
    }
}
