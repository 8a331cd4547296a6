namespace SciTS.IntegrationTests.OpcUa;

[Collection(nameof(Peers))]
public sealed class ValueTests(Peers peers)
{
    private readonly RunningStore store = peers.Store;

    [Fact]
    public async Task Every_type_is_stored_exactly_and_the_catalog_gets_what_the_server_says()
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        await using var recording = new BridgeRun(store, plc, "browse: [Types, Cryo/T1, HV/State]");
        await recording.SettlesAsync();

        string[] expected =
        [
            "Array[0] 1.5",
            "Array[1] -inf",
            "Array[2] 3",
            "Boolean 1",
            "Byte 255",
            "ByteString AP8Q",
            "DateTime 1970-01-01T00:00:00.0000001Z",
            "Double 1.7976931348623157e308",
            "Float 0.10000000149011612",
            "Guid 09087e75-8e5e-499b-954f-f2a9603db28a",
            "Int16 -32768",
            "Int32 -2147483648",
            "Int64 -9223372036854775807",
            "LocalizedText Ready",
            "NaN nan",
            "NodeId nsu=urn:scits:plant;s=Cryo",
            "QualifiedName Objects",
            "SByte -128",
            "StatusCode 2148139008",
            "String Grüße, \"Kälte\"",
            "Structure.High 1",
            "Structure.Low -1",
            "UInt16 65535",
            "UInt32 4294967295",
            "UInt64 18446744073709551615",
        ];
        Assert.Equal(expected.Select(sample => $"Types/{sample} 00"), await recording.SamplesAsync("Types"));
        Assert.Equal("K|Cold head, second stage|3.9|4.6|", await DescriptionAsync(recording, "Cryo/T1"));
        Assert.Equal(
            "|State of the supply|||0=Off, 1=Ramping, 2=On, 3=Tripped",
            await DescriptionAsync(recording, "HV/State")
        );
        Assert.InRange(recording.Status.ClockSkewSeconds!.Value, -1, 1);
    }

    [Fact]
    public async Task Node_opcuas_integers_matrices_and_enumerations_are_stored_exactly()
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), "browse: [Values]");
        await recording.SettlesAsync();

        string[] expected =
        [
            "Int64 9007199254740993",
            "Matrix[0][0] 1",
            "Matrix[0][1] 2",
            "Matrix[1][0] 3",
            "Matrix[1][1] 4",
            "Mode 1",
            "Text =1+1",
            "UInt64 18446744073709551614",
        ];
        Assert.Equal(expected.Select(sample => $"Values/{sample} 00"), await recording.SamplesAsync("Values"));
        Assert.Equal("||||0=Off, 1=Cooling", await DescriptionAsync(recording, "Values/Mode"));
    }

    [Fact]
    public async Task What_cannot_be_decoded_or_read_is_reported_and_stops_nothing_else()
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), "browse: [Broken]");

        await recording.FindsAsync(
            "Broken/Opaque': stored as undecoded bytes. The server has no definition of the structure"
        );
        await recording.FindsAsync("Broken/Secret'");
        await recording.SettlesAsync();

        List<string> samples = await recording.SamplesAsync("Broken");
        Assert.Equal("Broken/Fine 2 00", samples[0]);
        Assert.EndsWith(" 80110000", samples[1]);
        Assert.Contains(
            "abc",
            System.Text.Encoding.Latin1.GetString(Convert.FromBase64String(samples[1].Split(' ')[1]))
        );
    }

    [Theory]
    [InlineData("poll: off")]
    [InlineData("poll: 100ms")]
    public async Task A_value_over_which_open62541_hangs_up_stops_no_other(string capture)
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), $"browse: [Load, Hollow], {capture}");

        await recording.FlowsAsync();

        Assert.Equal(3, recording.Status.Variables);
        Assert.Equal(
            capture != "poll: off",
            recording.Findings.Contains("cannot be read: BadDecodingError", StringComparison.Ordinal)
        );
    }

    [Fact]
    public async Task After_a_restart_a_bad_status_still_reaches_each_element()
    {
        await using var recording = new BridgeRun(store, await peers.NodeAsync(), "browse: [Failing]");
        await recording.SettlesAsync();
        await recording.StopAsync();
        recording.Start("browse: [Failing]");
        await recording.SettlesAsync();

        await recording.Plc.TellAsync("fail");
        await recording.FindsAsync("BadDeviceFailure");
        await recording.SettlesAsync();

        Assert.Equal(
            [
                "Failing/Pair[0] 1 00",
                "Failing/Pair[0] nan 808B0000",
                "Failing/Pair[1] 2 00",
                "Failing/Pair[1] nan 808B0000",
            ],
            await recording.SamplesAsync("")
        );
    }

    [Fact]
    public async Task Statuses_are_kept_and_missing_times_are_replaced_and_counted()
    {
        Plc plc = await peers.NodeAsync();
        await using var recording = new BridgeRun(store, plc, "browse: [Times, Changing]");
        await recording.SettlesAsync();

        await plc.TellAsync("step");
        await recording.UntilAsync(status => status.Counts.Values >= 10, "the first step is taken");
        await plc.TellAsync("step");
        await recording.UntilAsync(status => status.Counts.Values >= 15, "the second step is taken");

        // After a reconnect with no subscription left, the server sends every value again. It may repeat its last
        // message too.
        await recording.StopAsync();
        recording.Start("browse: [Times, Changing], queue_size: 7");
        await recording.UntilAsync(status => status.Counts.ValuesRepeated >= 5, "the values have come again");
        await recording.SettlesAsync();

        Assert.Equal(
            ["Changing/Flaky 20 00", "Changing/Flaky nan 808C0000", "Changing/Flaky 20 40900000"],
            await recording.SamplesAsync("Changing/Flaky")
        );
        Assert.Equal(
            ["Changing/Shrinking[1] 2 00", "Changing/Shrinking[1] nan 809B0000"],
            await recording.SamplesAsync("Changing/Shrinking[1]")
        );
        Assert.Equal(
            ["Absent [0,1,2] 0", "Frozen [0,1,2] 3", "Year1601 [0,1,2] 0"],
            await store.RowsAsync(
                $"""
                SELECT splitByChar('/', sensor)[3], toString(arraySort(groupArray(value))), countIf(time < now() - INTERVAL 1 HOUR)
                FROM readings WHERE startsWith(sensor, '{recording.Name}/Times') GROUP BY sensor ORDER BY sensor
                """
            )
        );
        Assert.Equal(
            ["6"],
            await store.RowsAsync(
                $"SELECT max(value) FROM readings WHERE sensor = "
                    + $"'scits.opcua.times_from_server{{host=test,server={recording.Name}}}'"
            )
        );
    }

    [Fact]
    public async Task Deadbands_hold_changes_back_and_a_refused_one_is_reported()
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        await using var recording = new BridgeRun(
            store,
            plc,
            "browse: [Load], groups: [{ include: ['*2'], deadband: 2.5 }, { browse: [Types/String], "
                + "deadband: 1 }, { browse: [Cryo/T1], deadband: 50%, poll: 50ms }]"
        );
        await recording.FindsAsync("Types/String': every change is recorded, because the server refuses the deadband");
        await recording.FlowsAsync("Load/V000002");
        await recording.FlowsAsync("Load/V000002");

        await recording.Oracle.AssertCompleteAsync();
        long[] ticks =
        [
            .. (await recording.SamplesAsync("Load/V000002")).Select(sample =>
                long.Parse(sample.Split(' ')[1], provider: null)
            ),
        ];
        Assert.Equal([3L], ticks.Zip(ticks[1..], (earlier, later) => later - earlier).Distinct());
        Assert.Single(await recording.SamplesAsync("Cryo/T1"));
        Assert.Single(await recording.SamplesAsync("Types/String"));
    }

    private static Task<string> DescriptionAsync(BridgeRun recording, string path) =>
        recording.CatalogAsync(
            path,
            "concatWithSeparator('|', unit, description, ifNull(toString(min), ''), ifNull(toString(max), "
                + "''), tags['states'])"
        );
}
