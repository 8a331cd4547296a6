using System.Text.Json;

namespace SciTS.Benchmark.Targets;

/// <summary>Turns an HTTP error into an exception that quotes the server's cause.</summary>
internal static class HttpReplies
{
    private const int MaxQuotedError = 300;

    /// <summary>Returns when the headers of a successful reply have come.</summary>
    /// <exception cref="HttpRequestException">The reply is not a success. The message has its cause.</exception>
    public static async Task<HttpResponseMessage> SendCheckedAsync(
        this HttpClient http,
        HttpRequestMessage request,
        CancellationToken cancel
    )
    {
        HttpResponseMessage reply = await http.SendAsync(request, HttpCompletionOption.ResponseHeadersRead, cancel);
        if (reply.IsSuccessStatusCode)
        {
            return reply;
        }

        using (reply)
        {
            string cause = CauseIn((await reply.Content.ReadAsStringAsync(cancel)).Trim());
            throw new HttpRequestException(
                $"HTTP {(int)reply.StatusCode}: {cause[..Math.Min(cause.Length, MaxQuotedError)]}",
                null,
                reply.StatusCode
            );
        }
    }

    // InfluxDB and the store put the cause under 'error'. The store's remedy is left out, because it is for its own
    // clients.
    private static string CauseIn(string body)
    {
        try
        {
            if (
                JsonElement.Parse(body) is { ValueKind: JsonValueKind.Object } json
                && json.TryGetProperty("error", out JsonElement error)
            )
            {
                return $"{error}";
            }

            return body;
        }
        catch (JsonException)
        {
            return body;
        }
    }
}
