using System.Threading.Channels;
using ClickHouse.Driver;
using Microsoft.AspNetCore.Http;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Http;

/// <summary>A request that has its turn.</summary>
/// <param name="Cancel">Is set when the client has gone, or the time is up.</param>
internal sealed record ReadRequest(
    HttpContext Http,
    Parameters Given,
    IReadableStore Store,
    ICollection<string> Notes,
    CancellationToken Cancel
)
{
    public async Task<Reading> OpenAsync() => new(Store, await Store.OpenAsync(Given.Fresh, Notes, Cancel), Notes);
}

/// <summary>
/// What all requests that read the store share: taking turns, the time limit, the notes, and words for ClickHouse's
/// failures.
/// </summary>
internal sealed class ReadRequests(IReadableStore store)
{
    private const int TimeoutExceeded = 159;
    private const int TooSlow = 160;
    private const int MemoryLimitExceeded = 241;
    private const int AllConnectionTriesFailed = 279;
    private const int AllReplicasAreStale = 369;
    private const string AskForLess =
        "Ask for a shorter window or fewer sensors, or for buckets of whole minutes or hours, which rollups answer.";

    // Holds an item for each request that runs.
    private readonly Channel<bool> running = Channel.CreateBounded<bool>(QueryLimits.AtOnce);

    public RequestDelegate Serve(Func<ReadRequest, Task> work) =>
        async http =>
        {
            List<string> notes = [];
            http.Response.OnStarting(() =>
            {
                http.Response.Headers[NoteHeader.Name] = notes.Select(NoteHeader.Encode).ToArray();
                return Task.CompletedTask;
            });
            await TakeTurnAsync(http.RequestAborted);
            try
            {
                await RunAsync(work, http, await RequestParameters.ReadAsync(http.Request, http.RequestAborted), notes);
            }
            finally
            {
                running.Reader.TryRead(out _);
            }
        };

    private async Task TakeTurnAsync(CancellationToken aborted)
    {
        using CancellationTokenSource patience = aborted.OrAfter(QueryLimits.WaitForTurn);
        try
        {
            await running.Writer.WriteAsync(true, patience.Token);
        }
        catch (OperationCanceledException) when (!aborted.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.Busy,
                $"The store runs {QueryLimits.AtOnce} queries at once, "
                    + $"and this one's turn did not come in {Durations.Format(QueryLimits.WaitForTurn)}.",
                "Ask again later."
            );
        }
    }

    private async Task RunAsync(Func<ReadRequest, Task> work, HttpContext http, Parameters given, List<string> notes)
    {
        CancellationToken aborted = http.RequestAborted;

        // ClickHouse's own limit is for one statement, and does not free the turn of a client that has stopped reading.
        using CancellationTokenSource limit = aborted.OrAfter(store.QueryTime);
        try
        {
            await work(new ReadRequest(http, given, store, notes, limit.Token));
        }
        catch (Exception error)
            when (!aborted.IsCancellationRequested
                && (error is OperationCanceledException || ClickHouseSession.IsFailure(error))
            )
        {
            throw Explain(error, limit.IsCancellationRequested);
        }
    }

    private RefusedException Explain(Exception error, bool late) =>
        (late ? TimeoutExceeded : (error as ClickHouseServerException)?.ErrorCode) switch
        {
            TimeoutExceeded or TooSlow => new RefusedException(
                Refusal.TooLarge,
                $"The query takes longer than the {Durations.Format(store.QueryTime)} that one may.",
                $"{AskForLess} The setting 'limits.query_time' raises the limit."
            ),
            MemoryLimitExceeded => new RefusedException(
                Refusal.TooLarge,
                "The query needs more memory than ClickHouse has.",
                AskForLess
            ),
            AllConnectionTriesFailed or AllReplicasAreStale => new RefusedException(
                Refusal.StoreAway,
                $"A shard that the query needs cannot be reached. {store.Trouble}".TrimEnd(),
                "Ask again when it is back. 'scits doctor' checks each shard."
            ),
            _ => new RefusedException(
                Refusal.StoreAway,
                $"ClickHouse did not answer the query: {Printable.Shorten(error.GetBaseException().Message, 400)}",
                "Ask again in a moment. The store's /health says how ClickHouse is."
            ),
        };
}
