using System.Diagnostics;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Speed;

/// <summary>Writes single samples, and times each from its acknowledgement until it can be read.</summary>
internal sealed class Freshness(Serve serve, ClickHouseSession sql)
{
    private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(50);

    /// <param name="during">The probes go on until this ends.</param>
    public async Task<Finding[]> MeasureAsync(string when, Task during)
    {
        Task<List<Probe>> asked = ProbeAsync("probe_api", IsInAnswerAsync, during);
        List<Probe> stored = await ProbeAsync("probe_sql", IsInClickHouseAsync, during);
        List<Probe> answered = await asked;
        await during;

        double[] times = [.. answered.Select(probe => probe.Wait.TotalMilliseconds)];
        int missed = answered.Count(probe => probe.Tries > 1);
        double[] waits = [.. stored.Select(probe => probe.Wait.TotalSeconds)];
        return
        [
            new(
                $"Acknowledged to queryable through the API, {when}",
                $"median {Finding.Median(times):0.0} ms, at most {times.Max():0}; {missed} of {times.Length} were not in the first answer",
                "in the first answer, with a median under 25 ms",
                missed == 0 && Finding.Median(times) < 25
            ),
            new(
                $"Acknowledged to readable in ClickHouse, {when}",
                $"at most {waits.Max():0.00} s (median {Finding.Median(waits):0.00} of {waits.Length})",
                "within 2 s",
                waits.Max() < 2
            ),
        ];
    }

    private async Task<List<Probe>> ProbeAsync(string sensor, Func<string, long, Task<bool>> shows, Task during)
    {
        List<Probe> probes = [];
        do
        {
            long time = Timestamps.Now;
            (
                await serve.Http.PostAsync("write", new StringContent($"{sensor} value=1 {time}"))
            ).EnsureSuccessStatusCode();
            var waited = Stopwatch.StartNew();
            int tries = 1;
            for (; !await shows(sensor, time); tries++)
            {
                if (waited.Elapsed > TimeSpan.FromMinutes(1))
                {
                    throw new TimeoutException("An acknowledged sample does not show.");
                }

                await Task.Delay(Pause);
            }

            probes.Add(new Probe(waited.Elapsed, tries));
            await Task.Delay(Pause);
        } while (!during.IsCompleted);
        return probes;
    }

    private async Task<bool> IsInAnswerAsync(string sensor, long time)
    {
        using HttpResponseMessage reply = await serve.Http.GetAsync(
            $"api/v1/query/raw?sensor={sensor}&from={Timestamps.Format(time)}&to={Timestamps.Format(time + 1)}"
        );
        return reply.IsSuccessStatusCode
            && JsonElement.Parse(await reply.Content.ReadAsStringAsync()).GetArrayLength() == 1;
    }

    private async Task<bool> IsInClickHouseAsync(string sensor, long time) =>
        await sql.NumberAsync(
            $"SELECT count() FROM samples WHERE sensor_id = xxHash64('{sensor}') AND time = fromUnixTimestamp64Nano({time})",
            CancellationToken.None
        ) == 1;

    private sealed record Probe(TimeSpan Wait, int Tries);
}
