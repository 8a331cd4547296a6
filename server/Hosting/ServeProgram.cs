using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Hosting.Internal;
using Microsoft.Extensions.Hosting.Systemd;
using Microsoft.Extensions.Logging;
using SciTS.Core.Servers;
using SciTS.OpcUa.Protocol;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

/// <summary>The whole of <c>scits serve</c>: a server with its log, its OPC UA bridge and its signals.</summary>
public static class ServeProgram
{
    /// <summary>Returns after SIGTERM or Ctrl-C, or when the token is cancelled.</summary>
    public static async Task RunAsync(PlatformSettings settings, IServerProvider servers, CancellationToken cancel)
    {
        if (settings.OpcUaServers.Count > 0)
        {
            await NativeParts.EnsureAsync(cancel);
        }

        using ILoggerFactory loggers = ServerLogging.CreateConsoleFactory(settings.Log);
        ILogger logger = loggers.CreateLogger(ServerLogging.Category);
        await using (
            ScitsServer server = await ScitsServer.StartAsync(
                settings.Serve,
                servers,
                loggers,
                services => AddServices(services, settings),
                cancel
            )
        )
        {
            string url = server.Url.GetLeftPart(UriPartial.Authority);
            logger.Ready(
                url,
                settings.File ?? "the default settings",
                DescribeClickHouse(settings.Serve),
                settings.Serve.DataFolder
            );
            await server.WaitForStopRequestAsync(cancel);
        }

        logger.Stopped();
    }

    private static void AddServices(IServiceCollection services, PlatformSettings settings)
    {
        if (ServerLogging.IsUnderSystemd)
        {
            services.AddSingleton<ISystemdNotifier, SystemdNotifier>();
            services.AddSingleton<IHostLifetime, SystemdLifetime>();
        }
        else
        {
            services.AddSingleton<IHostLifetime, ConsoleLifetime>();
        }

        services.AddSource(provider => SourceRegistration.CreateBridge(provider, settings.OpcUaServers));
        services.AddSingleton(settings);
        services.AddHostedService<SettingsReloader>();
    }

    private static string DescribeClickHouse(ServeSettings settings)
    {
        if (settings.ClickHouse is null)
        {
            return "the embedded ClickHouse";
        }

        return $"ClickHouse at {string.Join(" and ", settings.OwnServers)}";
    }
}
