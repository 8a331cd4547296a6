using System.Diagnostics;
using System.Text.Json.Nodes;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Services;
using static SciTS.Speed.ViewerClient;

namespace SciTS.Speed;

/// <summary>Each dashboard over the whole of a <see cref="Month"/>, against the same over its last hour.</summary>
internal static class DashboardLoads
{
    private const int Runs = 5,
        Warmup = 1;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await new LocalServers().InstallAsync(["clickhouse"], CancellationToken.None);
        await using Serve serve = await Serve.StartAsync(
            harness,
            kept: Environment.GetEnvironmentVariable("SCITS_SPEED_MONTH")
        );
        (long start, long samples) = await new Month().FillAsync(serve.Client);
        await serve.FlushAsync();
        using (var engine = new ClickHouseSession(serve.EngineAddress))
        {
            await ClickHouseTarget.WaitForMergesAsync(engine, "scits", CancellationToken.None);
        }

        await Console.Error.WriteLineAsync($"{samples:N0} samples of {Month.Sensors:N0} sensors are stored");
        var viewer = new ViewerClient(serve.Http);
        foreach (string name in (string[])["overview", "sensors", "daq", "platform"])
        {
            List<(double Hour, double Whole)> runs = [];
            while (runs.Count < Warmup + Runs)
            {
                // Other ends each time, as on a screen that refreshes.
                int end = Month.Seconds - (7 * runs.Count);
                runs.Add(
                    (
                        await TimeAsync(viewer, name, start, end - 3600, end),
                        await TimeAsync(viewer, name, start, 1 + runs.Count, end)
                    )
                );
            }

            double hour = Finding.Median(runs.Skip(Warmup).Select(run => run.Hour));
            double whole = Finding.Median(runs.Skip(Warmup).Select(run => run.Whole));
            yield return new(
                $"{name}: 30 days over the last hour",
                $"{whole / hour:0.00} ({whole:0} against {hour:0} ms)",
                "at most 2",
                whole <= 2 * hour
            );
        }
    }

    /// <param name="from">In seconds of the month.</param>
    /// <returns>Milliseconds.</returns>
    private static async Task<double> TimeAsync(ViewerClient viewer, string name, long start, int from, int to)
    {
        long origin = start / Timestamps.NanosecondsPerMillisecond;
        var clock = Stopwatch.StartNew();
        ILookup<string, JsonArray> panels = await viewer.LoadAsync(
            name,
            origin + (1000L * from),
            origin + (1000L * to)
        );
        double elapsed = clock.Elapsed.TotalMilliseconds;

        bool isRight = name switch
        {
            "sensors" => Numbers(panels["Q3 · Aggregate"].Single(), "count")[0] == to - from,
            "platform" => Numbers(panels["Ingest"].Single(), "stored") is { Length: > 300 } rates
                && rates.All(rate => rate == 100),
            _ => Numbers(panels["Packets lost, by place"].Single(), "wire").Sum() == Month.LostIn(from, to),
        };
        IEnumerable<JsonArray> plots = panels["${plotted:text}"];
        if (
            isRight
            && plots.Any() == (name is "overview" or "sensors")
            && plots.All(plot => Numbers(plot, "mean").Length > 700)
        )
        {
            return elapsed;
        }

        throw new InvalidOperationException($"The {name} dashboard is wrong for the seconds {from} to {to}.");
    }
}
