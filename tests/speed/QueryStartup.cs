using System.Diagnostics;
using System.Globalization;

namespace SciTS.Speed;

/// <summary>The whole time of <c>./scits query</c> for one sample, nearly all of which is its start.</summary>
internal static class QueryStartup
{
    private const int Runs = 21;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using Serve serve = await Serve.StartAsync(harness);
        (await serve.Http.PostAsync("write", new StringContent("probe value=42"))).EnsureSuccessStatusCode();
        List<(double Clock, double Processor)> runs = [];
        while (runs.Count < Runs)
        {
            runs.Add(await RunAsync(harness.Launcher, serve.Address.Endpoint));
        }

        double clock = Finding.Median(runs.Select(run => run.Clock));
        double processor = Finding.Median(runs.Select(run => run.Processor));
        yield return new(
            "scits query, from its start to its end",
            $"{clock:0.000} s, with {processor:0.000} s of processor time",
            "under 0.2 s",
            clock < 0.2
        );
    }

    // .NET cannot tell the processor time of a process that has ended, but the shell can.
    private static async Task<(double Clock, double Processor)> RunAsync(string launcher, Uri store)
    {
        const string Script = """TIMEFORMAT='%R %U %S'; time "$0" query raw --sensor probe --format csv --url "$1" """;
        var start = new ProcessStartInfo("bash", ["-c", Script, launcher, store.AbsoluteUri])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { ["LC_ALL"] = "C" },
        };
        using Process process = Process.Start(start)!;
        string rows = await process.StandardOutput.ReadToEndAsync();
        string times = await process.StandardError.ReadToEndAsync();
        if (!rows.EndsWith(",probe,42,0\n", StringComparison.Ordinal))
        {
            throw new InvalidOperationException($"The query failed: {rows}{times}");
        }

        double[] seconds =
        [
            .. times.Trim().Split('\n')[^1].Split(' ').Select(time => double.Parse(time, CultureInfo.InvariantCulture)),
        ];
        return (seconds[0], seconds[1] + seconds[2]);
    }
}
