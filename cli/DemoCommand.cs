using System.CommandLine;
using System.Net;
using System.Security.Cryptography;
using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Dashboards;
using SciTS.Ingest;
using SciTS.Ingest.Serving;
using SciTS.Local;
using SciTS.Local.Demo;
using SciTS.OpcUa;
using SciTS.OpcUa.Commands;

namespace SciTS.Cli;

internal static class DemoCommand
{
    public const string Name = "demo";

    private const string OwnDatabase = "scits_demo";

    private static readonly Option<string> DataFolder = Arguments.Text(
        "--data-dir",
        "DIR",
        "Keep the data there. Default: it is removed at the end."
    );
    private static readonly Option<IPEndPoint> Listen = Arguments.Option(
        "--listen",
        "HOST:PORT",
        "Default: 127.0.0.1:8480.",
        ServeSettings.ReadListen
    );
    private static readonly Option<TimeSpan?> Duration = Arguments.Option<TimeSpan?>(
        "--duration",
        "D",
        "Stop after this time, such as 10m. Default: at Ctrl-C.",
        value => value.Duration(TimeSpan.FromMilliseconds(1), TimeSpan.FromDays(30))
    );
    private static readonly Option<bool> OwnClickHouse = new("--own-clickhouse")
    {
        Description =
            $"Use the database {OwnDatabase} of the ClickHouse that SCITS_CLICKHOUSE_URL names. Needs --data-dir.",
    };
    private static readonly Option<bool> NoGlances = new("--no-glances")
    {
        Description = "Leave this machine's own figures out.",
    };
    private static readonly Terminal Terminal = new();

    public static Command Create()
    {
        var command = new Command(
            Name,
            "Run a made-up experiment: a PLC, a detector, a day of history and a few incidents."
        )
        {
            DataFolder,
            Listen,
            Duration,
            OwnClickHouse,
            NoGlances,
        };
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        ServerAddress? clickHouse = ChooseClickHouse(parsed);
        bool withGlances = !parsed.GetValue(NoGlances);
        using var folder = DemoFolder.Open(parsed.GetValue(DataFolder));
        string agent = await Stage.InstallAsync(withGlances, cancel);
        await NativeParts.EnsureAsync(cancel);
        await new LocalServers().InstallAsync(clickHouse is null ? ["clickhouse"] : [], cancel);

        var story = new Story(folder.ReadBeginning(), started: Timestamps.Now);
        await using var stage = new Stage(folder, story, Terminal.Say);
        var plc = new Simulator
        {
            Listen = Stage.FreeAddress(),
            DataFolder = folder["plc"],
            History = TimeSpan.FromDays(2),
            WarmSpells = story.WarmSpells,
        };
        await stage.StartPlcAsync(NativeParts.PathOf(Simulator.Program), plc.Prepare(), cancel);

        var all = PlatformSettings.Parse(Stage.Settings(plc.Listen), file: null);
        ServeSettings settings = all.Store with
        {
            Listen = parsed.GetValue(Listen) ?? all.Store.Listen,
            DataFolder = folder.Path,
            ClickHouse = clickHouse,
            Database = clickHouse is null ? all.Store.Database : OwnDatabase,
        };
        if (settings is { ReadToken: null, WriteToken: null } && !IPAddress.IsLoopback(settings.Listen.Address))
        {
            settings = settings with
            {
                ReadToken = RandomNumberGenerator.GetHexString(32),
                WriteToken = RandomNumberGenerator.GetHexString(32),
            };
        }

        await using StoreServer server = await StoreServer.StartAsync(
            settings,
            new LocalServers(),
            Terminal.Say,
            cancel,
            Viewer.Map
        );
        server.Host(
            new PowerCut(
                new Bridge(all.Servers, folder.Path, settings.Name, settings.Sensors, Terminal.Say),
                story.PowerCut
            )
        );
        try
        {
            var door = StoreDoor.To(
                new IPEndPoint(settings.Listen.Address, server.Url.Port),
                settings.WriteToken,
                folder
            );
            await stage.StartWritersAsync(agent, door, server.Sink, withGlances, cancel);
            Console.WriteLine(Tour.Of(story, door.Address, settings.ReadToken, folder));

            using var over = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            over.CancelAfter(parsed.GetValue(Duration) ?? Timeout.InfiniteTimeSpan);
            Task end = await Task.WhenAny(server.Failure, stage.PlayAsync(over.Token));
            if (!over.IsCancellationRequested)
            {
                await end;
            }
        }
        finally
        {
            Terminal.Say("Stopping the demo.");
            await stage.StopWritersAsync();
        }
    }

    // A variable that is meant for the real store must not bring made-up data to its server.
    private static ServerAddress? ChooseClickHouse(ParseResult parsed)
    {
        if (!parsed.GetValue(OwnClickHouse))
        {
            return null;
        }

        if (
            parsed.GetValue(DataFolder) is not null
            && PlatformSettings.Parse("", file: null).Store.ClickHouse is { } named
        )
        {
            return named;
        }

        throw new InputException(
            "--own-clickhouse needs SCITS_CLICKHOUSE_URL and --data-dir.",
            "Give both, or leave it out for the embedded engine."
        );
    }
}
