using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary><c>scits serve</c> itself, for the benchmark to measure.</summary>
/// <param name="program">The built <c>scits</c>.</param>
internal sealed class StoreRecipe(string program) : Recipe
{
    public const string ServiceName = "scits";

    public override string Name => ServiceName;

    public override string Bundle => "chdb";

    public override ServerAddress Address(ServerContext context) =>
        new() { Endpoint = new Uri($"http://{Loopback}:{context.Port}") };

    public override Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        // The other databases have no such limits. Every other setting keeps its default.
        DurableFile.Write(context.PathOf("scits.yaml"), "limits: { sensors: 100000000, query_time: 1d }\n");
        var command = new ProcessSpec(
            program,
            "serve",
            "--config",
            context.PathOf("scits.yaml"),
            "--data-dir",
            context.PathOf("store"),
            "--listen",
            $"{Loopback}:{context.Port}"
        )
        {
            Environment = new Dictionary<string, string>
            {
                ["DOTNET_ROOT"] = DotnetRoot,
                ["XDG_CACHE_HOME"] = CacheHome(),
            },
        };
        return Task.FromResult(command);
    }

    public override Task ProbeAsync(ServerContext context, CancellationToken cancel) =>
        GetAsync(context, "health", cancel);

    // The child has a home of its own, and must still find our downloads.
    private static string CacheHome()
    {
        string? configured = Environment.GetEnvironmentVariable("XDG_CACHE_HOME");
        if (!string.IsNullOrEmpty(configured))
        {
            return Path.GetFullPath(configured);
        }

        return Path.Combine(Environment.GetFolderPath(Environment.SpecialFolder.UserProfile), ".cache");
    }
}
