using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary><c>scits serve</c> itself, for the benchmark to measure.</summary>
/// <param name="program">The built <c>scits</c>.</param>
internal sealed class StoreRecipe(string program) : Recipe
{
    public override string Name => "scits";

    public override string Bundle => "chdb";

    public override ServerAddress Address(Site site) => new() { Endpoint = new Uri($"http://{Loopback}:{site.Port}") };

    public override Task<Command> PrepareAsync(Site site, Func<Command, Task> run)
    {
        // The other servers have no such limits. All else is as it comes.
        DurableFile.Write(site.PathOf("scits.yaml"), "limits: { sensors: 100000000, query_time: 1d }\n");
        var command = new Command(
            program,
            "serve",
            "--config",
            site.PathOf("scits.yaml"),
            "--data-dir",
            site.PathOf("store"),
            "--listen",
            $"{Loopback}:{site.Port}"
        )
        {
            Environment = new Dictionary<string, string>
            {
                ["DOTNET_ROOT"] = DotnetRoot,
                ["XDG_CACHE_HOME"] = Environment.GetEnvironmentVariable("XDG_CACHE_HOME") is { Length: > 0 } cache
                    ? Path.GetFullPath(cache)
                    : Path.Combine(Environment.GetFolderPath(Environment.SpecialFolder.UserProfile), ".cache"),
            },
        };
        return Task.FromResult(command);
    }

    public override Task ProbeAsync(Site site, CancellationToken cancel) => GetAsync(site, "health", cancel);
}
