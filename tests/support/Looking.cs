using SciTS.Core.ClickHouse;
using SciTS.Dashboards;

namespace SciTS.TestSupport;

/// <summary>A dashboard whose variables have been resolved, as Grafana does when it opens one.</summary>
internal sealed record Looking(Dashboard Dashboard, DashboardView View, List<Choice> Choices)
{
    /// <param name="variables">Each as NAME=VALUE.</param>
    public static async Task<Looking> AtAsync(
        ClickHouseSession session,
        string name,
        long from,
        long to,
        params string[] variables
    )
    {
        Dictionary<string, string[]> values = variables
            .Select(variable => variable.Split('=', 2))
            .GroupBy(pair => pair[0], pair => pair[1])
            .ToDictionary(group => group.Key, group => group.ToArray());
        var dashboard = Dashboard.Named($"scits-{name}");
        var view = new DashboardView(dashboard, new ViewRequest(from, to, values), session);
        return new Looking(dashboard, view, await view.ChooseAsync(default));
    }

    public Choice this[string variable] => Choices.Single(choice => choice.Name == variable);

    public Task<Frame> PanelAsync(string titleStart) =>
        View.PanelAsync(
            Dashboard.Panels.First(panel => panel.Title.StartsWith(titleStart, StringComparison.Ordinal)).Id,
            default
        );
}

internal static class Frames
{
    public static List<object?> Column(this Frame frame, string name) =>
        frame.Fields.Single(field => field.Name == name).Values;

    public static List<double> Numbers(this Frame frame, string name) => [.. frame.Column(name).OfType<double>()];

    /// <summary>Each row's cells, with a bar between them.</summary>
    public static string[] Lines(this Frame frame, params string[] columns) =>
        [
            .. Enumerable
                .Range(0, frame.Rows)
                .Select(row =>
                    string.Join(
                        '|',
                        (
                            columns.Length > 0
                                ? columns.Select(frame.Column)
                                : frame.Fields.Select(field => field.Values)
                        ).Select(values => values[row])
                    )
                ),
        ];

    public static (long Time, double Value)[] Points(this Frame frame, string name) =>
        [
            .. frame
                .Fields[0]
                .Values.Zip(frame.Column(name))
                .Where(pair => pair.Second is not null)
                .Select(pair => ((long)pair.First!, (double)pair.Second!)),
        ];
}
