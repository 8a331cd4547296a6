using Microsoft.AspNetCore.Routing;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.OpenApi;
using Microsoft.OpenApi.Reader;
using SciTS.Client.Formats;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.IntegrationTests.Store;
using SciTS.Server.Http;

namespace SciTS.IntegrationTests.Server;

[Collection(nameof(Asking))]
public sealed class OpenApiTests(RunningStore store)
{
    [Fact]
    public async Task The_description_is_valid_and_has_the_routes_that_are_mapped_with_their_tokens()
    {
        ReadResult read = OpenApiDocument.Parse((await store.AskAsync("openapi.json")).Text, "json");

        Assert.Empty(read.Diagnostic!.Errors.Concat(read.Diagnostic.Warnings));
        IEnumerable<string> described =
            from path in read.Document!.Paths
            from operation in path.Value.Operations!
            let tokens = (operation.Value.Security ?? [])
                .SelectMany(requirement => requirement.Keys)
                .Select(scheme => scheme.Reference.Id)
            select $"{operation.Key} {path.Key} {string.Join(' ', tokens.Order())}";
        IEnumerable<string> mapped =
            from endpoint in store
                .Server.Services.GetRequiredService<EndpointDataSource>()
                .Endpoints.OfType<RouteEndpoint>()
            where endpoint.Metadata.GetMetadata<IExcludeFromDescriptionMetadata>() is null
            from method in endpoint.Metadata.GetMetadata<HttpMethodMetadata>()!.HttpMethods
            let access = endpoint.Metadata.GetMetadata<RequiredToken>() ?? new RequiredToken()
            select $"{method} /{endpoint.RoutePattern.RawText!.TrimStart('/')} "
                + string.Join(' ', access.Accepted.Order());
        Assert.Equal(mapped.Order(), described.Order());
    }

    [Fact]
    public async Task It_lists_the_error_codes_functions_and_formats_that_there_are()
    {
        OpenApiDocument document = OpenApiDocument.Parse((await store.AskAsync("openapi.json")).Text, "json").Document!;
        OpenApiOperation query = document.Paths["/api/v1/query/{question}"].Operations![HttpMethod.Get];
        IOpenApiSchema error = query.Responses!["default"].Content!["application/json"].Schema!;
        IOpenApiSchema SchemaOf(string name) => query.Parameters!.Single(parameter => parameter.Name == name).Schema!;
        static IEnumerable<string?> ChoicesOf(IOpenApiSchema schema) => schema.Enum!.Select(choice => (string?)choice);

        Assert.Equal(
            Enum.GetValues<Refusal>().Select(ApiJson.NameOf).Order(),
            ChoicesOf(error.Properties!["code"]).Order()
        );
        Assert.Equal(
            [.. PlainQuestion.Functions, "integral", "increase", "rate", "time-in-state", "mean"],
            ChoicesOf(SchemaOf("fn").Items!)
        );
        Assert.Equal(AnswerFormat.All.Keys, ChoicesOf(SchemaOf("format")));
    }
}
