using System.Globalization;
using System.Net.Http.Headers;
using System.Runtime.CompilerServices;
using System.Text.Json;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>A series, or a chunk of one, in InfluxDB's answer.</summary>
internal readonly record struct InfluxSeries(JsonElement Json)
{
    public string? Name => Json.TryGetProperty("name", out JsonElement name) ? name.GetString() : null;

    public ulong Sensor => ulong.Parse(Tag("sensor_id") ?? "", CultureInfo.InvariantCulture);

    public IEnumerable<JsonElement> Rows =>
        Json.TryGetProperty("values", out JsonElement rows) ? rows.EnumerateArray() : [];

    public IEnumerable<(string Column, JsonElement Value)> FirstRow =>
        Json.GetProperty("columns")
            .EnumerateArray()
            .Select(column => column.ToString())
            .Zip(Rows.Take(1).SelectMany(row => row.EnumerateArray()));

    public string? Tag(string key)
    {
        if (Json.TryGetProperty("tags", out JsonElement tags) && tags.TryGetProperty(key, out JsonElement value))
        {
            return value.GetString();
        }

        return null;
    }
}

/// <summary>
/// Calls InfluxDB's HTTP routes. The official .NET clients are not used, because each serves one version and takes rows
/// only as objects or strings.
/// </summary>
internal sealed class InfluxConnection : IDisposable
{
    private readonly HttpClient http;

    /// <summary>A password without a user is a token, as versions 2 and 3 want it.</summary>
    public InfluxConnection(ServerAddress address)
    {
        http = HttpClients.For(address);
        if (address is { User: null, Password: { } token })
        {
            http.DefaultRequestHeaders.Authorization = new AuthenticationHeaderValue("Token", token);
        }
    }

    public async Task<string> VersionAsync(CancellationToken cancel)
    {
        using HttpResponseMessage reply = await SendAsync(HttpMethod.Get, "ping", null, cancel);
        await reply.Content.LoadIntoBufferAsync(1 << 20, cancel);
        if (!reply.Headers.TryGetValues("X-Influxdb-Version", out IEnumerable<string>? version))
        {
            throw new NotSupportedException("It answers, but not as InfluxDB does.");
        }

        return version.First();
    }

    public async Task WriteAsync(string database, ReadOnlyMemory<byte> lines, CancellationToken cancel)
    {
        using HttpResponseMessage reply = await SendAsync(
            HttpMethod.Post,
            $"write?db={database}&precision=ms",
            new ReadOnlyMemoryContent(lines),
            cancel
        );
    }

    public async IAsyncEnumerable<InfluxSeries> StreamAsync(
        string database,
        string query,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        string path = "query?chunked=true&epoch=ns";
        if (database.Length > 0)
        {
            path += $"&db={database}";
        }

        using HttpResponseMessage reply = await SendAsync(
            HttpMethod.Post,
            path,
            new FormUrlEncodedContent([new("q", query)]),
            cancel
        );
        await using Stream body = await reply.Content.ReadAsStreamAsync(cancel);

        // Version 3 sends no chunk at all for an answer without rows. A body that breaks off fails in the HTTP client.
        bool complete = true;
        await foreach (
            JsonElement chunk in JsonSerializer.DeserializeAsyncEnumerable<JsonElement>(
                body,
                topLevelValues: true,
                cancellationToken: cancel
            )
        )
        {
            // The status is sent before the query runs, so errors arrive inside a 200.
            ThrowIfError(chunk);
            complete = false;
            foreach (JsonElement result in chunk.GetProperty("results").EnumerateArray())
            {
                ThrowIfError(result);
                complete = !result.TryGetProperty("partial", out JsonElement partial) || !partial.GetBoolean();
                if (result.TryGetProperty("series", out JsonElement all))
                {
                    foreach (JsonElement series in all.EnumerateArray())
                    {
                        yield return new InfluxSeries(series);
                    }
                }
            }
        }

        if (!complete)
        {
            throw new IOException("InfluxDB's answer is cut off. Its max-row-limit may be set.");
        }
    }

    public ValueTask<List<InfluxSeries>> SeriesAsync(string database, string query, CancellationToken cancel) =>
        StreamAsync(database, query, cancel).ToListAsync(cancel);

    /// <summary>Calls a management route of version 2 or 3.</summary>
    public async Task<JsonElement> CallAsync(
        HttpMethod method,
        string path,
        HttpContent? content,
        CancellationToken cancel
    )
    {
        using HttpResponseMessage reply = await SendAsync(method, path, content, cancel);
        string body = await reply.Content.ReadAsStringAsync(cancel);
        return body.Length == 0 ? default : JsonSerializer.Deserialize<JsonElement>(body);
    }

    public void Dispose() => http.Dispose();

    private static void ThrowIfError(JsonElement part)
    {
        if (part.TryGetProperty("error", out JsonElement error))
        {
            throw new IOException($"InfluxDB: {error}");
        }
    }

    private async Task<HttpResponseMessage> SendAsync(
        HttpMethod method,
        string path,
        HttpContent? content,
        CancellationToken cancel
    )
    {
        using var request = new HttpRequestMessage(method, path) { Content = content };
        return await http.SendCheckedAsync(request, cancel);
    }
}
