using System.Text.Json;
using SciTS.Core;
using SciTS.Services.Processes;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// The detector and the agent, on a veth pair. The detector counts what it sends in each of the agent's runs.
/// </summary>
internal sealed class Readout(Site site) : IDisposable
{
    private const string Sequence = "--sequence offset=0,width=8";

    private readonly List<Run> runs = [];
    private readonly Role detector = new(
        "detector",
        site.Folder,
        "sending to",
        $"daq simulate --interface detector0 --to 10.0.0.2:5000 {Sequence} --size 512 --rate 2000 --drop 0.1% "
            + "--swap 0.1% --corrupt 0.1%"
    );

    private long began;

    // Its ring holds half a second, so a pause loses packets.
    public Role Agent { get; } =
        new(
            "agent",
            site.Folder,
            "READY",
            $"daq receive --interface daq0 --ports 5000 --ring 1024 {Sequence} --host lab --telemetry {site.Url}"
        );

    public async Task StartAsync()
    {
        began = Timestamps.Now;
        await Agent.StartAsync();
        await detector.StartAsync();
    }

    /// <param name="signal">For the agent. An orderly end lets the last packet arrive first.</param>
    public async Task EndAsync(Signal signal)
    {
        Outcome? killed = signal == Signal.Kill ? await Agent.EndAsync(signal) : null;
        JsonElement made = JsonElement.Parse((await detector.EndAsync(Signal.Terminate)).Expect(0).Output);
        JsonElement? closing = killed is null
            ? JsonElement.Parse((await Agent.EndAsync(signal)).Expect(0).Output)
            : null;
        runs.Add(
            new Run(
                began,
                Timestamps.Now,
                made.GetProperty("sent").GetInt64() + made.GetProperty("dropped").GetInt64(),
                closing
            )
        );
    }

    public async Task<string> CheckAsync()
    {
        long lost = 0;
        foreach (Run run in runs)
        {
            long reported =
                await LastAsync("agent.processed", run)
                + await LastAsync("agent.loss", run)
                - await LastAsync("agent.overcounted", run);
            long stops = await CountAsync("run.exit_code", run);
            if (run.Closing is not { } closing)
            {
                // What a killed agent had not reported is gone with it. The store shows that by a run that has no stop.
                Assert.True(
                    reported <= run.Packets && stops == 0,
                    $"A killed run reported {reported} of {run.Packets} packets, and {stops} stops."
                );
                continue;
            }

            long processed = closing.GetProperty("processed").GetInt64();
            long loss = closing.GetProperty("loss").GetProperty("total").GetInt64();
            Assert.True(
                processed + loss == run.Packets,
                $"Of {run.Packets} packets, {processed} were processed and {loss} counted as lost."
            );
            Assert.True(
                (reported, stops) == (run.Packets, 1)
                    || (closing.GetProperty("telemetry_dropped").GetInt64() > 0 && run != runs[^1]),
                $"The store accounts for {reported} of {run.Packets} packets, and has {stops} stops."
            );
            lost += loss;
        }

        Assert.Empty(
            await site.Sql.LinesAsync(
                "SELECT sensor, time FROM readings WHERE sensor LIKE 'daq.%' GROUP BY sensor, time HAVING count() > 1"
            )
        );
        Run[] whole = [.. runs.Where(run => run.Closing is not null)];
        return $"{whole.Sum(run => run.Packets)} in {whole.Length} runs = processed + {lost} counted as lost; "
            + $"{runs.Count - whole.Length} killed runs show no stop";
    }

    public void Dispose()
    {
        detector.Dispose();
        Agent.Dispose();
    }

    private static string Of(string sensor, Run run) =>
        $"FROM samples WHERE sensor_id = xxHash64('daq.{sensor}{{host=lab,interface=daq0}}') AND "
        + $"toUnixTimestamp64Nano(time) BETWEEN {run.From} AND {run.To}";

    private Task<long> LastAsync(string sensor, Run run) =>
        site.Sql.NumberAsync($"SELECT argMax(value, time) {Of(sensor, run)}", default);

    private Task<long> CountAsync(string sensor, Run run) =>
        site.Sql.NumberAsync($"SELECT count() {Of(sensor, run)}", default);

    /// <param name="Closing">Null if the agent was killed.</param>
    private sealed record Run(long From, long To, long Packets, JsonElement? Closing);
}
