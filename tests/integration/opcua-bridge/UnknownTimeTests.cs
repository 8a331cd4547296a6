using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.OpcUa;

/// <summary>A sensor that nobody records has an open gap, and no gap stays open once it is recorded again.</summary>
[Collection(nameof(Peers))]
public sealed class UnknownTimeTests(Peers peers)
{
    private readonly RunningStore store = peers.Store;

    [Theory]
    [InlineData("")]
    [InlineData("journal")]
    [InlineData("checkpoint")]
    public async Task An_open_gap_is_closed_after_a_restart_whatever_was_lost(string lost)
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        await using var recording = new BridgeRun(store, plc);
        await recording.FlowsAsync();
        Assert.Equal("True", await recording.CatalogAsync(CounterOracle.First, "held"), ignoreCase: true);

        plc.Link.Cut();
        await OpenGapsAreAsync(recording, " the connection was closed");
        Reply listed = await store.AskAsync($"gaps?sensor={recording.Name}/*");
        Assert.True(Timestamps.TryParseClamped(Assert.Single(listed.Column("end")), out long end));
        Assert.InRange(end, Timestamps.Now - Asking.Minute, Timestamps.Now);

        await recording.StopAsync();
        await LoseAsync(recording, lost);
        plc.Link.Mend();
        recording.Start();
        await recording.FlowsAsync();

        await OpenGapsAreAsync(recording);
    }

    [Fact]
    public async Task What_is_taken_out_of_the_settings_is_unknown_until_it_is_put_back()
    {
        await using var recording = new BridgeRun(store, await peers.SharedAsync(PeerKind.Simulator));
        await recording.FlowsAsync();

        recording.Change($"browse: [Load], exclude: [{CounterOracle.First}]");
        string sensor = $"{recording.Name}/{CounterOracle.First}";
        await OpenGapsAreAsync(recording, $"{sensor} the variable was taken out of the recording");
        recording.Change("browse: [Load]");
        await OpenGapsAreAsync(recording);

        recording.TakeOutOfSettings();
        await OpenGapsAreAsync(recording, " the server was taken out of the settings");
        recording.Change("browse: [Load]");
        await OpenGapsAreAsync(recording);

        await recording.FlowsAsync();
        await recording.Oracle.CheckAsync();
    }

    [Fact]
    public async Task The_time_since_a_bridge_was_last_heard_of_is_a_gap_even_if_a_new_one_takes_over()
    {
        await using var recording = new BridgeRun(store, await peers.SharedAsync(PeerKind.Simulator));
        await recording.FlowsAsync();
        await recording.StopAsync();
        await OpenGapsAreAsync(recording);

        long stopped = Timestamps.Now - Asking.Minute;
        await store.WriteAsync(new Delivery { Gaps = { Gap.Alive($"opcua:{recording.Name}", stopped) } });
        await OpenGapsAreAsync(recording, " no bridge is recording the server");

        await LoseAsync(recording, "checkpoint");
        recording.Start();
        await OpenGapsAreAsync(recording);
        Assert.Equal(
            [$"{stopped} the bridge was not running"],
            await store.RowsAsync(
                $"SELECT toUnixTimestamp64Nano(start), cause FROM gaps WHERE prefix = '{recording.Name}/'"
            )
        );
    }

    // A new data folder has no checkpoint.
    private async Task LoseAsync(BridgeRun recording, string what)
    {
        if (what.Length > 0)
        {
            Directory.Delete(recording.Folder["opcua/servers"], recursive: true);
        }

        if (what == "checkpoint")
        {
            await store.FlushAsync();
            store.Server.Pipeline.Spool.Writer.ChangeRegistry(registry =>
                registry.ForgetCheckpoints(long.MinValue, long.MaxValue)
            );
        }
    }

    private async Task OpenGapsAreAsync(BridgeRun recording, params string[] expected)
    {
        string select = $"SELECT sensor, cause FROM gaps WHERE prefix = '{recording.Name}/' AND is_open";
        List<string> open = [];
        await Wait.UntilAsync(
            async () => (open = await store.RowsAsync(select)).SequenceEqual(expected),
            () =>
                $"the open gaps are [{string.Join(", ", expected)}], not [{string.Join(", ", open)}]:\n{recording.Log}"
        );
    }
}
