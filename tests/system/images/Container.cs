using System.Diagnostics;
using System.Text.Json.Nodes;
using SciTS.Services.Processes;

namespace SciTS.SystemTests.Images;

/// <summary>
/// A service of compose.yaml on one of our images, under buildah: its user, command, variables, volumes and
/// capabilities, on the host's network.
/// </summary>
public sealed class Container : IAsyncDisposable
{
    private readonly string name = $"scits-test-{Guid.NewGuid():N}";
    private readonly JsonNode service;
    private readonly List<string> options;
    private JsonNode image = null!;
    private Process? running;

    private Container(JsonNode service, List<string> options)
    {
        this.service = service;
        this.options = options;
    }

    /// <summary>What Compose would run.</summary>
    public string[] Command =>
        [
            .. service["entrypoint"] is null ? image.Words("Entrypoint") : service.Words("entrypoint"),
            .. service["command"] is null && service["entrypoint"] is null
                ? image.Words("Cmd")
                : service.Words("command"),
        ];

    /// <param name="volumes">Holds a folder for each named volume.</param>
    public static async Task<Container> CreateAsync(JsonNode service, TempFolder volumes, params string[] environment)
    {
        string target = $"{service["build"]?["target"] ?? "scits"}";
        List<string> options =
        [
            .. service.Words("cap_add").Select(capability => $"--cap-add=CAP_{capability}"),
            .. (service["environment"]?.AsObject() ?? [])
                .Select(pair => $"{pair.Key}={pair.Value}")
                .Concat(environment)
                .Select(pair => $"--env={pair}"),
            .. service["working_dir"] is { } start ? [$"--workingdir={start}"] : Array.Empty<string>(),
        ];
        var container = new Container(service, options);

        // Within one command, buildah drops after it has added.
        await BuildahAsync("from", "--pull-never", "--cap-drop=ALL", "--name", container.name, $"localhost/{target}");
        container.image = JsonNode.Parse(await BuildahAsync("inspect", container.name))!["Docker"]!["config"]!;
        string root = (await BuildahAsync("mount", container.name)).Trim();
        foreach (JsonNode volume in service.Items("volumes"))
        {
            // As under Docker, a new volume is a copy of the image's folder, with its owner.
            string source = volumes[$"{volume["source"]}"];
            _ = Path.Exists(source)
                ? null
                : (await Tool.RunAsync("cp", ["-a", $"{root}{volume["target"]}", source])).Expect(0);
            options.Add($"--volume={source}:{volume["target"]}:{(volume["read_only"] is null ? "rw" : "ro")}");
        }

        return container;
    }

    /// <summary>The host's command that runs one inside.</summary>
    public string[] Inside(params string[] command) =>
        ["buildah", "run", "--isolation=chroot", .. options, name, "--", .. command];

    public Task<Outcome> RunAsync(params string[] command) => Tool.RunAsync("buildah", Inside(command)[1..]);

    public void Start(params string[] command) => running = Process.Start("buildah", Inside(command)[1..]);

    public async Task<bool> IsHealthyAsync()
    {
        Assert.False(running is { HasExited: true });
        string[] test = image["Healthcheck"].Words("Test");
        return (await RunAsync(test[0] == "CMD" ? test[1..] : ["sh", "-c", test[1]])).Code == 0;
    }

    /// <summary>As 'docker stop' does.</summary>
    public async Task<int> StopAsync()
    {
        ProcessId
            .Find(running!.Id)
            ?.Tree()
            .Find(process => File.ReadAllText($"/proc/{process.Number}/comm") == "scits\n")
            .Send(Signal.Terminate);
        await running.WaitForExitAsync();
        return running.ExitCode;
    }

    public async ValueTask DisposeAsync()
    {
        running?.Kill(entireProcessTree: true);
        running?.Dispose();
        await BuildahAsync("rm", name);
    }

    private static async Task<string> BuildahAsync(params string[] arguments) =>
        (await Tool.RunAsync("buildah", arguments)).Expect(0).Output;
}
