using System.Buffers;
using System.Net.Http.Headers;
using System.Net.Http.Json;
using System.Net.Sockets;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Files;
using SciTS.Core.Recording;
using SciTS.Core.Servers;

namespace SciTS.Client;

/// <summary>A running <c>scits serve</c>, as the other commands reach it.</summary>
public sealed class StoreClient : IRemoteStore, IDisposable
{
    public const string DefaultUrl = "http://127.0.0.1:8480";

    private static readonly TimeSpan ProgressPeriod = TimeSpan.FromSeconds(10);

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

    /// <summary>
    /// Takes one call at a time. When the reply is lost, the refusal is <see cref="Refusal.StoreAway"/>, although the
    /// delivery may have been stored.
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

    public async Task<string?> CheckpointAsync(string source, CancellationToken cancel)
    {
        string path = $"{Routes.Checkpoint}?source={Uri.EscapeDataString(source)}";
        CheckpointReply reply = await AskAsync<CheckpointReply>(HttpMethod.Get, path, body: null, cancel);
        return reply.Value;
    }

    public Task<FlushReply> FlushAsync(long? position, CancellationToken cancel)
    {
        string path = position is null ? Routes.Flush : $"{Routes.Flush}?position={position}";
        return AskAsync<FlushReply>(HttpMethod.Post, path, body: null, cancel);
    }

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken cancel) =>
        AskAsync<Dictionary<string, string>>(
            HttpMethod.Post,
            Routes.Units,
            JsonContent.Create(new { sensor = sensors }),
            cancel
        );

    public Task<ImportCounts> ImportCountsAsync(long run, CancellationToken cancel) =>
        AskAsync<ImportCounts>(HttpMethod.Get, $"{Routes.ImportCounts}?run={run}", body: null, cancel);

    public Task<List<ulong>> ImportOriginsAsync(CancellationToken cancel) =>
        AskAsync<List<ulong>>(HttpMethod.Get, Routes.ImportOrigins, body: null, cancel);

    public Task<SqlLogin> SqlLoginAsync(CancellationToken cancel) =>
        AskAsync<SqlLogin>(HttpMethod.Get, Routes.SqlLogin, body: null, cancel);

    /// <summary>Gives the status of each source that runs inside the store, by its name.</summary>
    public Task<Dictionary<string, JsonElement>> SourcesAsync(CancellationToken cancel) =>
        AskAsync<Dictionary<string, JsonElement>>(HttpMethod.Get, Routes.Sources, body: null, cancel);

    /// <summary>Copies a backup of the store into a stream, without verifying it.</summary>
    public async Task DownloadBackupAsync(
        Stream destination,
        bool spoolOnly,
        IDisplay display,
        CancellationToken cancel
    )
    {
        string path = spoolOnly ? $"{Routes.Backup}?spool_only=true" : Routes.Backup;
        using HttpResponseMessage reply = await SendAsync(HttpMethod.Post, path, body: null, cancel);
        Stream body = await reply.Content.ReadAsStreamAsync(cancel);

        long bytes = 0;
        void ShowProgress(object? state) => display.Say($"backing up: {Interlocked.Read(ref bytes) / 1e6:0} MB so far");
        await using var progress = new Timer(ShowProgress, null, ProgressPeriod, ProgressPeriod);
        try
        {
            await foreach (ReadOnlyMemory<byte> chunk in body.ReadChunksAsync(long.MaxValue, cancel))
            {
                await destination.WriteAsync(chunk, cancel);
                Interlocked.Add(ref bytes, chunk.Length);
            }
        }
        catch (IOException error) when (error is HttpIOException || error.InnerException is SocketException)
        {
            throw new RunException(
                "The store broke the backup off.",
                "Its log has the cause. Nothing was kept; run the backup again."
            );
        }
    }

    public void Dispose() => http.Dispose();

    /// <summary>Returns when the headers of a successful reply have come.</summary>
    /// <exception cref="RefusedException">The server has refused the request, or is not there.</exception>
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
            throw Unreachable(error);
        }

        if (reply.IsSuccessStatusCode)
        {
            return reply;
        }

        using (reply)
        {
            ApiError refusal = await ReadJsonAsync<ApiError>(reply, cancel);
            throw new RefusedException(refusal.Code, refusal.Error, refusal.Remedy);
        }
    }

    internal async Task<T> ReadJsonAsync<T>(HttpResponseMessage reply, CancellationToken cancel)
    {
        try
        {
            return await reply.Content.ReadFromJsonAsync<T>(ApiJson.Options, cancel) ?? throw NotSciTS(reply);
        }
        catch (JsonException)
        {
            throw NotSciTS(reply);
        }
        catch (Exception error) when (error is IOException or HttpRequestException)
        {
            throw Unreachable(error);
        }
    }

    internal RunException NotSciTS(HttpResponseMessage reply) =>
        new(
            $"{address} answers with HTTP {(int)reply.StatusCode}, and not as SciTS does.",
            "Give --url the address that 'scits serve' prints."
        );

    internal async Task<T> AskAsync<T>(HttpMethod method, string path, HttpContent? body, CancellationToken cancel)
    {
        using HttpResponseMessage reply = await SendAsync(method, path, body, cancel);
        return await ReadJsonAsync<T>(reply, cancel);
    }

    private ScitsException Unreachable(Exception error)
    {
        string cause = error.GetBaseException().Message;
        if (error is HttpRequestException { HttpRequestError: HttpRequestError.SecureConnectionError })
        {
            return new InputException(
                $"No secure connection to {address} can be made: {cause}",
                "Check that it serves TLS. To trust a certificate of your own, "
                    + $"end the URL with ?{HttpClients.CertificateOption}=FILE."
            );
        }

        return new RefusedException(
            Refusal.StoreAway,
            $"No store answers at {address}: {cause}",
            "Start it with 'scits serve', or name it with --url, beginning with https:// if it serves TLS."
        );
    }
}
