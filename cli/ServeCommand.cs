using System.CommandLine;
using System.Net;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.Dashboards;
using SciTS.Ingest;
using SciTS.Ingest.Client;
using SciTS.Ingest.Serving;
using SciTS.Local;
using SciTS.OpcUa;

namespace SciTS.Cli;

internal static class ServeCommand
{
    public const string Name = "serve";

    private static readonly Option<IPEndPoint> Listen = Arguments.Option(
        "--listen",
        "HOST:PORT",
        "Default: 127.0.0.1:8480.",
        ServeSettings.ReadListen
    );

    public static Command Create()
    {
        var command = new Command(Name, "Run the store and record the OPC UA servers, until SIGTERM or Ctrl-C.")
        {
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            Listen,
        };
        command.SetAction(RunAsync);
        return command;
    }

    public static Command CreateSqlLogin()
    {
        var command = new Command(
            "sql-login",
            "Print the address and a read-only login of the store's ClickHouse, for Grafana or an SQL client."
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
                SqlLogin login = await store.SqlLoginAsync(cancel);
                JsonElement fields = JsonSerializer.SerializeToElement(login, StoreClient.Json);
                IEnumerable<JsonProperty> known = fields
                    .EnumerateObject()
                    .Where(field => field.Value.ValueKind != JsonValueKind.Null);
                Console.WriteLine(
                    parsed.GetValue(Arguments.Json)
                        ? $"{fields}"
                        : string.Join('\n', known.Select(field => $"{field.Name + ":", -13}{field.Value}"))
                );
                if (login.User is null)
                {
                    new Terminal().Say(
                        "This is a ClickHouse of your own. "
                            + $"Its administrator makes the login with:\n{login.HowToMake()}"
                    );
                }
            }
        );
        return command;
    }

    private static void Log(string line) => Console.Error.WriteLine($"{DateTime.UtcNow:s}Z {line}");

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        PlatformSettings all = SettingsOptions.Read(parsed);
        ServeSettings settings = all.Store with { Listen = parsed.GetValue(Listen) ?? all.Store.Listen };
        if (all.Servers.Count > 0)
        {
            await NativeParts.EnsureAsync(cancel);
        }

        await using (
            StoreServer server = await StoreServer.StartAsync(settings, new LocalServers(), Log, cancel, Viewer.Map)
        )
        {
            var bridge = new Bridge(all.Servers, settings.DataFolder, settings.Name, settings.Sensors, Log);
            server.Host(bridge);
            Log(
                $"Ready at {server.Url.GetLeftPart(UriPartial.Authority)}, with {all.File ?? "the default settings"}, "
                    + $"{(settings.ClickHouse is null ? "the embedded ClickHouse" : $"ClickHouse at {string.Join(" and ", settings.OwnServers)}")} "
                    + $"and its data in {settings.DataFolder}"
            );
            Task end = await Task.WhenAny(server.Failure, FollowSettingsAsync(all, bridge, cancel));
            if (!cancel.IsCancellationRequested)
            {
                await end;
            }
        }

        Log("Stopped.");
    }

    private static Task FollowSettingsAsync(PlatformSettings started, Bridge bridge, CancellationToken cancel)
    {
        void Apply(string text)
        {
            var changed = PlatformSettings.Parse(text, started.File);
            bridge.Apply(changed.Servers);
            string[] waiting =
            [
                .. ServeSettings.Keys.Where(key => !Setting.AreAlike(started.Keys[key], changed.Keys[key])),
            ];
            Log(
                $"{started.File} was read "
                    + $"again.{(waiting.Length > 0 ? $" The change of {Printable.Some(waiting)} takes a restart." : "")}"
            );
        }

        void Refuse(InputException error)
        {
            bridge.Refuse(error);
            Log($"The old settings stay. {error.Problem} {error.Remedy}");
        }

        if (started.File is null)
        {
            return Task.Delay(Timeout.Infinite, cancel);
        }

        return SettingsWatch.FollowAsync(started.File, started.Text, Apply, Refuse, cancel);
    }
}
