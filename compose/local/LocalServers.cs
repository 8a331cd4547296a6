using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Local.Recipes;

namespace SciTS.Local;

/// <summary>The servers that SciTS can run without Docker.</summary>
public sealed class LocalServers : IServerProvider
{
    private static readonly Recipe[] Recipes =
    [
        new ClickHouseRecipe(),
        new InfluxRecipe(),
        new PostgresRecipe(timescale: true),
        new PostgresRecipe(timescale: false),
        new GlancesRecipe(),
    ];

    public static IReadOnlyList<string> Names { get; } = [.. Recipes.Select(recipe => recipe.Name)];

    public Task InstallAsync(IEnumerable<string> names, CancellationToken cancel) =>
        Bundles.FetchAsync(names.Select(name => RecipeOf(name).Bundle), cancel);

    public IManagedServer Create(string name, string folder) =>
        new LocalServer(RecipeOf(name), Bundles.FolderOf(RecipeOf(name).Bundle), folder, detached: false);

    internal static Recipe RecipeOf(string name) =>
        Recipes.FirstOrDefault(recipe => recipe.Name == name)
        ?? throw new InputException($"'{name}' is not a service.", Spelling.Suggest(name, Names));
}
