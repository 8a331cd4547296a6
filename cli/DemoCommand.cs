using System.CommandLine;
using System.Net;
using System.Security.Cryptography;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Servers;
using SciTS.Demo;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Protocol;
using SciTS.Server.Hosting;
using SciTS.Server.Settings;
using SciTS.Services;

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
            SettingsOptions.Listen,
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
        string agent = await DemoProcesses.InstallAsync(withGlances, cancel);
        await NativeParts.EnsureAsync(cancel);
        if (clickHouse is null)
        {
            await new LocalServers().InstallAsync(["clickhouse"], cancel);
        }

        var scenario = new Scenario(folder.ReadBeginning(), started: Timestamps.Now);
        await using var processes = new DemoProcesses(folder, scenario, Terminal.Say);
        var plc = new Simulator
        {
            Listen = DemoProcesses.FreeAddress(),
            DataFolder = folder["plc"],
            History = TimeSpan.FromDays(2),
            WarmSpells = scenario.WarmPeriodStarts,
        };
        await processes.StartPlcAsync(NativeParts.PathOf(Simulator.Program), plc.Prepare(), cancel);

        var all = PlatformSettings.Parse(DemoProcesses.Settings(plc.Listen), file: null);
        ServeSettings settings = SettingsOf(parsed, all.Serve with { DataFolder = folder.Path }, clickHouse);

        using ILoggerFactory loggers = ServerLogging.CreateFactory(logging =>
            logging.AddProvider(new TerminalLogger(Terminal))
        );
        void AddBridge(IServiceCollection services) =>
            services.AddSource(provider => new PowerCut(
                SourceRegistration.CreateBridge(provider, all.OpcUaServers),
                scenario.PowerCut
            ));
        await using ScitsServer server = await ScitsServer.StartAsync(
            settings,
            new LocalServers(),
            loggers,
            AddBridge,
            cancel
        );
        try
        {
            var endpoint = StoreEndpoint.To(
                new IPEndPoint(settings.Listen.Address, server.Url.Port),
                settings.WriteToken,
                folder
            );
            await processes.StartWritersAsync(agent, endpoint, server.Sink, withGlances, cancel);
            Console.WriteLine(WelcomeText.Of(scenario, endpoint.Address, settings.ReadToken, folder));

            using var over = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            over.CancelAfter(parsed.GetValue(Duration) ?? Timeout.InfiniteTimeSpan);
            Task end = await Task.WhenAny(server.WaitForStopRequestAsync(over.Token), processes.PlayAsync(over.Token));
            if (!over.IsCancellationRequested)
            {
                await end;
            }
        }
        finally
        {
            Terminal.Say("Stopping the demo.");
            await processes.StopWritersAsync();
        }
    }

    private static ServeSettings SettingsOf(ParseResult parsed, ServeSettings defaults, ServerAddress? clickHouse)
    {
        ServeSettings settings = defaults with
        {
            Listen = parsed.GetValue(SettingsOptions.Listen) ?? defaults.Listen,
            ClickHouse = clickHouse,
        };
        if (clickHouse is not null)
        {
            settings = settings with { Database = OwnDatabase };
        }

        bool hasTokens = settings.ReadToken is not null || settings.WriteToken is not null;
        if (hasTokens || IPAddress.IsLoopback(settings.Listen.Address))
        {
            return settings;
        }

        return settings with
        {
            ReadToken = RandomNumberGenerator.GetHexString(32),
            WriteToken = RandomNumberGenerator.GetHexString(32),
        };
    }

    // A variable that is meant for the real store must not bring made-up data to its server.
    private static ServerAddress? ChooseClickHouse(ParseResult parsed)
    {
        if (!parsed.GetValue(OwnClickHouse))
        {
            return null;
        }

        ServerAddress? named = PlatformSettings.Parse("", file: null).Serve.ClickHouse;
        if (named is not null && parsed.GetValue(DataFolder) is not null)
        {
            return named;
        }

        throw new InputException(
            "--own-clickhouse needs SCITS_CLICKHOUSE_URL and --data-dir.",
            "Give both, or leave it out for the embedded engine."
        );
    }
}
