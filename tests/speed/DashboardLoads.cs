using System.Diagnostics;
using System.Text.Json.Nodes;
using SciTS.Core;
using static SciTS.Speed.ViewerClient;

namespace SciTS.Speed;

/// <summary>Each dashboard over the last hour of a <see cref="Month"/>, and over the whole of it.</summary>
internal static class DashboardLoads
{
    private const int Runs = 5;
    private const int Hour = 3600;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using MonthStore store = await MonthStore.OpenAsync(harness);
        (string Title, string Name, string[] Sensors)[] pages =
        [
            ("Overview", "overview", []),
            ("Sensors", "sensors", []),
            ("Sensors, held", "sensors", MonthStore.Held),
            ("DAQ", "daq", []),
            ("Platform", "platform", []),
        ];
        foreach ((string title, string name, string[] sensors) in pages)
        {
            var viewer = new ViewerClient(store.Serve.Http, name, sensors);
            Task<double> TimeAsync(int from, int to) =>
                LoadAsync(viewer, name, store.Start, from, to, sensors.Length > 0 ? MonthStore.HeldPeriod : 1);

            // This has the code compiled, and leaves nothing that the measured ranges could use.
            await TimeAsync(0, 3 * Hour);
            foreach ((string range, int length) in new[] { ("the last hour", Hour), ("30 days", Month.Seconds - 100) })
            {
                // Other ends each time, as on a screen that refreshes.
                List<double> times = [];
                for (int end = Month.Seconds - (5 * Runs); times.Count <= Runs; end += 5)
                {
                    times.Add(await TimeAsync(end - length, end));
                }

                double again = Finding.Median(times.Skip(1));
                yield return new(
                    $"{title}, {range}",
                    $"{times[0]:0} ms at first, then {again:0} ms",
                    "under 1 s",
                    Math.Max(times[0], again) < 1000
                );
            }
        }
    }

    /// <param name="from">In seconds of the month.</param>
    /// <param name="period">The seconds between the samples of a plotted sensor.</param>
    /// <returns>Milliseconds.</returns>
    private static async Task<double> LoadAsync(
        ViewerClient viewer,
        string name,
        long start,
        int from,
        int to,
        int period
    )
    {
        long origin = start / Timestamps.NanosecondsPerMillisecond;
        var clock = Stopwatch.StartNew();
        ILookup<string, JsonArray> panels = await viewer.LoadAsync(origin + (1000L * from), origin + (1000L * to));
        double elapsed = clock.Elapsed.TotalMilliseconds;

        bool isRight = name switch
        {
            "sensors" => Numbers(panels["Q3 · Aggregate"].Single(), "count")[0] == (to - from) / period,
            "platform" => Numbers(panels["Ingest"].Single(), "stored") is { Length: > 300 } rates
                && rates.All(rate => rate == 100),
            _ => Numbers(panels["Packets lost, by place"].Single(), "wire").Sum() == Month.LostIn(from, to),
        };
        IEnumerable<JsonArray> plots = panels["${plotted:text}"];
        if (
            isRight
            && plots.Any() == (name is "overview" or "sensors")
            && plots.All(plot => Numbers(plot, "mean").Length > 500)
        )
        {
            return elapsed;
        }

        throw new InvalidOperationException($"The {name} dashboard is wrong for the seconds {from} to {to}.");
    }
}
