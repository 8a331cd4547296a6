using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.OpenApi;
using SciTS.Core.Api;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;
using SciTS.Store.Shards;

namespace SciTS.Server.Http;

/// <summary>The routes by which <c>scits import</c> learns what became of its samples.</summary>
internal sealed class ImportRoutes(Pipeline pipeline)
{
    public void Map(IEndpointRouteBuilder writing)
    {
        writing
            .MapGet(Routes.ImportCounts, AnswerCountsAsync)
            .Describe("importCounts", "How many of an import's samples were new")
            .WithParameters(
                new ApiParameter("run", "The number in the import's deliveries.", JsonSchemaType.Integer)
                {
                    IsRequired = true,
                }
            )
            .Replies<ImportCounts>("Of those that have left the spool. The store had the others already.");
        writing
            .MapGet(Routes.ImportOrigins, AnswerOriginsAsync)
            .WithMetadata(RequiredToken.WriteOrAdmin)
            .Describe("importOrigins", "The origins of the imports that have stored samples")
            .Replies<List<ulong>>("In no order.");
    }

    private async Task AnswerCountsAsync(HttpContext context)
    {
        if (!long.TryParse(context.Request.Query["run"], out long run))
        {
            throw new RefusedException(Refusal.Invalid, "The run is not a number.", "Give the one of the deliveries.");
        }

        ImportCounts[] counts = await AskShardsAsync(shard => shard.ImportCountsAsync(run, context.RequestAborted));
        await context.Response.WriteAsJsonAsync(counts.Aggregate((sum, next) => sum.Plus(next)));
    }

    private async Task AnswerOriginsAsync(HttpContext context)
    {
        List<ulong>[] origins = await AskShardsAsync(shard => shard.ImportOriginsAsync(context.RequestAborted));
        await context.Response.WriteAsJsonAsync(origins.SelectMany(ofShard => ofShard).Distinct().ToList());
    }

    private async Task<T[]> AskShardsAsync<T>(Func<ShardConnection, Task<T>> ask)
    {
        if (!pipeline.Shards.All(shard => shard.Connection.HasConnected))
        {
            throw Away(pipeline.Failure);
        }

        try
        {
            return await Task.WhenAll(pipeline.Shards.Select(shard => ask(shard.Connection)));
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error))
        {
            throw Away(ClickHouseErrors.Describe(error));
        }
    }

    private static RefusedException Away(string? cause) =>
        new(Refusal.StoreAway, $"ClickHouse is away. {cause}", "Ask again later.");
}
