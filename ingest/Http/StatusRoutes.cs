using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core.Recording;
using SciTS.Ingest.Serving;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Http;

/// <summary>How the store is, and how to reach its database.</summary>
internal sealed class StatusRoutes(
    Pipeline pipeline,
    Metrics metrics,
    Func<SqlLogin> login,
    IReadOnlyDictionary<string, ISource> sources
)
{
    private static readonly string Version = typeof(StatusRoutes).Assembly.GetName().Version!.ToString(3);

    public void Map(IEndpointRouteBuilder open, IEndpointRouteBuilder reading)
    {
        open.MapMethods("health", [HttpMethods.Get, HttpMethods.Head], HealthAsync);
        reading.MapGet("metrics", context =>
        {
            context.Response.ContentType = "text/plain; version=0.0.4; charset=utf-8";
            return context.Response.WriteAsync(metrics.AsPrometheusText());
        });
        reading.MapGet(Routes.Sources, context =>
            context.Response.WriteAsJsonAsync(
                sources.ToDictionary(source => source.Key, source => source.Value.Status),
                ApiJson.Options
            )
        );
        reading.MapGet(Routes.SqlLogin, context => context.Response.WriteAsJsonAsync(login(), ApiJson.Options));
    }

    // In InfluxDB's shape, whose clients know only pass and fail. It needs no token, so the details stay in the log.
    private Task HealthAsync(HttpContext context)
    {
        static object Check(string name, string? trouble) =>
            new
            {
                name,
                status = trouble is null ? "pass" : "fail",
                message = trouble ?? "ok",
            };

        string? spool = pipeline.Spool.Blockage is { } blockage
            ? $"writes are refused: {ApiJson.NameOf(blockage.Cause)}"
            : null;
        string? store = pipeline.Trouble is null ? null : "ClickHouse takes no writes, so they wait in the spool";
        string? loss =
            pipeline.Disk.SetAsideFiles().Count > 0
                ? "records were set aside; the log and 'scits gaps' say which"
                : null;
        string? failure = pipeline.HasStarted ? spool : "starting";
        context.Response.StatusCode = failure is null
            ? StatusCodes.Status200OK
            : StatusCodes.Status503ServiceUnavailable;
        return context.Response.WriteAsJsonAsync(
            new
            {
                name = "scits",
                status = failure is null ? "pass" : "fail",
                message = failure ?? store ?? loss ?? "ready for queries and writes",
                version = Version,
                checks = new[] { Check("spool", spool), Check("clickhouse", store), Check("nothing_set_aside", loss) },
            }
        );
    }
}
