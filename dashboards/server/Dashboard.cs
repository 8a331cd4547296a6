using System.Text.Json;
using System.Text.Json.Nodes;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Dashboards;

/// <summary>A query of the ClickHouse plugin's.</summary>
/// <param name="Format">0 makes a series of each label, and 1 leaves the rows as they are.</param>
/// <param name="Question">The same for the query engine, if that can answer it.</param>
internal sealed record Target(string RawSql, int Format, PanelQuestion? Question)
{
    public bool UsesRange { get; } = RawSql.Contains("$__", StringComparison.Ordinal);

    public bool Uses(Variable variable) => RawSql.Contains($"${{{variable.Name}:", StringComparison.Ordinal);
}

/// <param name="Interval">The smallest step.</param>
/// <param name="Repeat">The variable for each of whose values it is shown.</param>
internal sealed record Panel(
    int Id,
    string Title,
    Target[]? Targets,
    int? MaxDataPoints,
    string? Interval,
    string? Repeat
);

internal sealed record Annotation(string Name, Target Target);

internal sealed record Option(string Value, string Text);

/// <param name="Type">query, custom or textbox.</param>
internal sealed record Variable(
    string Name,
    string Type,
    string Query,
    bool Multi,
    bool IncludeAll,
    Option[]? Options,
    int Hide,
    PanelQuestion? Question
)
{
    private const int Hidden = 2;

    /// <summary>Gives its options, if its type is query.</summary>
    public Target Target => new(Query, Format: 1, Question);

    /// <summary>Whether nobody chooses its one value, which follows from the other variables.</summary>
    public bool IsDerived => Type == "query" && Hide == Hidden && !Multi;
}

/// <summary>One of the files that Grafana is given too.</summary>
internal sealed class Dashboard
{
    private Dashboard(JsonNode file)
    {
        static T[] List<T>(JsonNode? list) => list?.Deserialize<T[]>(JsonSerializerOptions.Web) ?? [];

        Uid = (string)file["uid"]!;
        Panels = [.. List<Panel>(file["panels"]).Where(panel => panel.Targets is not null)];
        Variables = List<Variable>(file["templating"]?["list"]);
        Annotations = List<Annotation>(file["annotations"]?["list"]);
        Layout = WithoutSql(file);
    }

    public static IReadOnlyList<Dashboard> All { get; } =
    [
        .. typeof(Dashboard)
            .Assembly.GetManifestResourceNames()
            .Where(name => name.EndsWith(".json", StringComparison.Ordinal))
            .Order(StringComparer.Ordinal)
            .Select(name => new Dashboard(JsonNode.Parse(Resource(name))!)),
    ];

    public string Uid { get; }

    /// <summary>The panels that have a query.</summary>
    public IReadOnlyList<Panel> Panels { get; }

    /// <summary>The query of each variable may use the variables before it.</summary>
    public IReadOnlyList<Variable> Variables { get; }

    public IReadOnlyList<Annotation> Annotations { get; }

    /// <summary>The file without its queries, which the browser has no use for.</summary>
    public JsonNode Layout { get; }

    public Panel PanelWith(int id) =>
        Panels.FirstOrDefault(panel => panel.Id == id)
        ?? throw new RefusedException(Refusal.NotFound, $"The dashboard has no panel {id}.", "Load the page again.");

    public static Dashboard Named(string uid) =>
        All.FirstOrDefault(dashboard => dashboard.Uid == uid)
        ?? throw new RefusedException(
            Refusal.NotFound,
            $"There is no dashboard '{uid}'.",
            Spelling.Suggest(uid, [.. All.Select(one => one.Uid)])
        );

    public static byte[] Resource(string name)
    {
        using Stream stream = typeof(Dashboard).Assembly.GetManifestResourceStream(name)!;
        byte[] bytes = new byte[stream.Length];
        stream.ReadExactly(bytes);
        return bytes;
    }

    private static JsonNode WithoutSql(JsonNode file)
    {
        RemoveFromEach(file["panels"], "targets");
        RemoveFromEach(file["templating"]?["list"], "query");
        RemoveFromEach(file["templating"]?["list"], "question");
        RemoveFromEach(file["annotations"]?["list"], "target");
        return file;
    }

    private static void RemoveFromEach(JsonNode? list, string key)
    {
        foreach (JsonNode? item in list?.AsArray() ?? [])
        {
            item!.AsObject().Remove(key);
        }
    }
}
