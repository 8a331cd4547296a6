using System.Net;
using System.Net.Http.Headers;
using System.Net.Http.Json;
using System.Runtime.CompilerServices;
using System.Text.Json;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>Calls the HTTP routes of our own store, with the tokens from the environment.</summary>
internal sealed class ScitsConnection(ServerAddress address) : IDisposable
{
    public const string ReadVariable = "SCITS_READ_TOKEN";
    public const string WriteVariable = "SCITS_WRITE_TOKEN";

    private readonly HttpClient http = HttpClients.For(address);

    public async Task<JsonElement> GetAsync(string path, CancellationToken cancel)
    {
        using HttpResponseMessage reply = await CallAsync(HttpMethod.Get, path, null, ReadVariable, cancel);
        return await reply.Content.ReadFromJsonAsync<JsonElement>(cancel);
    }

    /// <summary>Calls a route that needs the write token and changes nothing.</summary>
    public async Task CheckWriteTokenAsync(CancellationToken cancel)
    {
        using HttpResponseMessage reply = await CallAsync(
            HttpMethod.Get,
            "api/v1/checkpoint?source=bench",
            null,
            WriteVariable,
            cancel
        );
    }

    public async Task WriteAsync(ReadOnlyMemory<byte> lines, CancellationToken cancel)
    {
        using HttpResponseMessage reply = await CallAsync(
            HttpMethod.Post,
            "write?precision=ms",
            new ReadOnlyMemoryContent(lines),
            WriteVariable,
            cancel
        );
    }

    /// <summary>Returns when everything that was acknowledged is in ClickHouse.</summary>
    public async Task FlushAsync(CancellationToken cancel)
    {
        string path = "api/v1/flush";
        while (true)
        {
            using HttpResponseMessage reply = await CallAsync(HttpMethod.Post, path, null, WriteVariable, cancel);
            JsonElement state = await reply.Content.ReadFromJsonAsync<JsonElement>(cancel);
            if (state.GetProperty("unsent_bytes").GetInt64() == 0)
            {
                return;
            }

            path = $"api/v1/flush?position={state.GetProperty("position")}";
        }
    }

    /// <returns>False if a sensor is not known.</returns>
    public async Task<bool> TryQueryAsync(
        string route,
        Dictionary<string, object> options,
        Action<string> onLine,
        CancellationToken cancel
    )
    {
        options["format"] = "csv";
        try
        {
            var body = JsonContent.Create(options);
            await foreach (string line in LinesAsync(HttpMethod.Post, $"api/v1/query/{route}", body, cancel))
            {
                onLine(line);
            }

            return true;
        }
        catch (HttpRequestException error) when (error.StatusCode == HttpStatusCode.NotFound)
        {
            return false;
        }
    }

    /// <summary>Reads the lines of a CSV reply, without its header.</summary>
    public async IAsyncEnumerable<string> LinesAsync(
        HttpMethod method,
        string path,
        HttpContent? body,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        using HttpResponseMessage reply = await CallAsync(method, path, body, ReadVariable, cancel);
        ThrowIfBehindSpool(reply);
        using var reader = new StreamReader(await reply.Content.ReadAsStreamAsync(cancel));
        await reader.ReadLineAsync(cancel);
        while (await reader.ReadLineAsync(cancel) is { } line)
        {
            yield return line;
        }
    }

    public void Dispose() => http.Dispose();

    // An answer whose note says that it lacks acknowledged samples counts as a failure.
    private static void ThrowIfBehindSpool(HttpResponseMessage reply)
    {
        if (!reply.Headers.TryGetValues("SciTS-Note", out IEnumerable<string>? notes))
        {
            return;
        }

        foreach (string note in notes.Select(Uri.UnescapeDataString))
        {
            if (note.Contains("spool", StringComparison.Ordinal))
            {
                throw new IOException(note);
            }
        }
    }

    private async Task<HttpResponseMessage> CallAsync(
        HttpMethod method,
        string path,
        HttpContent? body,
        string tokenVariable,
        CancellationToken cancel
    )
    {
        using var request = new HttpRequestMessage(method, path) { Content = body };
        if (Environment.GetEnvironmentVariable(tokenVariable) is { Length: > 0 } token)
        {
            request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", token.Trim());
        }

        return await http.SendCheckedAsync(request, cancel);
    }
}
