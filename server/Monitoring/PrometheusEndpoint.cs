using System.Diagnostics.Metrics;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using OpenTelemetry;
using OpenTelemetry.Exporter;
using OpenTelemetry.Metrics;

namespace SciTS.Server.Monitoring;

/// <summary>
/// Serves every meter of ours in Prometheus's format. All instruments are observed, so the exporter loses nothing by
/// starting only at the first scrape, and costs nothing where nobody scrapes.
/// </summary>
internal sealed class PrometheusEndpoint : IDisposable
{
    private const int MaxSeriesOfMetric = 10_000;

    private readonly Lazy<RequestDelegate> scrape;
    private MeterProvider? provider;

    public PrometheusEndpoint(IServiceProvider services, IMeterFactory meters) =>
        scrape = new Lazy<RequestDelegate>(() => Start(services, meters));

    public Task ScrapeAsync(HttpContext context)
    {
        // The exporter ends a pipeline of its own, which would complain of an endpoint that it has not run.
        context.SetEndpoint(null);
        return scrape.Value(context);
    }

    public void Dispose() => provider?.Dispose();

    private RequestDelegate Start(IServiceProvider services, IMeterFactory meters)
    {
        // Several servers may run in one process, as in the tests, and each shows only its own meters.
        var own = new MetricStreamConfiguration { CardinalityLimit = MaxSeriesOfMetric };
        provider = Sdk.CreateMeterProviderBuilder()
            .AddMeter("SciTS*")
            .AddView(instrument => instrument.Meter.Scope == meters ? own : MetricStreamConfiguration.Drop)
            .AddPrometheusExporter(Configure)
            .Build();

        var app = new ApplicationBuilder(services);
        app.UseOpenTelemetryPrometheusScrapingEndpoint(
            provider,
            predicate: _ => true,
            path: null,
            configureBranchedPipeline: null,
            optionsName: null
        );
        return app.Build();
    }

    private static void Configure(PrometheusAspNetCoreOptions options)
    {
        options.ScopeInfoEnabled = false;
        options.TargetInfoEnabled = false;
        options.ScrapeResponseCacheDurationMilliseconds = 0;
    }
}
