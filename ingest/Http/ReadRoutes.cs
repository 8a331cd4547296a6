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
    public static void Map(
        IEndpointRouteBuilder reading,
        IEndpointRouteBuilder writing,
        IReadableStore store,
        ISampleSink sink
    )
    {
        var requests = new ReadRequests(store);
        reading.MapMethods(
            $"{Routes.Query}/{{question}}",
            [HttpMethods.Get, HttpMethods.Post],
            requests.Serve(AnswerAsync)
        );
        reading.MapGet(Routes.Sensors, requests.Serve(request => ListAsync(request, CatalogAnswers.SensorsAsync)));
        reading.MapGet(Routes.Gaps, requests.Serve(request => ListAsync(request, CatalogAnswers.GapsAsync)));
        reading.MapGet(Routes.OpenApi, DescribeAsync);
        writing.MapPost(Routes.Sensors, requests.Serve(request => EditAsync(request, sink)));
        writing.MapPost(Routes.Units, requests.Serve(AnswerUnitsAsync));
    }

    private static async Task AnswerAsync(ReadRequest request)
    {
        Query query = Query.Read((string)request.Http.GetRouteValue("question")!, request.Given, request.Notes);
        AnswerFormat format = request.Given.One("format")?.Choice(AnswerFormat.All) ?? AnswerFormat.Json;
        Reading reading = await request.OpenAsync();
        await SendAsync(request, await reading.AnswerAsync(query, format.IsPlot, request.Cancel), format);
    }

    private static async Task ListAsync(
        ReadRequest request,
        Func<Reading, Parameters, CancellationToken, Task<Answer>> list
    )
    {
        AnswerFormat format = request.Given.One("format")?.Choice(AnswerFormat.OfRows) ?? AnswerFormat.Json;
        await SendAsync(request, await list(await request.OpenAsync(), request.Given, request.Cancel), format);
    }

    private static async Task EditAsync(ReadRequest request, ISampleSink sink)
    {
        int sensors = await CatalogEdit
            .Read(request.Given)
            .ApplyAsync(request.Store, request.OpenAsync, sink, request.Cancel);
        await request.Http.Response.WriteAsJsonAsync(new CatalogEditReply(sensors), ApiJson.Options);
    }

    // For a writer, who must not add values in another unit and has no token to list the sensors with.
    private static async Task AnswerUnitsAsync(ReadRequest request)
    {
        request.Given.RefuseAllBut("sensor");
        List<string> sensors = [.. request.Given.All("sensor").Where(request.Store.Knows)];
        Dictionary<string, string> units = [];
        if (sensors.Count > 0)
        {
            Reading reading = await request.OpenAsync();
            if (request.Notes.Count > 0)
            {
                throw new RefusedException(
                    Refusal.Busy,
                    "The catalog's latest changes still wait in the spool.",
                    "Ask again later."
                );
            }

            units = await reading.UnitsAsync(sensors, request.Cancel);
        }

        await request.Http.Response.WriteAsJsonAsync(units);
    }

    private static Task SendAsync(ReadRequest request, Answer answer, AnswerFormat format)
    {
        request.Http.Response.ContentType = format.MediaType;
        return format.WriteAsync(answer, request.Http.Response.Body, request.Cancel);
    }

    private static Task DescribeAsync(HttpContext http) =>
        Results
            .Stream(typeof(ReadRoutes).Assembly.GetManifestResourceStream("openapi.json")!, "application/json")
            .ExecuteAsync(http);
}
