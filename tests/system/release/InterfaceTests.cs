using System.CommandLine;
using System.Security.Cryptography;
using System.Text.Json;
using System.Text.RegularExpressions;
using SciTS.Cli;

namespace SciTS.SystemTests.Release;

/// <summary>What users' programs rely on. The agent's own are in tests/integration/daq-agent/release_tests.c.</summary>
public sealed class InterfaceTests(RunningStore store) : IClassFixture<RunningStore>
{
    [Fact]
    public void Commands_and_flags() => Snapshot.AssertKept("cli.txt", LinesOf(Commands.Root, "scits"));

    [Fact]
    public async Task Routes_parameters_and_replies()
    {
        JsonElement document = JsonElement.Parse((await store.AskAsync("openapi.json")).Text);
        IEnumerable<string> lines = LinesOf(document, document.GetProperty("paths"), "");
        Snapshot.AssertKept("http.txt", lines.Select(line => line.Trim()));
    }

    [Fact]
    public async Task Metrics_and_the_platforms_own_sensors()
    {
        const string Sensors = "SELECT name FROM sensors WHERE startsWith(name, 'scits.') ORDER BY name";
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        await using var recording = new BridgeRun(store, plc);
        await Wait.UntilAsync(
            async () =>
                (await store.RowsAsync(Sensors)).Exists(name =>
                    name.StartsWith("scits.opcua", StringComparison.Ordinal)
                ),
            "the bridge reports"
        );

        IEnumerable<string> metrics = (await store.Http.GetStringAsync("metrics"))
            .Split('\n')
            .Where(line => line.StartsWith("scits_", StringComparison.Ordinal));
        Snapshot.AssertKept(
            "telemetry.txt",
            [
                .. metrics
                    .Select(line => line.Split(' ')[0].Replace("{}", ""))
                    .Select(name => Regex.Replace(name, "server=[^,}]*", "server")),
                .. (await store.RowsAsync(Sensors)).Select(name => Regex.Replace(name, "(host|server)=[^,}]*", "$1")),
            ]
        );
    }

    [Fact]
    public async Task Columns_and_migrations() =>
        Snapshot.AssertKept(
            "schema.txt",
            [
                .. await store.RowsAsync(
                    "SELECT concat(table, '.', name), type FROM system.columns WHERE database = currentDatabase()"
                ),
                .. Directory
                    .GetFiles(Repository.PathOf("store/Schemas/Migrations"))
                    .Select(file =>
                        $"{Path.GetFileName(file)} {Convert.ToHexStringLower(SHA256.HashData(File.ReadAllBytes(file)))}"
                    ),
            ]
        );

    private static IEnumerable<string> LinesOf(Command command, string path) =>
        [
            path,
            .. command.Aliases.Select(alias => $"{path} is also {alias}"),
            .. command.Arguments.Select((argument, at) => $"{path} argument {at + 1}: {ValuesOf(argument.Arity)}"),
            .. command.Options.SelectMany(option =>
                option
                    .Aliases.Prepend(option.Name)
                    .Select(name => $"{path} {name}: {ValuesOf(option.Arity)}{(option.Required ? ", required" : "")}")
            ),
            .. command.Subcommands.SelectMany(below => LinesOf(below, $"{path} {below.Name}")),
        ];

    private static string ValuesOf(ArgumentArity arity) =>
        $"{arity.MinimumNumberOfValues} to "
        + $"{(arity.MaximumNumberOfValues > 9 ? "any" : $"{arity.MaximumNumberOfValues}")}";

    // The lines leave out the prose and the names of shared schemas, on which no program relies. A list's items go
    // by their names, so that one can be added anywhere.
    private static IEnumerable<string> LinesOf(JsonElement document, JsonElement json, string path)
    {
        if (json.ValueKind == JsonValueKind.Array)
        {
            return json.EnumerateArray()
                .SelectMany(item => LinesOf(document, item, $"{path} {TextOf(item, "name")}".TrimEnd()))
                .DefaultIfEmpty(path);
        }

        if (json.ValueKind != JsonValueKind.Object)
        {
            return [$"{path} = {json}"];
        }

        if (TextOf(json, "$ref") is { } reference)
        {
            JsonElement shared = reference
                .Split('/')[1..]
                .Aggregate(document, (parent, key) => parent.GetProperty(key));
            return LinesOf(document, shared, path);
        }

        string[] prose = ["description", "summary", "operationId", "name"];
        return json.EnumerateObject()
            .Where(member => !prose.Contains(member.Name) || member.Value.ValueKind != JsonValueKind.String)
            .SelectMany(member => LinesOf(document, member.Value, $"{path} {member.Name}"))
            .DefaultIfEmpty(path);
    }

    private static string? TextOf(JsonElement json, string key)
    {
        bool hasKey = json.ValueKind == JsonValueKind.Object && json.TryGetProperty(key, out _);
        return hasKey ? json.GetProperty(key).ToString() : null;
    }
}
