using System.Text.RegularExpressions;

namespace SciTS.Dashboards;

/// <summary>What a query asks of the engine. source/query.ts describes its parts.</summary>
internal sealed record PanelQuestion(string Kind, Series? Series, Dictionary<string, double>? Figures, string? Idle)
{
    public double Figure(string name) => Figures![name];

    public int Count(string name) => (int)Figure(name);
}

/// <summary>Some sensors that are named metric{tag=value,...}.</summary>
/// <param name="Metrics">The title of each.</param>
internal sealed record Series(Dictionary<string, string> Metrics, string Label = "{title}", Among? Among = null)
{
    /// <summary>Whether each run's first report of these counters is 0, as the DAQ agent's is.</summary>
    public bool StartsAtZero => Metrics.Keys.All(metric => metric.StartsWith("daq.", StringComparison.Ordinal));
}

/// <summary>Chooses the sensors whose label is among a variable's values.</summary>
internal sealed record Among(string Variable, string Label);

/// <summary>One of the sensors of a <see cref="Series"/>.</summary>
internal sealed partial record SeriesSensor(CatalogEntry Entry, string Title, Dictionary<string, string> Tags)
{
    public string Name => Entry.Name;

    /// <summary>The line or the bar that it belongs to.</summary>
    public string Label { get; init; } = "";

    /// <summary>Only the tags in its name count, as in the view <c>sensor_series</c>.</summary>
    public static SeriesSensor Of(CatalogEntry entry, string metric, string title)
    {
        Dictionary<string, string> tags = [];
        string braces = entry.Name.EndsWith('}') ? entry.Name[(metric.Length + 1)..^1] : "";
        foreach (Match pair in TagPair().Matches(braces))
        {
            tags.TryAdd(Escape().Replace(pair.Groups[1].Value, "$1"), Escape().Replace(pair.Groups[2].Value, "$1"));
        }

        return new SeriesSensor(entry, title, tags);
    }

    /// <summary>Fills in a label such as <c>{host} queue {queue}</c>.</summary>
    public string Spell(string label) =>
        Placeholder()
            .Replace(label, use =>
            {
                string key = use.Groups[2].Value;
                string value = key == "title" ? Title : Tags.GetValueOrDefault(key, "");
                return value == "" ? "" : use.Groups[1].Value + value;
            });

    [GeneratedRegex(@"((?:[^\\=,]|\\.)+)=((?:[^\\,]|\\.)+)", RegexOptions.Singleline)]
    private static partial Regex TagPair();

    [GeneratedRegex(@"\\([\\,=])")]
    private static partial Regex Escape();

    [GeneratedRegex(@"\{(\W*)(\w+)\}")]
    private static partial Regex Placeholder();
}
