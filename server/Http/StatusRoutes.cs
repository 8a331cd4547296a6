using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Server.DataFlow;
using SciTS.Server.Monitoring;
using SciTS.Server.Settings;

namespace SciTS.Server.Http;

/// <summary>The routes that say how the server is, what it offers, and how to reach its database.</summary>
internal sealed class StatusRoutes(
    Pipeline pipeline,
    ServeSettings settings,
    PrometheusEndpoint prometheus,
    IEnumerable<ISource> sources
)
{
    public void Map(IEndpointRouteBuilder open, IEndpointRouteBuilder reading)
    {
        open.MapGet("health", AnswerHealthAsync)
            .Describe("health", "Whether the store is ready")
            .Replies<Health>("It takes writes. The checks say whether ClickHouse does too.")
            .Replies<Health>("It is starting, or the spool refuses writes.", status: 503);
        open.MapMethods("health", [HttpMethods.Head], AnswerHealthAsync)
            .Describe("healthHead", "The status alone")
            .RepliesEmpty("It takes writes.", status: 200);
        reading
            .MapGet("metrics", prometheus.ScrapeAsync)
            .Describe("metrics", "The figures of the store and of its sources")
            .Replies<string>("Prometheus's text format.", mediaType: "text/plain");
        reading
            .MapGet(Routes.Sources, AnswerSourcesAsync)
            .Describe("sources", "The status of the sources that run inside the store")
            .Replies<Dictionary<string, object>>("By source. `opcua` has what `scits opcua status --json` prints.");
        reading
            .MapGet(Routes.SqlLogin, AnswerLoginAsync)
            .Describe("sqlLogin", "ClickHouse's address, and for the embedded engine a read-only login")
            .Replies<SqlLogin>("The login.");
        reading
            .MapGet(Routes.OpenApi, OpenApiGeneration.WriteDocumentAsync)
            .Describe("describe", "This description")
            .Replies<Dictionary<string, object>>("An OpenAPI document.");
    }

    private Task AnswerHealthAsync(HttpContext context)
    {
        var health = Health.Of(pipeline);
        if (health.Status == HealthStatus.Fail)
        {
            context.Response.StatusCode = StatusCodes.Status503ServiceUnavailable;
        }

        return context.Response.WriteAsJsonAsync(health);
    }

    private Task AnswerSourcesAsync(HttpContext context) =>
        context.Response.WriteAsJsonAsync(sources.ToDictionary(source => source.Name, source => source.Status));

    private Task AnswerLoginAsync(HttpContext context)
    {
        ReadOnlyLogin? reader = pipeline.Engine?.ReadOnlyLogin;
        Uri url = pipeline.Shards[0].Connection.Address.Endpoint;
        var login = new SqlLogin(
            url.AbsoluteUri.TrimEnd('/'),
            url.Host,
            url.Port,
            reader?.NativePort,
            settings.Store.ReadingDatabase,
            reader?.User,
            reader?.Password
        );
        return context.Response.WriteAsJsonAsync(login);
    }
}
