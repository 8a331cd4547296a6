using System.Diagnostics;
using System.Globalization;
using System.Text.Json;
using SciTS.Benchmark.Results;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services;

namespace SciTS.Speed;

/// <summary>Runs the real command, as a user would, and reads its own results.</summary>
internal sealed class Harness(string launcher) : IDisposable
{
    private static readonly TimeSpan MemoryPoll = TimeSpan.FromMilliseconds(100);

    private int runs;

    public string Launcher { get; } = launcher;

    /// <summary>Beside the benchmark's own data, because /tmp may be in memory.</summary>
    public string Folder { get; } =
        Directory.CreateDirectory(UserFolders.Data($"speed-{Environment.ProcessId}")).FullName;

    public static int Rounds(int usual) => Number("ROUNDS", usual);

    public static int Number(string variable, int usual) =>
        int.Parse(Environment.GetEnvironmentVariable(variable) ?? $"{usual}", CultureInfo.InvariantCulture);

    /// <param name="address">Null lets the command start the server.</param>
    public async Task<(List<Measurement> Measurements, long PeakBytes)> RunAsync(
        string workload,
        string target,
        ServerAddress? address = null
    )
    {
        string results = Path.Combine(Folder, $"run-{++runs}");
        await File.WriteAllTextAsync($"{results}.yaml", workload);
        var start = new ProcessStartInfo(
            Launcher,
            [
                "bench",
                "run",
                $"{results}.yaml",
                "--out",
                results,
                "--data-dir",
                Folder,
                "--target",
                address is null ? target : $"{target}={address}",
            ]
        )
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { [$"SCITS_{target.ToUpperInvariant()}_PASSWORD"] = address?.Password },
        };
        using Process process = Process.Start(start)!;
        Task<string[]> output = Task.WhenAll(
            process.StandardOutput.ReadToEndAsync(),
            process.StandardError.ReadToEndAsync()
        );
        long peak = 0;
        for (
            Task exit = process.WaitForExitAsync();
            !exit.IsCompleted;
            await Task.WhenAny(exit, Task.Delay(MemoryPoll))
        )
        {
            peak = Math.Max(peak, PeakResidentBytes(process.Id));
        }

        if (process.ExitCode != 0)
        {
            throw new InvalidOperationException(string.Concat(await output));
        }

        return (
            JsonSerializer
                .Deserialize<RunResults>(
                    await File.ReadAllTextAsync(Path.Combine(results, ResultFolder.Json)),
                    ResultFolder.JsonOptions
                )!
                .Measurements,
            peak
        );
    }

    /// <summary>A new server, on an empty folder.</summary>
    public async Task<IManagedServer> StartAsync(string name)
    {
        var servers = new LocalServers();
        await servers.InstallAsync([name, "clickhouse"], CancellationToken.None);
        IManagedServer server = servers.Create(name, Path.Combine(Folder, $"{name}-{++runs}"));
        await server.StartAsync(CancellationToken.None);
        return server;
    }

    public void Dispose() => Directory.Delete(Folder, recursive: true);

    // The kernel's high-water mark of this process alone, without the servers that it starts.
    public static long PeakResidentBytes(int process)
    {
        try
        {
            string? line = File.ReadLines($"/proc/{process}/status")
                .FirstOrDefault(row => row.StartsWith("VmHWM:", StringComparison.Ordinal));
            if (line is null)
            {
                return 0;
            }

            return 1024 * long.Parse(line["VmHWM:".Length..^"kB".Length], CultureInfo.InvariantCulture);
        }
        catch (IOException)
        {
            return 0;
        }
    }
}
