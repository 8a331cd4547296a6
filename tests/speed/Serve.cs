using System.Diagnostics;
using System.Text.Json;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.Speed;

/// <summary>The real <c>scits serve</c> on an empty folder, with its default settings.</summary>
internal sealed class Serve(Process process, ServerAddress address, string folder, bool isKept) : IAsyncDisposable
{
    public Process Process { get; } = process;

    public ServerAddress Address { get; } = address;

    public HttpClient Http { get; } = HttpClients.For(address);

    public StoreClient Client { get; } = new(address, token: null);

    public ServerAddress EngineAddress =>
        new LocalServers().Create("clickhouse", Path.Combine(folder, "data/clickhouse")).Address;

    public double PeakMegabytes => Harness.PeakResidentBytes(Process.Id) / 1e6;

    public double ResidentMegabytes => Process.GetProcessById(Process.Id).WorkingSet64 / 1e6;

    /// <param name="clickHouse">Null for the embedded engine.</param>
    /// <param name="kept">A folder to use instead, and to leave.</param>
    /// <param name="launcher">The command of another build.</param>
    public static async Task<Serve> StartAsync(
        Harness harness,
        ServerAddress? clickHouse = null,
        string? kept = null,
        string settings = "",
        string? launcher = null
    )
    {
        await Bundles.FetchAsync(["chdb"], CancellationToken.None);
        string folder = Directory
            .CreateDirectory(kept ?? Path.Combine(harness.Folder, $"serve-{Guid.NewGuid():N}"))
            .FullName;
        await File.WriteAllTextAsync(
            Path.Combine(folder, "scits.yaml"),
            clickHouse is null ? settings : $"store: {{ url: '{clickHouse}' }}\n{settings}"
        );
        Process process = Process.Start(
            new ProcessStartInfo(
                launcher ?? harness.Launcher,
                ["serve", "--data-dir", "data", "--listen", "127.0.0.1:0"]
            )
            {
                WorkingDirectory = folder,
                RedirectStandardError = true,
                Environment = { ["SCITS_CLICKHOUSE_PASSWORD"] = clickHouse?.Password },
            }
        )!;
        while (await process.StandardError.ReadLineAsync() is { } line)
        {
            if (line.Split("Ready at ") is [_, var rest])
            {
                _ = process.StandardError.BaseStream.CopyToAsync(Console.OpenStandardError());
                return new Serve(
                    process,
                    new ServerAddress { Endpoint = new Uri(rest.Split(',')[0]) },
                    folder,
                    kept is not null
                );
            }

            await Console.Error.WriteLineAsync(line);
        }

        throw new InvalidOperationException("scits serve did not start.");
    }

    public async Task FlushAsync()
    {
        long position = (await Client.FlushAsync(null, CancellationToken.None)).Position;
        while ((await Client.FlushAsync(position, CancellationToken.None)).UnsentBytes > 0) { }
    }

    /// <summary>
    /// Writes one sample after another, and times each from its acknowledgement until a query that hurries nothing has
    /// it.
    /// </summary>
    /// <returns>Seconds.</returns>
    public async Task<List<double>> ProbeFreshnessAsync(Func<int, bool> goOn)
    {
        List<double> waits = [];
        while (goOn(waits.Count))
        {
            long time = Timestamps.Now;
            (await Http.PostAsync("write", new StringContent($"probe value=1 {time}"))).EnsureSuccessStatusCode();
            var waited = Stopwatch.StartNew();
            string query =
                $"api/v1/query/raw?sensor=probe&from={Timestamps.Format(time)}&to={Timestamps.Format(time + 1)}&fresh=false";
            while (
                await Http.GetAsync(query) is var reply
                && (
                    !reply.IsSuccessStatusCode
                    || JsonElement.Parse(await reply.Content.ReadAsStringAsync()).GetArrayLength() == 0
                )
            )
            {
                await Task.Delay(
                    waited.Elapsed.TotalMinutes < 1
                        ? 50
                        : throw new TimeoutException("An acknowledged sample does not show.")
                );
            }

            waits.Add(waited.Elapsed.TotalSeconds);
        }

        return waits;
    }

    public async ValueTask DisposeAsync()
    {
        ProcessId.Find(Process.Id)?.Send(Signal.Terminate);
        await Process.WaitForExitAsync();
        Process.Dispose();
        Http.Dispose();
        Client.Dispose();
        if (!isKept)
        {
            Directory.Delete(folder, recursive: true);
        }
    }
}
