using System.Text.Json.Nodes;
using SciTS.Services;

namespace SciTS.TestSupport;

/// <summary>compose.yaml as docker-compose itself reads it.</summary>
public static class ComposeFile
{
    /// <param name="profile">Empty for none, and * for all.</param>
    public static Task<JsonObject> ServicesAsync(string profile, params (string Name, string Value)[] environment) =>
        ReadAsync(["--profile", profile], environment);

    /// <summary>With another file laid over it.</summary>
    public static Task<JsonObject> WithAsync(string file) => ReadAsync(["--file", ComposeClickHouse.PathOf(file)], []);

    public static JsonNode[] Items(this JsonNode? service, string key) =>
        [.. service![key]?.AsArray().Select(item => item!) ?? []];

    public static string[] Words(this JsonNode? service, string key) =>
        [.. service.Items(key).Select(word => $"{word}")];

    private static async Task<JsonObject> ReadAsync(string[] options, (string Name, string Value)[] environment)
    {
        await Bundles.FetchAsync(["compose"], default);
        Outcome read = await Tool.RunAsync(
            Path.Combine(Bundles.FolderOf("compose"), "usr/libexec/docker/cli-plugins/docker-compose"),
            [
                "--file",
                ComposeClickHouse.PathOf("compose.yaml"),
                "--env-file",
                "/dev/null",
                .. options,
                "config",
                "--format",
                "json",
            ],
            environment
        );
        Assert.Equal("", read.Expect(0).Errors);
        return JsonNode.Parse(read.Output)!["services"]!.AsObject();
    }
}
