using SciTS.Benchmark.Targets;
using SciTS.Core.Servers;
using SciTS.Services;

namespace SciTS.TestSupport;

/// <summary>
/// One of each real server, started when a test first asks for it. To the benchmark they are a user's own.
/// </summary>
public sealed class RealServers : IAsyncLifetime, IDisposable
{
    private readonly TempFolder folder = new();
    private readonly Dictionary<string, IManagedServer> started = [];

    public static TheoryData<string> Databases => [.. TargetKind.DefaultNames];

    public static TheoryData<string> Adapters =>
        [.. TargetKind.All.Where(kind => kind.Stores).Select(kind => kind.Name)];

    public static TheoryData<string> AdaptersWithDatabases =>
        [.. TargetKind.All.Where(kind => kind is { Stores: true, HasDatabases: true }).Select(kind => kind.Name)];

    /// <summary>With the store among them.</summary>
    public static LocalServers Provider => new(Repository.PathOf("artifacts/bin/SciTS.Cli/release/scits"));

    public static async Task<IManagedServer> StartAsync(string service, string path)
    {
        LocalServers servers = Provider;
        await servers.InstallAsync([service], default);
        IManagedServer server = servers.Create(service, path);
        await server.StartAsync(default);
        return server;
    }

    public async Task<IManagedServer> ForAsync(string target)
    {
        string service = target == "glances" ? target : TargetKind.Named(target).Service!;
        return started.GetValueOrDefault(service) ?? (started[service] = await StartAsync(service, folder[service]));
    }

    /// <summary>The value for --target.</summary>
    public async Task<string> ArgumentAsync(string target) =>
        $"{target}={(await ForAsync(target)).Address.ToUrlWithPassword()}";

    public Task InitializeAsync() => Task.CompletedTask;

    public Task DisposeAsync() => Task.WhenAll(started.Values.Select(server => server.StopAsync()));

    public void Dispose() => folder.Dispose();

    internal async Task<ITarget> OpenAsync(string target)
    {
        // A kind that no recipe starts is tested on the server that this variable names.
        TargetKind kind = TargetKind.Named(target);
        string variable = $"SCITS_TEST_{target.ToUpperInvariant().Replace('-', '_')}_URL";
        ServerAddress address = kind.Service is null
            ? ServerAddress.Parse(
                Environment.GetEnvironmentVariable(variable) ?? "",
                variable,
                kind.Schemes,
                kind.UrlOptions
            )
            : (await ForAsync(target)).Address;
        ITarget adapter = kind.Open(address, false);
        await adapter.DescribeAsync(default);
        return adapter;
    }
}
