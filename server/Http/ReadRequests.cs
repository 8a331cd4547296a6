using Microsoft.AspNetCore.Http;
using SciTS.Client.Formats;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Server.Corrections;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store.Queries;

namespace SciTS.Server.Http;

/// <summary>A request to read the store whose turn has come.</summary>
/// <param name="Cancel">Is cancelled when the client has gone, or the time is up.</param>
internal sealed record ReadRequest(
    HttpContext Http,
    QueryParameters Parameters,
    QueryEngine Engine,
    ICollection<string> Notes,
    CancellationToken Cancel
)
{
    public AnswerFormat ChooseFormat(IReadOnlyDictionary<string, AnswerFormat> formats) =>
        Parameters.One("format")?.Choice(formats) ?? AnswerFormat.Json;

    public Task SendAsync(Answer answer, AnswerFormat format)
    {
        Http.Response.ContentType = format.MediaType;
        return format.WriteAsync(answer, Http.Response.Body, Cancel);
    }
}

/// <summary>
/// What all requests that read the store share: the limit on how many run at once, the time limit, the notes, and the
/// words for ClickHouse's failures.
/// </summary>
internal sealed class ReadRequests(Pipeline pipeline, CorrectionRunner corrections, ServeSettings settings)
    : IDisposable
{
    private const string AskForLess =
        "Ask for a shorter window or fewer sensors, or for buckets of whole minutes or hours, which rollups answer.";

    private readonly SemaphoreSlim slots = new(QueryLimits.ConcurrentQueries);

    public RequestDelegate Serve(Func<ReadRequest, Task> answer) => http => ServeAsync(http, answer);

    public void Dispose() => slots.Dispose();

    private async Task ServeAsync(HttpContext http, Func<ReadRequest, Task> answer)
    {
        if (!await slots.WaitAsync(QueryLimits.QueueTimeout, http.RequestAborted))
        {
            throw new RefusedException(
                Refusal.Busy,
                $"The store runs {QueryLimits.ConcurrentQueries} queries at once, "
                    + $"and this one's turn did not come in {Durations.Format(QueryLimits.QueueTimeout)}.",
                "Ask again later."
            );
        }

        try
        {
            await AnswerAsync(http, await RequestParameters.ReadAsync(http.Request, http.RequestAborted), answer);
        }
        finally
        {
            slots.Release();
        }
    }

    private async Task AnswerAsync(HttpContext http, QueryParameters parameters, Func<ReadRequest, Task> answer)
    {
        List<string> notes = [];
        int? runningAtFirst = corrections.Running;
        http.Response.OnStarting(() =>
        {
            if ((runningAtFirst ?? corrections.Running) is { } correction)
            {
                notes.Add($"Correction {correction} is running, and this answer may show it half done.");
            }

            http.Response.Headers[NoteHeader.Name] = notes.Select(NoteHeader.Encode).ToArray();
            return Task.CompletedTask;
        });

        // ClickHouse's own limit is for one statement, and does not free the slot of a client that has stopped reading.
        using CancellationTokenSource timeout = http.RequestAborted.OrAfter(settings.QueryTime);
        try
        {
            var engine = new QueryEngine(pipeline, parameters.Fresh, notes);
            await answer(new ReadRequest(http, parameters, engine, notes, timeout.Token));
        }
        catch (Exception error)
            when (ClickHouseErrors.IsFailureOrTimeout(error) && !http.RequestAborted.IsCancellationRequested)
        {
            throw timeout.IsCancellationRequested ? TookTooLong() : Explain(error);
        }
    }

    private RefusedException TookTooLong() =>
        new(
            Refusal.TooLarge,
            $"The query takes longer than the {Durations.Format(settings.QueryTime)} that one may.",
            $"{AskForLess} The setting 'limits.query_time' raises the limit."
        );

    private RefusedException Explain(Exception error) =>
        ClickHouseErrors.CodeOf(error) switch
        {
            ClickHouseErrors.TimeoutExceeded or ClickHouseErrors.TooSlow => TookTooLong(),
            ClickHouseErrors.MemoryLimitExceeded => new RefusedException(
                Refusal.TooLarge,
                "The query needs more memory than ClickHouse has.",
                AskForLess
            ),
            ClickHouseErrors.AllConnectionTriesFailed or ClickHouseErrors.AllReplicasAreStale => new RefusedException(
                Refusal.StoreAway,
                $"A shard that the query needs cannot be reached. {pipeline.Failure}".TrimEnd(),
                "Ask again when it is back. 'scits doctor' checks each shard."
            ),
            _ => new RefusedException(
                Refusal.StoreAway,
                $"ClickHouse did not answer the query: {Printable.Shorten(error.GetBaseException().Message, 400)}",
                "Ask again in a moment. The store's /health says how ClickHouse is."
            ),
        };
}
