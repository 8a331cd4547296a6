using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.AspNetCore.Routing;
using Microsoft.OpenApi;
using SciTS.Core.Api;
using SciTS.Server.Backup;

namespace SciTS.Server.Http;

internal sealed class BackupRoute(BackupWriter backups)
{
    private const string MediaType = "application/zip";

    public void Map(IEndpointRouteBuilder reading) =>
        reading
            .MapPost(Routes.Backup, WriteAsync)
            .Describe(
                "backup",
                "The tables, the unsent spool and the certificates as of one moment, for 'scits restore'"
            )
            .WithParameters(
                new ApiParameter(
                    "spool_only",
                    "Leaves the tables out, and so needs no ClickHouse.",
                    JsonSchemaType.Boolean
                )
            )
            .Replies<Stream>("A ZIP file, whose last entry is manifest.json.", mediaType: MediaType);

    private Task WriteAsync(HttpContext context)
    {
        // ZipArchive writes the end of each entry synchronously.
        context.Features.GetRequiredFeature<IHttpBodyControlFeature>().AllowSynchronousIO = true;
        context.Response.ContentType = MediaType;

        // Without tokens, every user of the machine may ask for a backup.
        bool mayHavePlainKey = LocalPeers.IsOwnUserOrRoot(context.Connection);
        if (context.Request.Query["spool_only"] == "true")
        {
            return backups.WriteSpoolAsync(context.Response.Body, mayHavePlainKey, context.RequestAborted);
        }

        return backups.WriteAsync(context.Response.Body, mayHavePlainKey, context.RequestAborted);
    }
}
