using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Services.Recipes;

namespace SciTS.Services;

public enum ServiceState
{
    Down,
    Up,

    /// <summary>Its process runs, but a login fails.</summary>
    Unresponsive,
}

/// <param name="Address">Null when it is down.</param>
public sealed record ServiceStatus(string Name, ServiceState State, ServerAddress? Address);

/// <summary>
/// Servers that stay up after the command that started them, each in its own folder below one data folder.
/// </summary>
/// <param name="names">The servers to act on. An empty list means all of them.</param>
/// <param name="report">Takes progress lines.</param>
public sealed class ServiceGroup(string dataFolder, IReadOnlyList<string> names, Action<string> report)
{
    private readonly Recipe[] recipes = RecipesOf(names);

    /// <summary>Starts those that are down. If one fails, those that this call started are stopped again.</summary>
    public async Task UpAsync(CancellationToken cancel)
    {
        await Bundles.FetchAsync(recipes.Select(recipe => recipe.Bundle), cancel);
        List<LocalServer> started = [];
        try
        {
            foreach (Recipe recipe in recipes)
            {
                LocalServer server = Open(recipe, Bundles.FolderOf(recipe.Bundle));
                if (!server.IsRunning)
                {
                    report($"starting {recipe.Name}");
                    await server.StartAsync(cancel);
                    started.Add(server);
                }
                else if (!await server.AnswersAsync(cancel))
                {
                    throw new RunException(
                        $"{recipe.Name} is running but does not answer. Its log ends:\n{server.LogTail()}",
                        $"Stop it with 'scits services down {recipe.Name}', and start it again."
                    );
                }
            }
        }
        catch
        {
            await Task.WhenAll(started.Select(server => server.StopAsync()));
            throw;
        }
    }

    /// <summary>Stops them and keeps their data.</summary>
    public Task DownAsync() => Task.WhenAll(recipes.Select(StopAsync));

    public Task<ServiceStatus[]> StatusAsync(CancellationToken cancel) =>
        Task.WhenAll(recipes.Select(recipe => StatusOfAsync(recipe, cancel)));

    private static Recipe[] RecipesOf(IReadOnlyList<string> names)
    {
        if (names.Count == 0)
        {
            names = LocalServers.Names;
        }

        return [.. names.Distinct().Select(LocalServers.RecipeOf)];
    }

    private async Task StopAsync(Recipe recipe)
    {
        LocalServer server = Open(recipe);
        if (server.IsRunning)
        {
            report($"stopping {recipe.Name}");
            await server.StopAsync();
        }
    }

    private async Task<ServiceStatus> StatusOfAsync(Recipe recipe, CancellationToken cancel)
    {
        LocalServer server = Open(recipe);
        if (!server.IsRunning)
        {
            return new ServiceStatus(recipe.Name, ServiceState.Down, Address: null);
        }

        bool answers = await server.AnswersAsync(cancel);
        return new ServiceStatus(recipe.Name, answers ? ServiceState.Up : ServiceState.Unresponsive, server.Address);
    }

    private LocalServer Open(Recipe recipe, string programs = "") =>
        new(recipe, programs, Path.Combine(dataFolder, recipe.Name), detached: true);
}
