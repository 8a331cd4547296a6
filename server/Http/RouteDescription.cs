using System.Reflection;
using System.Text.Json.Nodes;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.OpenApi;
using SciTS.Client.Formats;
using SciTS.Core.Questions;

namespace SciTS.Server.Http;

/// <summary>A parameter of a route, for the API's description.</summary>
internal sealed record ApiParameter(string Name, string Description, JsonSchemaType Type = JsonSchemaType.String)
{
    public ParameterLocation Location { get; init; } = ParameterLocation.Query;

    public bool IsRequired { get; init; }

    /// <summary>Whether it may be given several times.</summary>
    public bool IsList { get; init; }

    public IEnumerable<string>? Choices { get; init; }

    public JsonNode? Default { get; init; }
}

/// <summary>A body that is one object of parameters.</summary>
internal sealed record ParameterBody(string MediaType, IReadOnlyList<ApiParameter> Parameters);

/// <summary>A reply that is rows with these columns, in any of these formats.</summary>
internal sealed record RowsReply(IEnumerable<AnswerColumn> Columns, IEnumerable<AnswerFormat> Formats);

/// <summary>Marks a route whose reply may have notes in its headers.</summary>
internal sealed record HasNotes;

/// <summary>Lets a route say, where it is mapped, what <see cref="OpenApiGeneration"/> is to describe.</summary>
internal static class RouteDescription
{
    public const string Json = "application/json";

    // ASP.NET Core describes only the routes that name their handler's method.
    private static readonly MethodInfo Handler = typeof(RequestDelegate).GetMethod(nameof(RequestDelegate.Invoke))!;

    /// <summary>Makes a route part of the API.</summary>
    /// <param name="operation">Generated clients call it by this name.</param>
    public static IEndpointConventionBuilder Describe(
        this IEndpointConventionBuilder route,
        string operation,
        string summary
    ) => route.WithName(operation).WithSummary(summary).WithMetadata(Handler);

    public static IEndpointConventionBuilder WithParameters(
        this IEndpointConventionBuilder route,
        params ApiParameter[] parameters
    ) => route.WithMetadata([.. parameters]);

    public static IEndpointConventionBuilder WithBody(
        this IEndpointConventionBuilder route,
        string mediaType,
        params ApiParameter[] parameters
    ) => route.WithMetadata(new ParameterBody(mediaType, parameters));

    public static IEndpointConventionBuilder Replies<T>(
        this IEndpointConventionBuilder route,
        string description,
        int status = 200,
        string mediaType = Json
    ) =>
        route.WithMetadata(
            new ProducesResponseTypeMetadata(status, typeof(T), [mediaType]) { Description = description }
        );

    public static IEndpointConventionBuilder RepliesEmpty(
        this IEndpointConventionBuilder route,
        string description,
        int status = 204
    ) => route.WithMetadata(new ProducesResponseTypeMetadata(status, typeof(void)) { Description = description });

    public static IEndpointConventionBuilder RepliesRows(
        this IEndpointConventionBuilder route,
        IEnumerable<AnswerColumn> columns,
        IEnumerable<AnswerFormat> formats
    ) =>
        route
            .RepliesEmpty("The rows, streamed. A reply whose chunks break off is incomplete.", status: 200)
            .WithMetadata(new RowsReply(columns, formats));
}
