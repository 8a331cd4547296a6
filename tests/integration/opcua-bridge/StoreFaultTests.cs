using System.Text.RegularExpressions;
using SciTS.Services.Processes;

namespace SciTS.IntegrationTests.OpcUa;

/// <summary>The bridge as on a plant network: alone, with its spool, and ClickHouse elsewhere.</summary>
[Collection(nameof(RealServers))]
public sealed class StoreFaultTests(RealServers servers)
{
    [Theory]
    [InlineData(PeerKind.Simulator, "Types", 25)]
    [InlineData(PeerKind.NodeOpcua, "Values", 8)]
    public async Task Kills_of_the_bridge_lose_and_double_nothing_even_while_ClickHouse_is_away_and_the_sanitizers_find_nothing(
        PeerKind server,
        string constants,
        int sensors
    )
    {
        using var folder = new TempFolder();
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using Plc plc = await Plc.StartAsync(server, Plc.Plain);
        folder.Write("password", own.Server.Address.Password!);
        folder.Write(
            "scits.yaml",
            $$"""
            store: { url: 'http://{{own.Server.Address.User}}@127.0.0.1:{{own.Link.Port}}', database: {{own.Database}}, password_file: password }
            opcua: [{{BridgeRun.Entry(
                "plant",
                plc.Url,
                $"browse: [Load, {constants}], security: sign-and-encrypt, timeout: 10s"
            )}}]
            """
        );
        await new SciTS.OpcUa.Commands.TrustCommands(folder["store"]).AddAsync(new(plc.Url), null, _ => true, default);
        var oracle = new CounterOracle(
            sql =>
                own.RunAsync(
                    "SELECT arrayStringConcat([* APPLY toString], "
                        + $"' ') FROM ({sql.Replace("FROM ", "FROM DB.", StringComparison.Ordinal)})"
                ),
            "plant"
        );
        (string, string)[] sanitized = await Plc.SanitizersAsync();

        for (int run = 0; run < 4; run++)
        {
            (
                run == 1 ? own.Link.Cut
                : run == 3 ? own.Link.Mend
                : (Action?)null
            )?.Invoke();
            using var serve = new CliProcess(
                folder,
                ["serve", "--data-dir", "store", "--listen", "127.0.0.1:0"],
                run == 3 ? sanitized : []
            );
            await serve.SaysAsync(run == 0 ? "plant: Recording" : "is healed");
            await (
                run is 0 or 3
                    ? oracle.ReachesNowAsync(CounterOracle.First, () => serve.Errors)
                    : CounterOracle.TicksPassAsync(run)
            );
            if (run == 3)
            {
                // On a busy machine it may have been interrupted before.
                int saidBefore = serve.Errors.Length;
                Task SaysNextAsync(string pattern) =>
                    Wait.UntilAsync(() => Regex.IsMatch(serve.Errors[saidBefore..], pattern), () => serve.Errors);
                plc.Link.Cut();
                await SaysNextAsync("Trying again");
                plc.Link.Mend();
                await SaysNextAsync("(?s)Trying again.*is healed");

                // A stop waits only so long for ClickHouse, and leaves the rest in the spool.
                await Wait.UntilAsync(
                    async () => await own.RunAsync("SELECT cause FROM DB.gaps") is [],
                    () => $"no gap is left:\n{serve.Errors}"
                );
                serve.Id.Send(Signal.Terminate);
                Assert.DoesNotContain("Sanitizer", (await serve.EndAsync()).Expect(0).Errors);
            }
        }

        await oracle.AssertCompleteAsync();
        Assert.Equal(
            [$"{sensors} {sensors}"],
            await own.RunAsync(
                "SELECT concat(count(), ' ', uniqExact(sensor)) FROM DB.readings WHERE sensor LIKE "
                    + $"'plant/{constants}/%'"
            )
        );
    }

    [Theory]
    [InlineData(PeerKind.Simulator, CounterOracle.First)]
    [InlineData(PeerKind.NodeOpcua, "Kept/K1")]
    public async Task While_the_spool_is_full_values_wait_in_the_server_and_what_overflows_there_is_healed_or_marked(
        PeerKind server,
        string withHistory
    )
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(settings =>
            own.Use(settings) with
            {
                SpoolBytes = 1_000_000,
            }
        );
        await using Plc plc = await Plc.StartAsync(server, Plc.WithHistory);
        await using var waiting = new BridgeRun(store, plc, "browse: [Load], history: false");
        await using var healing = new BridgeRun(store, plc, $"browse: [Load, {withHistory}], queue_size: 5");
        await using var marking = new BridgeRun(store, plc, "browse: [Load], queue_size: 5, history: false");
        BridgeRun[] all = [waiting, healing, marking];
        await Task.WhenAll(all.Select(recording => recording.FlowsAsync()));

        own.Link.Cut();
        for ((int lines, int sent) = (8192, 0); lines > 0 && sent < 100; sent++)
        {
            string body = string.Concat(Enumerable.Range(0, lines).Select(line => $"filler value={sent} {line}\n"));
            lines /= (await store.Http.PostAsync("write", new StringContent(body))).IsSuccessStatusCode ? 1 : 2;
        }

        await Task.WhenAll(all.Select(recording => recording.FindsAsync("Values wait in the server's queues")));
        await CounterOracle.TicksPassAsync(15);
        own.Link.Mend();
        await Task.WhenAll(all.Select(recording => recording.FlowsAsync()));

        await waiting.Oracle.AssertCompleteAsync();
        await Wait.UntilAsync(
            () => healing.Status is { Counts.ValuesHealed: > 0, IsCaughtUp: true },
            "the history is read"
        );
        await healing.Oracle.AssertCompleteAsync(withHistory);
        await marking.Oracle.AssertMarkedAsync("overflowed");
        Assert.Equal(0, waiting.Status.Counts.Reconnects);
    }
}
