using System.CommandLine;
using System.Net;
using System.Text.Json;
using SciTS.Core.Settings;
using SciTS.Dashboards;
using SciTS.Ingest;
using SciTS.Ingest.Client;
using SciTS.Ingest.Serving;
using SciTS.Local;

namespace SciTS.Cli;

internal static class ServeCommand
{
    public const string Name = "serve";

    private static readonly Option<string> Config = Arguments.Text(
        "--config",
        "FILE",
        $"The settings. Default: ./{ServeSettings.DefaultFile}, if it is there."
    );
    private static readonly Option<string> DataFolder = Arguments.Text(
        "--data-dir",
        "DIR",
        "Where the spool and the embedded ClickHouse keep their data. Default: ~/.local/share/scits/store."
    );
    private static readonly Option<IPEndPoint> Listen = Arguments.Option(
        "--listen",
        "HOST:PORT",
        "Default: 127.0.0.1:8480.",
        ServeSettings.ReadListen
    );

    public static Command Create()
    {
        var command = new Command(Name, "Run the store, until SIGTERM or Ctrl-C.") { Config, DataFolder, Listen };
        command.SetAction(RunAsync);
        return command;
    }

    public static Command CreateSqlLogin()
    {
        var json = new Option<bool>("--json") { Description = "Print one JSON object." };
        var command = new Command("sql-login", "Print the address and a read-only login of the store's ClickHouse, for Grafana or an SQL client.")
        {
            StoreOptions.Url,
            StoreOptions.TokenFile,
            json,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                using StoreClient store = StoreOptions.Connect(parsed);
                SqlLogin login = await store.SqlLoginAsync(cancel);
                JsonElement fields = JsonSerializer.SerializeToElement(login, StoreClient.Json);
                IEnumerable<JsonProperty> known = fields.EnumerateObject().Where(field => field.Value.ValueKind != JsonValueKind.Null);
                Console.WriteLine(
                    parsed.GetValue(json) ? $"{fields}" : string.Join('\n', known.Select(field => $"{field.Name + ":",-13}{field.Value}"))
                );
                if (login.User is null)
                {
                    new Terminal().Say($"This is a ClickHouse of your own. Its administrator makes the login with:\n{login.HowToMake()}");
                }
            }
        );
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        static void Log(string line) => Console.Error.WriteLine($"{DateTime.UtcNow:s}Z {line}");

        string? file = parsed.GetValue(Config) ?? (File.Exists(ServeSettings.DefaultFile) ? ServeSettings.DefaultFile : null);
        var settings = ServeSettings.Read(YamlSettings.Parse(file is null ? "" : SettingsFile.Read(file), file ?? "").Section(ServeSettings.Keys));
        settings = settings with
        {
            DataFolder = Path.GetFullPath(parsed.GetValue(DataFolder) ?? settings.DataFolder),
            Listen = parsed.GetValue(Listen) ?? settings.Listen,
        };
        await using (StoreServer server = await StoreServer.StartAsync(settings, new LocalServers(), Log, cancel, Viewer.Map))
        {
            Log(
                $"Ready at {server.Url.GetLeftPart(UriPartial.Authority)}, with {(file is null ? "the default settings" : file)}, "
                    + $"{(settings.ClickHouse is null ? "the embedded ClickHouse" : $"ClickHouse at {settings.ClickHouse}")} and its data in {settings.DataFolder}"
            );
            await server.Failure.WaitAsync(cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            await (cancel.IsCancellationRequested ? Task.CompletedTask : server.Failure);
        }

        Log("Stopped.");
    }
}
