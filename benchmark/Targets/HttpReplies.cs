namespace SciTS.Benchmark.Targets;

internal static class HttpReplies
{
    private const int LongestQuotedError = 300;

    /// <summary>Returns when the headers of a successful reply have come.</summary>
    /// <exception cref="HttpRequestException">With the start of the body of any other reply.</exception>
    public static async Task<HttpResponseMessage> SendCheckedAsync(this HttpClient http, HttpRequestMessage request, CancellationToken cancel)
    {
        HttpResponseMessage reply = await http.SendAsync(request, HttpCompletionOption.ResponseHeadersRead, cancel);
        if (reply.IsSuccessStatusCode)
        {
            return reply;
        }

        using (reply)
        {
            string body = (await reply.Content.ReadAsStringAsync(cancel)).Trim();
            throw new HttpRequestException(
                $"HTTP {(int)reply.StatusCode}: {body[..Math.Min(body.Length, LongestQuotedError)]}",
                null,
                reply.StatusCode
            );
        }
    }
}
