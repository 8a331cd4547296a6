using System.Diagnostics;
using System.Net.Http.Json;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace SciTS.Speed;

/// <summary>
/// Makes the requests of one browser that shows a dashboard: its variables, and then all panels and annotations at once.
/// </summary>
/// <param name="sensors">The chosen ones, or none for the dashboard's own choice.</param>
internal sealed class ViewerClient(HttpClient http, string name, params string[] sensors)
{
    private static readonly TimeSpan OptionsLast = TimeSpan.FromSeconds(30);

    private readonly Stopwatch sinceChosen = new();
    private JsonArray? layouts;
    private Dictionary<string, string[]> chosen = [];

    /// <param name="refreshMs">Zero if the page is opened, and otherwise the interval at which it refreshes.</param>
    /// <returns>Each panel's columns, under the panel's title.</returns>
    public async Task<ILookup<string, JsonArray>> LoadAsync(long fromMs, long toMs, int refreshMs = 0)
    {
        async Task<JsonNode> AskAsync(string part, Dictionary<string, string[]> variables)
        {
            string request = JsonSerializer.Serialize(
                new
                {
                    from = fromMs,
                    to = toMs,
                    variables,
                    maxAge = refreshMs,
                }
            );
            using HttpResponseMessage reply = await http.PostAsync(
                $"viewer/scits-{name}/{part}",
                new StringContent(request, Encoding.UTF8)
            );
            string body = await reply.Content.ReadAsStringAsync();
            if (!reply.IsSuccessStatusCode)
            {
                throw new InvalidOperationException($"{name} {part}: {body}");
            }

            return JsonNode.Parse(body)!;
        }

        layouts ??= await http.GetFromJsonAsync<JsonArray>("viewer/dashboards");
        if (refreshMs == 0 || sinceChosen.Elapsed > OptionsLast)
        {
            chosen = (await AskAsync("variables", new() { ["sensor"] = sensors }))
                .AsArray()
                .ToDictionary(
                    choice => $"{choice!["name"]}",
                    choice => choice!["chosen"]!.AsArray().Select(option => $"{option!["value"]}").ToArray()
                );
            sinceChosen.Restart();
        }

        List<(string Title, Task<JsonNode> Frame)> panels =
        [
            .. from panel in layouts!.Single(layout => $"{layout!["uid"]}" == $"scits-{name}")!["panels"]!.AsArray()
            where $"{panel["type"]}" != "row"
            from variables in (string?)panel["repeat"] is { } repeat
                ? chosen[repeat].Select(value => new Dictionary<string, string[]>(chosen) { [repeat] = [value] })
                : [chosen]
            select ($"{panel["title"]}", AskAsync($"panels/{panel["id"]}", variables)),
        ];
        await Task.WhenAll([AskAsync("annotations", chosen), .. panels.Select(panel => panel.Frame)]);
        return panels.ToLookup(panel => panel.Title, panel => panel.Frame.Result["fields"]!.AsArray());
    }

    public static double[] Numbers(JsonArray columns, string name) =>
        [
            .. columns
                .Where(column => $"{column!["name"]}" == name)
                .SelectMany(column => column!["values"]!.AsArray())
                .OfType<JsonNode>()
                .Select(value => (double)value),
        ];
}
