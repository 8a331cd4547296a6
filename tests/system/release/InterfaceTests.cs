using System.CommandLine;
using System.Security.Cryptography;
using System.Text.Json;
using System.Text.RegularExpressions;
using SciTS.Cli;

namespace SciTS.SystemTests.Release;

/// <summary>What users' programs rely on. The agent's own are in tests/daq-agent/system/release_tests.c.</summary>
public sealed class InterfaceTests(RunningStore store) : IClassFixture<RunningStore>
{
    [Fact]
    public void Commands_and_flags() => Snapshot.AssertKept("cli.txt", LinesOf(Commands.Root, "scits"));

    [Fact]
    public async Task Routes_parameters_and_replies() =>
        Snapshot.AssertKept(
            "http.txt",
            LinesOf(JsonElement.Parse((await store.AskAsync("openapi.json")).Text), "")
                .Where(line => !line.StartsWith(" info", StringComparison.Ordinal))
                .Select(line => line.Trim())
        );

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
                .. metrics.Select(line => line.Split(' ')[0]),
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

    // Without the prose, and with a list's items by their names, so that one can be added anywhere.
    private static IEnumerable<string> LinesOf(JsonElement json, string path) =>
        json.ValueKind switch
        {
            JsonValueKind.Object => json.EnumerateObject()
                .Where(member =>
                    member
                        is not {
                            Name: "description" or "summary" or "operationId" or "name",
                            Value.ValueKind: JsonValueKind.String
                        }
                )
                .SelectMany(member => LinesOf(member.Value, $"{path} {member.Name}"))
                .DefaultIfEmpty(path),
            JsonValueKind.Array => json.EnumerateArray()
                .SelectMany(item =>
                    LinesOf(
                        item,
                        item.ValueKind == JsonValueKind.Object && item.TryGetProperty("name", out JsonElement name)
                            ? $"{path} {name}"
                            : path
                    )
                )
                .DefaultIfEmpty(path),
            _ => [$"{path} = {json}"],
        };
}
