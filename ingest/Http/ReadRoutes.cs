using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core.Recording;
using SciTS.Ingest.Answers;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Http;

/// <param name="Sensors">How many were changed.</param>
internal sealed record CatalogEditReply(int Sensors);

/// <summary>The five questions, the catalog, the gaps, and the description of the API.</summary>
internal static class ReadRoutes
{
    public static void Map(IEndpointRouteBuilder reading, IEndpointRouteBuilder writing, IReadableStore store, ISampleSink sink)
    {
        var requests = new ReadRequests(store);
        reading.MapMethods($"{Routes.Query}/{{question}}", [HttpMethods.Get, HttpMethods.Post], requests.Serve(Ask));
        reading.MapGet(Routes.Sensors, requests.Serve((http, given, _) => List(http, given, CatalogAnswers.SensorsAsync)));
        reading.MapGet(Routes.Gaps, requests.Serve((http, given, _) => List(http, given, CatalogAnswers.GapsAsync)));
        reading.MapGet(Routes.OpenApi, DescribeAsync);
        writing.MapPost(Routes.Sensors, requests.Serve((http, given, _) => Edit(http, given, sink)));
    }

    private static ReadWork Ask(HttpContext http, Parameters given, ICollection<string> notes)
    {
        Query query = Query.Read((string)http.GetRouteValue("question")!, given, notes);
        AnswerFormat format = given.One("format")?.Choice(AnswerFormat.All) ?? AnswerFormat.Json;
        return async (reading, cancel) => await SendAsync(http, await reading.AnswerAsync(query, format.IsPlot, cancel), format, cancel);
    }

    private static ReadWork List(HttpContext http, Parameters given, Func<Reading, Parameters, CancellationToken, Task<Answer>> list)
    {
        AnswerFormat format = given.One("format")?.Choice(AnswerFormat.OfRows) ?? AnswerFormat.Json;
        return async (reading, cancel) => await SendAsync(http, await list(reading, given, cancel), format, cancel);
    }

    private static ReadWork Edit(HttpContext http, Parameters given, ISampleSink sink)
    {
        CatalogEdit edit = CatalogEdit.Read(given);
        return async (reading, cancel) =>
            await http.Response.WriteAsJsonAsync(new CatalogEditReply(await edit.ApplyAsync(reading.Sensors, sink, cancel)), ApiJson.Options, cancel);
    }

    private static Task SendAsync(HttpContext http, Answer answer, AnswerFormat format, CancellationToken cancel)
    {
        http.Response.ContentType = format.MediaType;
        return format.WriteAsync(answer, http.Response.Body, cancel);
    }

    private static Task DescribeAsync(HttpContext http) =>
        Results.Stream(typeof(ReadRoutes).Assembly.GetManifestResourceStream("openapi.json")!, "application/json").ExecuteAsync(http);
}
