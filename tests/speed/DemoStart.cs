using System.Diagnostics;
using System.Text.Json.Nodes;
using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Services.Processes;
using static SciTS.Speed.ViewerClient;

namespace SciTS.Speed;

/// <summary>From typing <c>./scits demo</c> until its Overview has something to show.</summary>
internal static class DemoStart
{
    private const int Runs = 3;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        // The first installs what is missing.
        await TimeAsync(harness);
        List<(double Live, double Day)> runs = [];
        while (runs.Count < Runs)
        {
            runs.Add(await TimeAsync(harness));
        }

        double slowest = runs.Max(run => run.Live);
        yield return new(
            $"The demo shows live data, the slowest of {Runs} starts",
            $"{slowest:0.0} s",
            "within 15 s",
            slowest <= 15
        );
        yield return new("Its whole day is there", $"{runs.Max(run => run.Day):0.0} s");
    }

    private static async Task<(double Live, double Day)> TimeAsync(Harness harness)
    {
        var clock = Stopwatch.StartNew();
        using Process demo = Process.Start(
            new ProcessStartInfo(harness.Launcher, ["demo", "--listen", "127.0.0.1:0"])
            {
                RedirectStandardOutput = true,
            }
        )!;
        try
        {
            string[] line;
            do
            {
                line = (
                    await demo.StandardOutput.ReadLineAsync()
                    ?? throw new InvalidOperationException("The demo did not start.")
                ).Split("The demo is at ");
            } while (line.Length < 2);

            using HttpClient http = HttpClients.For(new ServerAddress { Endpoint = new Uri(line[1]) });
            var viewer = new ViewerClient(http, "overview");
            async Task<double> UntilAsync(long from, Func<ILookup<string, JsonArray>, bool> shows)
            {
                while (!shows(await viewer.LoadAsync(from, NowMs())))
                {
                    await Task.Delay(
                        clock.Elapsed.TotalMinutes < 5 ? 500 : throw new TimeoutException("The demo shows no data.")
                    );
                }

                return clock.Elapsed.TotalSeconds;
            }

            static bool Plots(ILookup<string, JsonArray> panels, int points) =>
                panels["${plotted:text}"].Count(plot => Numbers(plot, "mean").Length >= points) == 3
                && Numbers(panels["Packets lost, by place"].Single(), "nic").Length > 0;

            // Only samples from after it printed its address count, and only the real agent reports the place 'nic'.
            return (
                await UntilAsync(NowMs() - 1, panels => Plots(panels, 1)),
                await UntilAsync(NowMs() - 86_400_000, panels => Plots(panels, 717))
            );
        }
        finally
        {
            ProcessId.Find(demo.Id)?.Send(Signal.Terminate);
            await demo.WaitForExitAsync();
        }
    }

    private static long NowMs() => Timestamps.Now / Timestamps.NanosecondsPerMillisecond;
}
