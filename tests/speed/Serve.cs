using System.Diagnostics;
using SciTS.Client;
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
