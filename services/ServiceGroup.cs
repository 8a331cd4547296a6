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
/// <param name="names">Empty means all.</param>
/// <param name="say">Takes progress lines.</param>
public sealed class ServiceGroup(string dataFolder, IReadOnlyList<string> names, Action<string> say)
{
    private readonly Recipe[] recipes =
    [
        .. (names.Count > 0 ? names.Distinct() : LocalServers.Names).Select(LocalServers.RecipeOf),
    ];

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
                    say($"starting {recipe.Name}");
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
    public Task DownAsync() =>
        Task.WhenAll(
            recipes.Select(async recipe =>
            {
                LocalServer server = Open(recipe);
                if (server.IsRunning)
                {
                    say($"stopping {recipe.Name}");
                    await server.StopAsync();
                }
            })
        );

    public Task<ServiceStatus[]> StatusAsync(CancellationToken cancel) =>
        Task.WhenAll(
            recipes.Select(async recipe =>
            {
                LocalServer server = Open(recipe);
                if (server.IsRunning)
                {
                    return new ServiceStatus(
                        recipe.Name,
                        await server.AnswersAsync(cancel) ? ServiceState.Up : ServiceState.Unresponsive,
                        server.Address
                    );
                }

                return new ServiceStatus(recipe.Name, ServiceState.Down, null);
            })
        );

    private LocalServer Open(Recipe recipe, string programs = "") =>
        new(recipe, programs, Path.Combine(dataFolder, recipe.Name), detached: true);
}
