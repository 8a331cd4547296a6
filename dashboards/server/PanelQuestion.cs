using System.Text.RegularExpressions;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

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
    /// <summary>Each run of the DAQ agent reports 0 first.</summary>
    public CounterRule CounterRule =>
        Metrics.Keys.All(metric => metric.StartsWith("daq.", StringComparison.Ordinal))
            ? CounterRule.StartsAtZero
            : CounterRule.FromRollups;
}

/// <summary>Chooses the sensors whose label is among a variable's values.</summary>
internal sealed record Among(string Variable, string Label);

/// <summary>One of the sensors of a <see cref="Series"/>.</summary>
internal sealed partial record SeriesSensor(CatalogEntry Entry, string Title)
{
    // Only the tags in its name count, as in the view sensor_series.
    private readonly Dictionary<string, string> tags = SensorNames.TagsOf(Entry.Name);

    public string Name => Entry.Name;

    /// <summary>The line or the bar that it belongs to.</summary>
    public string Label { get; init; } = "";

    /// <summary>Fills in a label such as <c>{host} queue {queue}</c>.</summary>
    public string Spell(string label) =>
        Placeholder()
            .Replace(label, use =>
            {
                string key = use.Groups[2].Value;
                string value = key == "title" ? Title : tags.GetValueOrDefault(key, "");
                return value == "" ? "" : use.Groups[1].Value + value;
            });

    [GeneratedRegex(@"\{(\W*)(\w+)\}")]
    private static partial Regex Placeholder();
}
