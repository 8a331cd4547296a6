using System.Diagnostics;
using System.Globalization;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.Speed;

/// <summary>
/// The OPC UA bridge on the simulator's counters, whose values show in the store whether any is missing.
/// </summary>
internal static class BridgeRates
{
    private const int Many = 100_000;
    private const int Minutes = 5;
    private const int PeerSeconds = 30;
    private const int Quick = 10_000;

    private static readonly TimeSpan Step = TimeSpan.FromSeconds(15);
    private static readonly TimeSpan MaxLag = TimeSpan.FromSeconds(2);

    public static async IAsyncEnumerable<Finding> SteadyAsync(Harness harness)
    {
        using Plc plc = await Plc.StartAsync(harness, Many, TimeSpan.FromSeconds(1));
        double ours;
        await using (Serve serve = await RecordAsync(harness, plc))
        {
            Usage before = await UseAsync(serve, plc);
            List<double> megabytes = [];
            for (int minute = 1; minute <= Minutes; minute++)
            {
                await Task.Delay(TimeSpan.FromMinutes(1));
                megabytes.Add(serve.ResidentMegabytes);
                await Console.Error.WriteLineAsync($"opcua: minute {minute} of {Minutes}");
            }

            Usage used = (await UseAsync(serve, plc)).Since(before);
            (long stored, long wrong) = await CheckAsync(serve, plc);
            ours = used.Bridge / used.Values;
            yield return new(
                "OPC UA, 100,000 variables at 1 Hz: lost, doubled or in a gap",
                $"{wrong} of {stored}",
                "none",
                wrong == 0 && stored > Many * 60L * Minutes
            );
            yield return new(
                "Cores for scits serve",
                $"{used.Bridge / used.Seconds:0.00} ({used})",
                "under 0.5",
                used.Bridge < used.Seconds / 2
            );
            yield return new(
                "Its memory after each minute, MB",
                string.Join(", ", megabytes.Select(size => $"{size:0}")),
                "flat within 10%",
                megabytes[^1] < 1.1 * megabytes[0]
            );
        }

        (double values, double seconds) = await RunPeerAsync(harness, plc);
        double ratio = ours / (seconds / values);
        yield return new(
            "CPU a value, over a node-opcua client's",
            $"{ratio:0.00} ({ours * 1e6:0.00} against {seconds / values * 1e6:0.0} µs; "
                + $"it took {values / PeerSeconds:0} values/s)",
            "at most 0.33",
            ratio <= 1.0 / 3
        );
    }

    /// <summary>Faster and faster, until values are lost or fall behind their times.</summary>
    public static async IAsyncEnumerable<Finding> HighestAsync(Harness harness)
    {
        double highest = 0;
        foreach (int milliseconds in new[] { 50, 33, 25, 20, 16, 13, 10 })
        {
            using Plc plc = await Plc.StartAsync(harness, Quick, TimeSpan.FromMilliseconds(milliseconds));
            await using Serve serve = await RecordAsync(harness, plc);
            Usage before = await UseAsync(serve, plc);
            await Task.Delay(Step);
            Usage used = (await UseAsync(serve, plc)).Since(before);

            (_, long wrong) = await CheckAsync(serve, plc);
            yield return new(
                $"OPC UA at {Quick * 1000 / milliseconds} values/s",
                $"{wrong} lost or over 2 s late; {used}"
            );
            if (wrong > 0)
            {
                break;
            }

            highest = used.Values / used.Seconds;
        }

        yield return new("OPC UA, the highest loss-free rate", $"{highest:0} values/s");
    }

    private static async Task<Serve> RecordAsync(Harness harness, Plc plc)
    {
        Serve serve = await Serve.StartAsync(
            harness,
            settings: $"opcua: [{{ name: plc, endpoint: '{plc.Url}', security: none, browse: [Load] }}]"
        );
        var waited = Stopwatch.StartNew();
        while (
            await StatusAsync(serve) is var status
            && !(
                status?.GetProperty("variables").GetInt32() == plc.Metrics
                && status?.GetProperty("variables_awaited").GetInt32() == 0
            )
        )
        {
            await Task.Delay(
                waited.Elapsed.TotalMinutes < 5
                    ? 200
                    : throw new TimeoutException($"The bridge does not start: {status}")
            );
        }

        await Console.Error.WriteLineAsync(
            $"opcua: {plc.Metrics} variables are recorded after {waited.Elapsed.TotalSeconds:0.0} s"
        );
        return serve;
    }

    private static async Task<JsonElement?> StatusAsync(Serve serve)
    {
        if (
            (await serve.Client.SourcesAsync(CancellationToken.None))["opcua"].GetProperty("servers") is var servers
            && servers.GetArrayLength() > 0
        )
        {
            return servers[0];
        }

        return null;
    }

    private static async Task<Usage> UseAsync(Serve serve, Plc plc) =>
        new(
            Stopwatch.GetElapsedTime(0).TotalSeconds,
            (await StatusAsync(serve))!.Value.GetProperty("counts").GetProperty("values").GetInt64(),
            serve.Process.TotalProcessorTime.TotalSeconds,
            plc.Process.TotalProcessorTime.TotalSeconds,
            ProcessId
                .Find(serve.Process.Id)!
                .Value.Tree()
                .Where(one => one.Number != serve.Process.Id)
                .Sum(one => Process.GetProcessById(one.Number).TotalProcessorTime.TotalSeconds)
        );

    private static async Task<(long Stored, long Wrong)> CheckAsync(Serve serve, Plc plc)
    {
        long due = (Timestamps.Now - MaxLag.Nanoseconds()) / plc.Period.Nanoseconds();
        await serve.FlushAsync();
        long[] totals = await AskAsync(
            serve,
            $"""
            SELECT sum(stored), sum((stored - different) + (span - different) + greatest(0, {due} - last)) + ({plc.Metrics} - count()) + (SELECT count() FROM gaps)
            FROM (SELECT toInt64(count()) AS stored, toInt64(uniqExact(value)) AS different, toInt64(max(value)) AS last,
                    last - toInt64(min(value)) + 1 AS span FROM samples
                WHERE sensor_id IN (SELECT sensor_id FROM sensor_names WHERE startsWith(name, 'plc/')) GROUP BY sensor_id)
            SETTINGS optimize_aggregation_in_order = 1
            """
        );
        return (totals[0], totals[1]);
    }

    private static async Task<long[]> AskAsync(Serve serve, string sql)
    {
        using var session = new ClickHouseSession(serve.EngineAddress, new Dictionary<string, object>(), "scits");
        return (
            await session.RowsAsync(
                sql,
                row =>
                    Enumerable
                        .Range(0, row.FieldCount)
                        .Select(at => Convert.ToInt64(row.GetValue(at), CultureInfo.InvariantCulture))
                        .ToArray(),
                CancellationToken.None
            )
        )[0];
    }

    private static async Task<(double Values, double CpuSeconds)> RunPeerAsync(Harness harness, Plc plc)
    {
        await Console.Error.WriteLineAsync("opcua: the node-opcua client");
        await Bundles.FetchAsync(["nodeopcua"], CancellationToken.None);
        string script = Path.Combine(
            Path.GetDirectoryName(harness.Launcher)!,
            "tests/support/opcua-peers/node/client.cjs"
        );
        using Process peer = Process.Start(
            new ProcessStartInfo(
                "node",
                [script, plc.Url, Path.Combine(harness.Folder, "node"), $"{plc.Metrics}", $"{PeerSeconds}"]
            )
            {
                RedirectStandardOutput = true,
                Environment = { ["NODE_PATH"] = Path.Combine(Bundles.FolderOf("nodeopcua"), "node_modules") },
            }
        )!;
        string[] result = (await peer.StandardOutput.ReadToEndAsync()).Split("RESULT ")[1].Split([' ', '\n']);
        return (
            double.Parse(result[0], CultureInfo.InvariantCulture),
            double.Parse(result[1], CultureInfo.InvariantCulture)
        );
    }

    /// <summary>The three processes' times are processor seconds.</summary>
    private sealed record Usage(double Seconds, long Values, double Bridge, double Simulator, double ClickHouse)
    {
        public Usage Since(Usage before) =>
            new(
                Seconds - before.Seconds,
                Values - before.Values,
                Bridge - before.Bridge,
                Simulator - before.Simulator,
                ClickHouse - before.ClickHouse
            );

        public override string ToString() =>
            $"{Values / Seconds:0} values/s; cores: serve {Bridge / Seconds:0.00}, "
            + $"simulator {Simulator / Seconds:0.00}, ClickHouse {ClickHouse / Seconds:0.00}";
    }

    private sealed record Plc(Process Process, string Url, int Metrics, TimeSpan Period) : IDisposable
    {
        public static async Task<Plc> StartAsync(Harness harness, int counters, TimeSpan period)
        {
            string[] arguments =
            [
                "--listen",
                "127.0.0.1:0",
                "--data-dir",
                harness.Folder,
                "--history",
                "none",
                "--variables",
                $"{counters}",
                "--period",
                Durations.Format(period),
            ];
            Process process = Process.Start(
                new ProcessStartInfo(harness.Launcher, ["opcua", "simulate", .. arguments])
                {
                    RedirectStandardError = true,
                }
            )!;
            while (await process.StandardError.ReadLineAsync() is { } line)
            {
                if (line.Split("READY ") is [_, var url])
                {
                    return new Plc(process, url, counters, period);
                }

                await Console.Error.WriteLineAsync(line);
            }

            throw new InvalidOperationException("The simulator did not start.");
        }

        public void Dispose()
        {
            Process.Kill();
            Process.Dispose();
        }
    }
}
