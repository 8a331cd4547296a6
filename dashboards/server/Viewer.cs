using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using System.Threading.Channels;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Dashboards;

/// <summary>The built-in viewer's routes. They serve its own page only, and are no part of the API.</summary>
public sealed partial class Viewer
{
    private const int MaxConcurrentQueries = 6;
    private const int MaxBodyBytes = 1 << 20;

    private const string ContentSecurityPolicy =
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private static readonly TimeSpan TimeLimit = TimeSpan.FromMinutes(1);

    private static readonly JsonSerializerOptions Json = new(JsonSerializerDefaults.Web)
    {
        NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
        Converters = { new JsonStringEnumConverter(JsonNamingPolicy.CamelCase) },
    };

    private readonly Func<CancellationToken, Task<ClickHouseSession>> openStore;

    // Holds an item for each request that runs. The API has turns of its own, so that neither can starve the other.
    private readonly Channel<bool> running = Channel.CreateBounded<bool>(MaxConcurrentQueries);

    private Viewer(Func<CancellationToken, Task<ClickHouseSession>> openStore) => this.openStore = openStore;

    /// <param name="open">For the page itself, which must load before anybody can sign in.</param>
    /// <param name="reading">Needs the read token.</param>
    /// <param name="openStore">Gives a shared, read-only session.</param>
    public static void Map(
        IEndpointRouteBuilder open,
        IEndpointRouteBuilder reading,
        Func<CancellationToken, Task<ClickHouseSession>> openStore
    )
    {
        // The paths and parameters of dashboards are Grafana's, so that their links work in both.
        open.MapGet("/", File("index.html", "text/html"));
        open.MapGet("/d/{uid}/{slug?}", File("index.html", "text/html"));
        open.MapGet("/viewer/viewer.js", File("viewer.js", "text/javascript"));
        open.MapGet("/viewer/viewer.css", File("viewer.css", "text/css"));
        open.MapGet("/viewer/icon.svg", File("icon.svg", "image/svg+xml"));

        var viewer = new Viewer(openStore);
        string layouts = JsonSerializer.Serialize(Dashboard.All.Select(dashboard => dashboard.Layout));
        reading.MapGet("/viewer/dashboards", http => Results.Text(layouts, "application/json").ExecuteAsync(http));
        reading.MapPost("/viewer/{uid}/variables", viewer.Serve((view, _, cancel) => view.ChooseAsync(cancel)));
        reading.MapPost("/viewer/{uid}/annotations", viewer.Serve((view, _, cancel) => view.AnnotationsAsync(cancel)));
        reading.MapPost(
            "/viewer/{uid}/panels/{id:int:min(0)}",
            viewer.Serve(
                (view, http, cancel) =>
                    view.PanelAsync(int.Parse((string)http.GetRouteValue("id")!, provider: null), cancel)
            )
        );
    }

    private static RequestDelegate File(string name, string mediaType)
    {
        byte[] content = Dashboard.Resource(name);
        return http =>
        {
            http.Response.Headers.ContentSecurityPolicy = ContentSecurityPolicy;
            return Results.Bytes(content, $"{mediaType}; charset=utf-8").ExecuteAsync(http);
        };
    }

    private static async Task<ViewRequest> ReadAsync(HttpRequest request, CancellationToken cancel)
    {
        const string Shape =
            """Send {"from": MILLISECONDS, "to": MILLISECONDS, "variables": {"NAME": ["VALUE"]}}, with its length.""";
        if (request.ContentLength is null or > MaxBodyBytes)
        {
            throw new RefusedException(Refusal.TooLarge, "A viewer's request may have up to 1 MiB.", Shape);
        }

        try
        {
            return await JsonSerializer.DeserializeAsync<ViewRequest>(request.Body, Json, cancel)
                ?? throw new JsonException("It is null.");
        }
        catch (JsonException error)
        {
            throw new InputException($"The request cannot be read: {error.Message}", Shape);
        }
    }

    private static ScitsException Explain(Exception error, bool timedOut)
    {
        if (timedOut)
        {
            return new RefusedException(
                Refusal.Busy,
                $"ClickHouse has not answered within {Durations.Format(TimeLimit)}.",
                "Choose a shorter range or fewer sensors, or wait until it is less busy."
            );
        }

        // ClickHouse's message goes on to quote the query, which is left out.
        string cause = Cause().Match(error.GetBaseException().Message).Groups[1].Value;
        if (ClickHouseErrors.CodeOf(error) == ClickHouseErrors.ThrowIf)
        {
            return new InputException($"{cause.TrimEnd('.')}.", "");
        }

        return new RefusedException(
            Refusal.StoreAway,
            $"ClickHouse did not answer the query: {cause}",
            "The store's /health says how it is."
        );
    }

    [GeneratedRegex(@"^(?:Code: \d+\. DB::Exception: )?(.{0,300}?)(?:: while |: In scope |\n|$|(?<=.{300}))")]
    private static partial Regex Cause();

    private RequestDelegate Serve<T>(Func<DashboardView, HttpContext, CancellationToken, Task<T>> ask) =>
        async http =>
        {
            Dashboard dashboard = Dashboard.Named((string)http.GetRouteValue("uid")!);
            ViewRequest request = await ReadAsync(http.Request, http.RequestAborted);
            using CancellationTokenSource limit = http.RequestAborted.OrAfter(TimeLimit);
            T answer;
            try
            {
                await running.Writer.WriteAsync(true, limit.Token);
                try
                {
                    answer = await ask(
                        new DashboardView(dashboard, request, await openStore(limit.Token)),
                        http,
                        limit.Token
                    );
                }
                finally
                {
                    running.Reader.TryRead(out _);
                }
            }
            catch (Exception error)
                when (ClickHouseErrors.IsFailureOrTimeout(error) && !http.RequestAborted.IsCancellationRequested)
            {
                throw Explain(error, limit.IsCancellationRequested);
            }

            await http.Response.WriteAsJsonAsync(answer, Json, http.RequestAborted);
        };
}
