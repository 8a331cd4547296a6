using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.AspNetCore.Routing;
using SciTS.Ingest.Backup;

namespace SciTS.Ingest.Http;

internal static class BackupRoute
{
    public static void Map(IEndpointRouteBuilder reading, BackupWriter backups) => reading.MapPost(Routes.Backup, context =>
        {
            // ZipArchive writes the end of each entry synchronously.
            context.Features.GetRequiredFeature<IHttpBodyControlFeature>().AllowSynchronousIO = true;
            context.Response.ContentType = "application/zip";
            return context.Request.Query["spool_only"] == "true"
                ? backups.WriteSpoolAsync(context.Response.Body, context.RequestAborted)
                : backups.WriteAsync(context.Response.Body, context.RequestAborted);
        });
}
