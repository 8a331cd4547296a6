using System.Diagnostics.Metrics;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core.Recording;
using SciTS.OpcUa;
using SciTS.OpcUa.Settings;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

public static class SourceRegistration
{
    /// <summary>
    /// Runs a source inside the server, and lists it under <c>/api/v1/sources</c>. It is stopped before the spool is,
    /// so that its last samples still reach ClickHouse.
    /// </summary>
    public static void AddSource<TSource>(this IServiceCollection services, Func<IServiceProvider, TSource> create)
        where TSource : class, ISource
    {
        services.AddSingleton(create);
        services.AddSingleton<ISource>(provider => provider.GetRequiredService<TSource>());
        services.AddSingleton<IHostedService>(provider =>
        {
            TSource source = provider.GetRequiredService<TSource>();
            ILocalSink sink = provider.GetRequiredService<Pipeline>().Spool;
            return new Loop(cancel => source.RunAsync(sink, cancel));
        });
    }

    public static Bridge CreateBridge(IServiceProvider provider, IReadOnlyList<ServerSettings> servers)
    {
        ServeSettings settings = provider.GetRequiredService<ServeSettings>();
        ILogger logger = provider.GetRequiredService<ILoggerFactory>().CreateLogger("SciTS.OpcUa");
        return new Bridge(
            servers,
            settings.DataFolder,
            settings.Name,
            settings.Sensors,
            logger,
            provider.GetRequiredService<IMeterFactory>()
        );
    }
}
