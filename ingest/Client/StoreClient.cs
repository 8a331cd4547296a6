using System.Buffers;
using System.Net.Http.Headers;
using System.Net.Http.Json;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Http;
using SciTS.Ingest.Serving;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Client;

/// <summary>A running <c>scits serve</c>, as the other commands reach it.</summary>
public sealed class StoreClient : ISampleSink, IDisposable
{
    public const string DefaultUrl = "http://127.0.0.1:8480";

    private readonly HttpClient http;
    private readonly ServerAddress address;
    private readonly ArrayBufferWriter<byte> encoded = new();

    public StoreClient(ServerAddress address, string? token)
    {
        this.address = address;
        http = HttpClients.For(address);
        if (token is not null)
        {
            http.DefaultRequestHeaders.Authorization = new AuthenticationHeaderValue("Bearer", token);
        }
    }

    public static JsonSerializerOptions Json => ApiJson.Options;

    /// <summary>
    /// One call at a time. When the answer is lost, the refusal is <see cref="Refusal.StoreAway"/> although the
    /// delivery may be stored.
    /// </summary>
    public async Task WriteAsync(Delivery delivery, CancellationToken cancel)
    {
        encoded.ResetWrittenCount();
        DeliveryCodec.Encode(delivery, encoded);
        var body = new ReadOnlyMemoryContent(encoded.WrittenMemory)
        {
            Headers = { ContentType = new(DeliveryCodec.MediaType) },
        };
        using HttpResponseMessage reply = await SendAsync(HttpMethod.Post, Routes.Deliveries, body, cancel);
    }

    public async Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        (
            await AskAsync<CheckpointReply>(
                HttpMethod.Get,
                $"{Routes.Checkpoint}?source={Uri.EscapeDataString(source)}",
                cancel
            )
        ).Value;

    /// <summary>
    /// Waits a few seconds for what has been acknowledged to reach ClickHouse, and says how much has not.
    /// </summary>
    /// <param name="position">From an earlier reply, so that what others have written since is not waited for.</param>
    public Task<FlushReply> FlushAsync(long? position, CancellationToken cancel) =>
        AskAsync<FlushReply>(
            HttpMethod.Post,
            position is null ? Routes.Flush : $"{Routes.Flush}?position={position}",
            cancel
        );

    /// <summary>The units of those of these sensors that have one.</summary>
    public async Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel)
    {
        var body = JsonContent.Create(new { sensor = sensors });
        using HttpResponseMessage reply = await SendAsync(HttpMethod.Post, Routes.Units, body, cancel);
        return await ReadAsync<Dictionary<string, string>>(reply, cancel) ?? throw Stranger(reply);
    }

    public Task<SqlLogin> SqlLoginAsync(CancellationToken cancel) =>
        AskAsync<SqlLogin>(HttpMethod.Get, Routes.SqlLogin, cancel);

    /// <summary>The status of each source that runs inside the store, by its name.</summary>
    public Task<Dictionary<string, JsonElement>> SourcesAsync(CancellationToken cancel) =>
        AskAsync<Dictionary<string, JsonElement>>(HttpMethod.Get, Routes.Sources, cancel);

    public void Dispose() => http.Dispose();

    internal async Task<T> AskAsync<T>(HttpMethod method, string path, CancellationToken cancel)
    {
        using HttpResponseMessage reply = await SendAsync(method, path, body: null, cancel);
        return await ReadAsync<T>(reply, cancel) ?? throw Stranger(reply);
    }

    /// <summary>Returns when the headers of a successful reply have come.</summary>
    /// <exception cref="RefusedException">The server said no, or is not there.</exception>
    internal async Task<HttpResponseMessage> SendAsync(
        HttpMethod method,
        string path,
        HttpContent? body,
        CancellationToken cancel
    )
    {
        using var request = new HttpRequestMessage(method, path) { Content = body };
        HttpResponseMessage reply;
        try
        {
            reply = await http.SendAsync(request, HttpCompletionOption.ResponseHeadersRead, cancel);
        }
        catch (HttpRequestException error)
        {
            throw Away(error);
        }

        if (reply.IsSuccessStatusCode)
        {
            return reply;
        }

        using (reply)
        {
            throw await ReadAsync<ApiError>(reply, cancel) is { } refusal
                ? new RefusedException(refusal.Code, refusal.Error, refusal.Remedy)
                : Stranger(reply);
        }
    }

    internal async Task<T?> ReadAsync<T>(HttpResponseMessage reply, CancellationToken cancel)
    {
        try
        {
            return await reply.Content.ReadFromJsonAsync<T>(ApiJson.Options, cancel);
        }
        catch (JsonException)
        {
            return default;
        }
        catch (Exception error) when (error is IOException or HttpRequestException)
        {
            throw Away(error);
        }
    }

    private ScitsException Away(Exception error)
    {
        if (error is HttpRequestException { HttpRequestError: HttpRequestError.SecureConnectionError })
        {
            return new InputException(
                $"No secure connection to {address} can be made: {error.GetBaseException().Message}",
                "Check that it serves TLS. To trust a certificate of your own, "
                    + $"end the URL with ?{HttpClients.CertificateOption}=FILE."
            );
        }

        return new RefusedException(
            Refusal.StoreAway,
            $"No store answers at {address}: {error.GetBaseException().Message}",
            "Start it with 'scits serve', or name it with --url, beginning with https:// if it serves TLS."
        );
    }

    internal RunException Stranger(HttpResponseMessage reply) =>
        new(
            $"{address} answers with HTTP {(int)reply.StatusCode}, and not as SciTS does.",
            "Give --url the address that 'scits serve' prints."
        );
}
