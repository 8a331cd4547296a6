using System.Collections.Concurrent;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Server.Monitoring;

namespace SciTS.Server.Http;

/// <summary>
/// Turns every failed request into a JSON error, counts it, and logs it unless one like it was logged lately.
/// </summary>
internal sealed class ErrorReplies(ServerMetrics metrics, ILogger logger)
{
    private const long QuietMilliseconds = 60_000;
    private const int MaxLoggedLength = 500;

    private readonly ConcurrentDictionary<Refusal, long> quietUntil = [];

    public async Task InvokeAsync(HttpContext context, RequestDelegate next)
    {
        try
        {
            await next(context);
            if (
                !context.Response.HasStarted
                && context.Response.StatusCode is StatusCodes.Status404NotFound or StatusCodes.Status405MethodNotAllowed
            )
            {
                var noRoute = new RefusedException(
                    Refusal.NotFound,
                    $"No route takes {context.Request.Method} at this path.",
                    $"See /{Routes.OpenApi}."
                );
                await WriteAsync(context, noRoute, context.Response.StatusCode);
            }
        }
        catch (Exception error)
            when (context.RequestAborted.IsCancellationRequested && error is OperationCanceledException or IOException)
        {
            // The client has gone, and knows that it got no answer.
            context.Abort();
        }
        catch (Exception error)
        {
            RefusedException refusal = AsRefusal(error);
            Report(context, refusal);
            if (context.Response.HasStarted)
            {
                // A reply that is merely ended would look whole.
                context.Abort();
                return;
            }

            context.Response.Headers.Remove("Content-Disposition");
            await WriteAsync(context, refusal, StatusOf(refusal.Cause));
        }
    }

    // Telegraf drops a batch on any 4xx and keeps it on 503, so nothing that may pass is a 429.
    private static int StatusOf(Refusal cause) =>
        cause switch
        {
            Refusal.Invalid => StatusCodes.Status400BadRequest,
            Refusal.Unauthorized => StatusCodes.Status401Unauthorized,
            Refusal.OtherOrigin => StatusCodes.Status403Forbidden,
            Refusal.NotFound => StatusCodes.Status404NotFound,
            Refusal.CheckpointMoved => StatusCodes.Status409Conflict,
            Refusal.TooLarge => StatusCodes.Status413PayloadTooLarge,
            Refusal.TooManySensors or Refusal.Collision => StatusCodes.Status422UnprocessableEntity,
            Refusal.Fault => StatusCodes.Status500InternalServerError,
            _ => StatusCodes.Status503ServiceUnavailable,
        };

    private static Task WriteAsync(HttpContext context, RefusedException refusal, int status)
    {
        context.Response.StatusCode = status;
        if (status == StatusCodes.Status503ServiceUnavailable)
        {
            context.Response.Headers.RetryAfter = "5";
        }
        else if (status == StatusCodes.Status401Unauthorized)
        {
            context.Response.Headers.WWWAuthenticate = "Bearer";
        }

        return context.Response.WriteAsJsonAsync(new ApiError(refusal.Cause, refusal.Problem, refusal.Remedy));
    }

    private RefusedException AsRefusal(Exception error)
    {
        switch (error)
        {
            case RefusedException refusal:
                return refusal;
            case InputException input:
                return new(Refusal.Invalid, input.Problem, input.Remedy);
            case BadHttpRequestException { StatusCode: StatusCodes.Status413PayloadTooLarge }:
                return WriteLimits.BodyTooLarge();
            case BadHttpRequestException { StatusCode: StatusCodes.Status408RequestTimeout }:
                return new(Refusal.Busy, "The body arrived too slowly.", "Send it again.");
            case BadHttpRequestException or InvalidDataException:
                return new(Refusal.Invalid, $"The request cannot be read: {error.Message}", "Send it again, whole.");
            default:
                logger.RequestFaulted(error);
                return new(
                    Refusal.Fault,
                    "The store has failed to handle this request.",
                    "Its log has the details. Please report them."
                );
        }
    }

    private void Report(HttpContext context, RefusedException refusal)
    {
        metrics.CountRefusal(refusal.Cause);
        if (Environment.TickCount64 < quietUntil.GetValueOrDefault(refusal.Cause))
        {
            return;
        }

        quietUntil[refusal.Cause] = Environment.TickCount64 + QuietMilliseconds;

        // The query string is left out, because it may hold a token.
        string problem = Printable.Shorten(refusal.Problem, MaxLoggedLength);
        logger.RequestRefused(context.Request.Path.ToUriComponent(), context.Connection.RemoteIpAddress, problem);
    }
}
