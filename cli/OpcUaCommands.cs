using System.CommandLine;
using System.Text.Json;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;

namespace SciTS.Cli;

internal static class OpcUaCommands
{
    private const string ServerHelp = "Its endpoint, such as opc.tcp://plc.example:4840, or its name in the settings.";

    private static readonly Terminal Terminal = new();

    public static Command Create() =>
        new("opcua", "Look at OPC UA servers, try the settings for them, and simulate one. 'scits serve' records them.")
        {
            Browse(),
            Check(),
            Status(),
            Trust(),
            SimulateCommand.Create(),
        };

    private static Command Browse()
    {
        Argument<string> server = new Argument<string>("SERVER") { Description = ServerHelp }.RefusingOptions();
        Argument<string> path = new Argument<string>("PATH")
        {
            Description = "A folder below Objects.",
            DefaultValueFactory = _ => "*",
        }.RefusingOptions();
        Option<int?> depth = Arguments.Option<int?>("--depth", "N", "How many levels to show. Default: all.", value =>
            (int)value.WholeNumber(1, 63)
        );
        var asSettings = new Option<bool>("--settings")
        {
            Description = "Print an entry for scits.yaml that records them.",
        };
        var command = new Command("browse", "Show a server's variables, with their values and node ids.")
        {
            server,
            path,
            depth,
            asSettings,
        };
        AccessOptions.AddTo(command);
        command.SetAction(
            async (parsed, cancel) =>
            {
                var settings = SettingsOptions.Read(parsed);
                (string name, ServerAccess access) = AccessOptions.Read(
                    parsed,
                    parsed.GetRequiredValue(server),
                    settings
                );
                await NativeParts.EnsureAsync(cancel);
                var explorer = new Explorer(access, settings.Serve.DataFolder, Terminal.Say);
                List<string> lines = [];
                await Terminal.ShowProgressAsync("browsing", total: 0, async _ =>
                    lines = parsed.GetValue(asSettings)
                        ? await explorer.SettingsAsync(name, parsed.GetRequiredValue(path), cancel)
                        : await explorer.TreeAsync(parsed.GetRequiredValue(path), parsed.GetValue(depth), cancel)
                );
                Console.WriteLine(string.Join('\n', lines));
            }
        );
        return command;
    }

    private static Command Check()
    {
        Argument<string[]> names = new Argument<string[]>("NAME")
        {
            Description = "Servers in the settings. Default: all.",
        }.RefusingOptions();
        var command = new Command("check", "Try the settings without storing anything, and explain each failure.")
        {
            names,
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            Arguments.Json,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                var settings = SettingsOptions.Read(parsed);
                IReadOnlyList<ServerSettings> servers = ServerSettings.Choose(
                    settings.OpcUaServers,
                    parsed.GetValue(names) ?? []
                );
                await NativeParts.EnsureAsync(cancel);
                ServerStatus[] results = [];
                await Terminal.ShowProgressAsync("checking", total: 0, async _ =>
                    results = await Task.WhenAll(
                        servers.Select(server => DryRecording.RunAsync(server, settings.Serve.DataFolder, cancel))
                    )
                );
                return Show(new BridgeStatus(results, SettingsProblem: null), parsed, isTrial: true);
            }
        );
        return command;
    }

    private static Command Status()
    {
        var command = new Command(
            "status",
            "Show how a running 'scits serve' is doing with each server. Exit 1 if anything is not recorded."
        )
        {
            StoreOptions.Url,
            StoreOptions.TokenFile,
            Arguments.Json,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                using StoreClient store = StoreOptions.Connect(parsed);
                BridgeStatus? status = null;
                if ((await store.SourcesAsync(cancel)).TryGetValue(ServerSettings.Key, out JsonElement given))
                {
                    status = given.Deserialize<BridgeStatus>(ApiJson.Options);
                }

                if (status is null or { Servers: [], SettingsProblem: null })
                {
                    throw new RunException(
                        "That store records no OPC UA server.",
                        $"Add '{ServerSettings.Key}:' to its settings."
                    );
                }

                return Show(status, parsed, isTrial: false);
            }
        );
        return command;
    }

    private static int Show(BridgeStatus status, ParseResult parsed, bool isTrial)
    {
        Console.WriteLine(
            parsed.GetValue(Arguments.Json)
                ? JsonSerializer.Serialize(status, ApiJson.Options)
                : StatusText.Of(status, isTrial)
        );
        return status.IsWell() ? 0 : 1;
    }

    private static Command Trust()
    {
        Argument<string?> server = new Argument<string?>("SERVER")
        {
            Description = $"{ServerHelp} Without it, the trusted certificates are listed.",
            Arity = ArgumentArity.ZeroOrOne,
        }.RefusingOptions();
        Option<string> fingerprint = Arguments.Text(
            "--fingerprint",
            "HEX",
            "The certificate's SHA-256 or SHA-1, as the server's own tool shows it."
        );
        var remove = new Option<bool>("--remove")
        {
            Description = "End the trust in the certificate with that fingerprint.",
        };
        var command = new Command(
            "trust",
            "Trust a server's certificate. A running 'scits serve' takes that up by itself."
        )
        {
            server,
            fingerprint,
            remove,
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                var settings = SettingsOptions.Read(parsed);
                var trusting = new TrustCommands(settings.Serve.DataFolder);
                string? typed = parsed.GetValue(fingerprint);
                if (parsed.GetValue(remove))
                {
                    Console.WriteLine(trusting.Remove(typed));
                }
                else if (parsed.GetValue(server) is { } named)
                {
                    ServerAccess access = AccessOptions.Read(parsed, named, settings).Access;
                    Console.WriteLine(await trusting.AddAsync(access, typed, Confirm, cancel));
                }
                else if (typed is null)
                {
                    Console.WriteLine(trusting.List());
                }
                else
                {
                    throw new InputException(
                        "The server is missing.",
                        "Give its endpoint, or its name in the settings."
                    );
                }
            }
        );
        return command;
    }

    private static bool Confirm(ServerCertificate certificate)
    {
        if (Console.IsInputRedirected)
        {
            return false;
        }

        Console.Error.Write($"The server shows {certificate}.\nDoes its own tool show the same? [y/N] ");
        return Console.ReadLine()?.Trim().ToUpperInvariant() is "Y" or "YES";
    }
}
