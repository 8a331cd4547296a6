using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.AspNetCore.Routing;
using SciTS.Ingest.Backup;

namespace SciTS.Ingest.Http;

internal static class BackupRoute
{
    public static void Map(IEndpointRouteBuilder reading, BackupWriter backups) =>
        reading.MapPost(Routes.Backup, context =>
        {
            // ZipArchive writes the end of each entry synchronously.
            context.Features.GetRequiredFeature<IHttpBodyControlFeature>().AllowSynchronousIO = true;
            context.Response.ContentType = "application/zip";

            // Without tokens, every user of the machine may ask.
            bool mayHavePlainKey = LocalPeers.IsOwnUserOrRoot(context.Connection);
            if (context.Request.Query["spool_only"] == "true")
            {
                return backups.WriteSpoolAsync(context.Response.Body, mayHavePlainKey, context.RequestAborted);
            }

            return backups.WriteAsync(context.Response.Body, mayHavePlainKey, context.RequestAborted);
        });
}
