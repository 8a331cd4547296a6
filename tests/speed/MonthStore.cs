using SciTS.Benchmark.Targets;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Services;

namespace SciTS.Speed;

/// <summary>A store at rest that has a <see cref="Month"/>, and four held sensors over the same time.</summary>
/// <param name="Start">When the month begins.</param>
internal sealed record MonthStore(Serve Serve, long Start) : IAsyncDisposable
{
    /// <summary>In seconds.</summary>
    public const int HeldPeriod = 5;

    public static readonly string[] Held = ["valve.v0", "valve.v1", "valve.v2", "valve.v3"];

    public static async Task<MonthStore> OpenAsync(Harness harness)
    {
        await new LocalServers().InstallAsync(["clickhouse"], CancellationToken.None);
        Serve serve = await Serve.StartAsync(harness, kept: Environment.GetEnvironmentVariable("SCITS_SPEED_MONTH"));
        try
        {
            (long start, long samples) = await new Month().FillAsync(serve.Client);
            await AddHeldAsync(serve.Client, start);
            await serve.FlushAsync();
            using var engine = new ClickHouseSession(serve.EngineAddress);
            await WaitForStepsAsync(engine);
            await ClickHouseTarget.WaitForMergesAsync(engine, "scits", CancellationToken.None);
            await Console.Error.WriteLineAsync($"{samples:N0} samples of {Month.Sensors:N0} sensors are stored");
            return new MonthStore(serve, start);
        }
        catch
        {
            await serve.DisposeAsync();
            throw;
        }
    }

    public ValueTask DisposeAsync() => Serve.DisposeAsync();

    private static async Task AddHeldAsync(StoreClient sink, long start)
    {
        const string Source = "held month";
        if (await sink.CheckpointAsync(Source, CancellationToken.None) is not null)
        {
            return;
        }

        Dictionary<string, string> tags = new() { [HeldTag.Key] = HeldTag.ValueOf(true) };
        foreach ((int number, string name) in Held.Index())
        {
            var delivery = new Delivery
            {
                Checkpoint = name == Held[^1] ? new Checkpoint(Source, Previous: null, "sent") : null,
            };
            ulong id = delivery.Announce(new SensorChange(name) { Tags = tags });
            for (int second = 0; second < Month.Seconds; second += HeldPeriod)
            {
                double opening = Math.Round(50 + (40 * Math.Sin(number + (second / 9000.0))), 2);
                delivery.Samples.Add(id, start + (second * Timestamps.NanosecondsPerSecond), SampleValue.Of(opening));
            }

            await sink.WriteAsync(delivery, CancellationToken.None);
        }
    }

    // The store summarises each hour of a held sensor soon after it has ended.
    private static async Task WaitForStepsAsync(ClickHouseSession engine)
    {
        using CancellationTokenSource patience = CancellationToken.None.OrAfter(TimeSpan.FromMinutes(10));
        int hours = Held.Length * ((Month.Seconds / 3600) - 2);
        while (await engine.NumberAsync("SELECT count() FROM scits.steps_hour", patience.Token) < hours)
        {
            await Task.Delay(TimeSpan.FromSeconds(1), patience.Token);
        }
    }
}
