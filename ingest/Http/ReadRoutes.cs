using Microsoft.AspNetCore.Routing;
using SciTS.Core.Recording;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Http;

internal static class ReadRoutes
{
    public static void Map(IEndpointRouteBuilder reading, IEndpointRouteBuilder writing, IReadableStore store, ISampleSink sink) =>
        _ = (reading, writing, store, sink);
}
