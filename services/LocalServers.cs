using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Services.Recipes;

namespace SciTS.Services;

/// <summary>The servers that SciTS can run without Docker.</summary>
/// <param name="storeProgram">The built <c>scits</c>, where the store itself is to be started too.</param>
public sealed class LocalServers(string? storeProgram = null) : IServerProvider
{
    private static readonly Recipe[] Recipes =
    [
        new ClickHouseRecipe(),
        new InfluxRecipe(),
        new PostgresRecipe(timescale: true),
        new PostgresRecipe(timescale: false),
        new GlancesRecipe(),
    ];

    // It is a download of its own that only comparisons need, so it starts only when it is named.
    private static readonly Recipe OnRequest = new VictoriaRecipe();

    /// <summary>Those that start when none is named.</summary>
    public static IReadOnlyList<string> Names { get; } = [.. Recipes.Select(recipe => recipe.Name)];

    public Task InstallAsync(IEnumerable<string> names, CancellationToken cancel) =>
        Bundles.FetchAsync(names.Select(name => Find(name).Bundle), cancel);

    public IManagedServer Create(string name, string folder) =>
        new LocalServer(Find(name), Bundles.FolderOf(Find(name).Bundle), folder, detached: false);

    /// <summary>Gives the address of a server that runs in this folder, or null. It installs nothing.</summary>
    public static ServerAddress? RunningIn(string name, string folder)
    {
        var server = new LocalServer(RecipeOf(name), programs: "", folder, detached: true);
        return server.IsRunning ? server.Address : null;
    }

    internal static Recipe RecipeOf(string name) =>
        Recipes.Append(OnRequest).FirstOrDefault(recipe => recipe.Name == name)
        ?? throw new InputException($"'{name}' is not a service.", Spelling.Suggest(name, [.. Names, OnRequest.Name]));

    private Recipe Find(string name)
    {
        if (storeProgram is not null && name == StoreRecipe.ServiceName)
        {
            return new StoreRecipe(storeProgram);
        }

        return RecipeOf(name);
    }
}
