using System.Diagnostics;
using System.Globalization;
using System.Text.Json.Nodes;
using SciTS.Core;

namespace SciTS.Speed;

/// <summary>The processor time of <c>scits serve</c> and its ClickHouse while screens follow a live <see cref="Month"/>.</summary>
internal static class WallScreens
{
    private const int Screens = 20;
    private const int RefreshMs = 5000;
    private const long MinuteMs = 60_000;

    private static readonly TimeSpan Warmup = TimeSpan.FromSeconds(15);
    private static readonly TimeSpan Measured = TimeSpan.FromSeconds(30);
    private static readonly string[] Pages = ["overview", "sensors", "daq", "platform"];
    private static readonly int[] Minutes = [60, 15, 30, 180, 360];

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using MonthStore store = await MonthStore.OpenAsync(harness);
        Screen Showing(string page, int minutes = 60, params string[] sensors) =>
            new(new ViewerClient(store.Serve.Http, page, sensors), minutes * MinuteMs);
        string[] SensorsOf(int number) =>
            [.. Enumerable.Range(number, 3).Select(at => $"cryo.t{at % Month.Plotted:D2}")];

        yield return new("No screen, under the same writes", $"{await CoresAsync(store, []):0.000} cores", "", true);
        (string What, Func<int, Screen> Screen)[] walls =
        [
            ("all on the Overview", _ => Showing("overview")),
            ("five on each of four dashboards", number => Showing(Pages[number % 4])),
            ("each with its own range or sensors", number =>
                Showing(Pages[number % 4], Minutes[number / 4], SensorsOf(number))
            ),
        ];
        foreach ((string what, Func<int, Screen> screen) in walls)
        {
            double cores = await CoresAsync(store, [.. Enumerable.Range(0, Screens).Select(screen)]);
            yield return new($"{Screens} screens, {what}", $"{cores:0.000} cores", "under 0.25", cores < 0.25);
        }
    }

    private static async Task<double> CoresAsync(MonthStore store, Screen[] screens)
    {
        var month = new Month();
        await month.CatchUpAsync(store.Serve.Client, store.Start);
        var clock = Stopwatch.StartNew();
        async Task RepeatAsync(int firstMs, int pauseMs, Func<Task> work)
        {
            await Task.Delay(firstMs);
            while (clock.Elapsed < Warmup + Measured)
            {
                await work();
                await Task.Delay(pauseMs);
            }
        }

        Task running = Task.WhenAll([
            RepeatAsync(0, 1000, () => month.CatchUpAsync(store.Serve.Client, store.Start)),
            .. screens.Select(
                (screen, number) => RepeatAsync(number * RefreshMs / Screens, RefreshMs, screen.RefreshAsync)
            ),
        ]);
        await Task.Delay(Warmup);
        (double before, TimeSpan begun) = (ProcessorSeconds(store.Serve.Process.Id), clock.Elapsed);
        await Task.Delay(Measured);
        double cores = (ProcessorSeconds(store.Serve.Process.Id) - before) / (clock.Elapsed - begun).TotalSeconds;
        await running;
        return cores;
    }

    // Of a process and those that it has started.
    private static double ProcessorSeconds(int id)
    {
        using var process = Process.GetProcessById(id);
        return process.TotalProcessorTime.TotalSeconds + ChildrenOf(id).Sum(ProcessorSeconds);
    }

    private static IEnumerable<int> ChildrenOf(int parent)
    {
        foreach (Process process in Process.GetProcesses())
        {
            string[] status;
            try
            {
                status = File.ReadAllLines($"/proc/{process.Id}/status");
            }
            catch (IOException)
            {
                continue;
            }

            if (status.Contains(string.Create(CultureInfo.InvariantCulture, $"PPid:\t{parent}")))
            {
                yield return process.Id;
            }
        }
    }

    private sealed class Screen(ViewerClient viewer, long lengthMs)
    {
        private int refreshMs;

        public async Task RefreshAsync()
        {
            long now = Timestamps.Now / Timestamps.NanosecondsPerMillisecond;
            ILookup<string, JsonArray> panels = await viewer.LoadAsync(now - lengthMs, now, refreshMs);
            refreshMs = RefreshMs;

            // An answer that is shared for too long would be cheap, and wrong.
            double newest = panels
                .SelectMany(copies => copies)
                .SelectMany(columns => ViewerClient.Numbers(columns, "time"))
                .Max();
            if (newest < now - (3 * RefreshMs) - (lengthMs / 360))
            {
                throw new InvalidOperationException($"A screen shows nothing of the last {now - newest} ms.");
            }
        }
    }
}
