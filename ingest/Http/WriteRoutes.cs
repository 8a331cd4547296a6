using System.Collections.Concurrent;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.LineProtocol;
using SciTS.Ingest.Serving;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Http;

/// <summary>The ways into the spool. Success is always 204, and comes only once the request is on disk.</summary>
internal sealed class WriteRoutes(Pipeline pipeline, long maxSensors) : IDisposable
{
    private const int LargestKeptBatch = 1 << 17;
    private const int MostKeptBatches = 4;

    private static readonly TimeSpan FlushWait = TimeSpan.FromSeconds(3);

    private readonly BodySlots slots = new();
    private readonly ConcurrentQueue<Delivery> spare = [];

    public void Map(IEndpointRouteBuilder writing)
    {
        writing.MapPost("write", context => WriteLinesAsync(context, keepsGoodLines: true));
        writing.MapPost("api/v2/write", context => WriteLinesAsync(context, keepsGoodLines: false));
        writing.MapPost(Routes.Deliveries, WriteDeliveryAsync);
        writing.MapGet(Routes.Checkpoint, AnswerCheckpointAsync);
        writing.MapPost(Routes.Flush, FlushAsync);
    }

    public void Dispose() => slots.Dispose();

    private static long UnitOf(HttpRequest request) =>
        $"{request.Query["precision"]}" switch
        {
            "" => 1,
            var word when Precision.Units.TryGetValue(word, out long unit) => unit,
            _ => throw new RefusedException(
                Refusal.Invalid,
                "The precision is not known.",
                "Use ns, us, ms, s, m or h."
            ),
        };

    /// <param name="keepsGoodLines">
    /// InfluxDB 1.x stores the good lines beside ones that it cannot parse, and 2.x does not.
    /// </param>
    private async Task WriteLinesAsync(HttpContext context, bool keepsGoodLines)
    {
        long unit = UnitOf(context.Request);
        using RequestBody body = await ReadAsync(context);
        (LineBatch lines, Entry? entry) = WithBatch(delivery =>
        {
            var batch = new LineBatch(delivery, pipeline.Spool.Sensors, maxSensors);
            batch.Read(body.Bytes, unit, Timestamps.Now);
            body.Drop();
            bool isStored = delivery.Samples.Count > 0 && (keepsGoodLines || batch.Cause != Refusal.Invalid);
            return (batch, isStored ? new Entry(delivery, batch.Receipt) : null);
        });
        using (entry)
        {
            if (entry is not null)
            {
                await pipeline.Spool.AppendAsync(entry);
            }
        }

        if (lines.Cause is { } cause)
        {
            // Telegraf looks for these two phrases, to know that sending it again would not help.
            pipeline.Counters.LinesRefused.Add(lines.BadLines);
            throw new RefusedException(
                cause,
                $"{(entry is null ? "" : "partial write: ")}{(cause == Refusal.Invalid ? "unable to parse" : "refused")} "
                    + $"{lines.Problems}.",
                entry is null
                    ? "Nothing was stored. Correct the request, and send it again."
                    : "The other lines were stored. Correct these, and send only them again."
            );
        }

        context.Response.StatusCode = StatusCodes.Status204NoContent;
    }

    private async Task WriteDeliveryAsync(HttpContext context)
    {
        using RequestBody body = await ReadAsync(context);
        using Entry entry = WithBatch(delivery =>
        {
            try
            {
                DeliveryCodec.Decode(body.Bytes, delivery);
                body.Drop();
                return pipeline.Spool.Prepare(delivery);
            }
            catch (InvalidDataException error)
            {
                throw new RefusedException(
                    Refusal.Invalid,
                    $"The body is not a delivery. {error.Message}",
                    "Use a scits that is no newer than the server."
                );
            }
        });
        await pipeline.Spool.AppendAsync(entry);
        context.Response.StatusCode = StatusCodes.Status204NoContent;
    }

    private async Task AnswerCheckpointAsync(HttpContext context)
    {
        string? value = await pipeline.Spool.CheckpointAsync(
            $"{context.Request.Query["source"]}",
            context.RequestAborted
        );
        await context.Response.WriteAsJsonAsync(new CheckpointReply(value), ApiJson.Options);
    }

    private async Task FlushAsync(HttpContext context)
    {
        long position = pipeline.Spool.End.Position;
        if (context.Request.Query["position"] is { Count: > 0 } given && !long.TryParse(given, out position))
        {
            throw new RefusedException(
                Refusal.Invalid,
                "The position is not a number.",
                "Give the one from an earlier reply, or none."
            );
        }

        await pipeline.FlushAsync(position, FlushWait, context.RequestAborted);
        long? retention = pipeline.Retention.TryGetValue(Tier.Raw, out TimeSpan kept) ? (long)kept.TotalSeconds : null;
        await context.Response.WriteAsJsonAsync(
            new FlushReply(
                position,
                pipeline.Queues.UnsentBytes(to: position),
                pipeline.Trouble,
                pipeline.Counters.SamplesSetAside.Value,
                retention
            ),
            ApiJson.Options
        );
    }

    private async Task<RequestBody> ReadAsync(HttpContext context)
    {
        await pipeline.WaitForRoomAsync(context.RequestAborted);
        var body = new RequestBody(slots);
        try
        {
            await body.ReadAsync(context.Request, context.RequestAborted);
            return body;
        }
        catch
        {
            body.Dispose();
            throw;
        }
    }

    private T WithBatch<T>(Func<Delivery, T> use)
    {
        Delivery delivery = spare.TryDequeue(out Delivery? kept) ? kept : new Delivery();
        T result = use(delivery);
        if (delivery.Samples.Capacity <= LargestKeptBatch && spare.Count < MostKeptBatches)
        {
            delivery.Clear();
            spare.Enqueue(delivery);
        }

        return result;
    }
}
