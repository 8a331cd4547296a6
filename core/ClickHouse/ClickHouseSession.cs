using System.Data.Common;
using System.Globalization;
using ClickHouse.Driver;
using ClickHouse.Driver.ADO;
using ClickHouse.Driver.ADO.Parameters;
using ClickHouse.Driver.Utility;
using SciTS.Core.Servers;

namespace SciTS.Core.ClickHouse;

/// <summary>A statement with the values of its <c>{name:Type}</c> places, which reach the server as data.</summary>
public sealed record Statement(string Sql, params IReadOnlyList<(string Name, object Value)> Parameters)
{
    public static implicit operator Statement(string sql) => new(sql);
}

/// <summary>ClickHouse's driver on HTTP connections of its own. Several calls may run at once.</summary>
public sealed class ClickHouseSession : IDisposable
{
    /// <summary>The content encoding of <see cref="ExportAsync"/>.</summary>
    public const string Packing = "zstd";

    private readonly HttpClient http;
    private readonly ClickHouseClient driver;
    private readonly string options;

    public ClickHouseSession(ServerAddress address, string database = "")
        : this(address, new Dictionary<string, object>(), database) { }

    /// <param name="settings">Sent with every statement.</param>
    /// <param name="database">Where names without a database are looked up. It must exist.</param>
    public ClickHouseSession(ServerAddress address, IReadOnlyDictionary<string, object> settings, string database = "")
    {
        http = HttpClients.For(address);
        options =
            string.Concat(settings.Select(setting => $"&{setting.Key}={setting.Value}"))
            + (database.Length > 0 ? $"&database={database}" : "");
        driver = new ClickHouseClient(
            new ClickHouseClientSettings
            {
                Protocol = address.Endpoint.Scheme,
                Host = address.Endpoint.Host,
                Port = (ushort)address.Endpoint.Port,
                Path = address.Endpoint.AbsolutePath,
                Database = database,
                Username = address.User ?? "default",
                Password = address.Password ?? "",
                UseCompression = false,

                // Otherwise it sends settings for JSON columns, which a read-only user may not change.
                JsonReadMode = JsonReadMode.None,
                JsonWriteMode = JsonWriteMode.None,
                HttpClient = http,
                CustomSettings = settings.ToDictionary(),
            }
        );
    }

    /// <summary>Whether this is how a call fails when the server or the way to it does.</summary>
    public static bool IsFailure(Exception error) =>
        error is DbException or HttpRequestException or IOException or TimeoutException;

    public Task<int> ExecuteAsync(Statement statement, CancellationToken cancel) =>
        driver.ExecuteNonQueryAsync(statement.Sql, ParametersOf(statement), cancellationToken: cancel);

    /// <summary>
    /// Sends Native blocks with plain HTTP, because the driver's own work for each request shows in the rate.
    /// </summary>
    /// <param name="insert">The statement up to its format.</param>
    /// <param name="more">Further URL options, each with its ampersand.</param>
    /// <returns>ClickHouse's summary, in JSON.</returns>
    public async Task<string> InsertAsync(string insert, HttpContent blocks, string more, CancellationToken cancel)
    {
        var url = new Uri($"?query={Uri.EscapeDataString($"{insert} FORMAT Native")}{options}{more}", UriKind.Relative);
        using HttpResponseMessage reply = await http.PostAsync(url, blocks, cancel);

        // An insert has no answer, so any body is an error, also inside a 200.
        string error = await reply.Content.ReadAsStringAsync(cancel);
        if (!reply.IsSuccessStatusCode || error.Length > 0)
        {
            throw Failure(reply, error, insert);
        }

        // A proxy's own empty 200 must not pass for a stored block.
        if (!reply.Headers.TryGetValues("X-ClickHouse-Summary", out IEnumerable<string>? summary))
        {
            throw NotClickHouse();
        }

        return summary.First();
    }

    /// <summary>
    /// Hands on the rows as ClickHouse packs them: Native blocks in zstd. An answer that breaks off throws while it is
    /// read.
    /// </summary>
    public async Task ExportAsync(string select, Func<Stream, Task> take, CancellationToken cancel)
    {
        using var request = new HttpRequestMessage(
            HttpMethod.Post,
            new Uri($"?enable_http_compression=1{options}", UriKind.Relative)
        )
        {
            Content = new StringContent($"{select} FORMAT Native"),
            Headers = { AcceptEncoding = { new(Packing) } },
        };
        using HttpResponseMessage reply = await http.SendAsync(
            request,
            HttpCompletionOption.ResponseHeadersRead,
            cancel
        );
        if (!reply.IsSuccessStatusCode || !reply.Content.Headers.ContentEncoding.Contains(Packing))
        {
            // The error's text is packed too.
            throw Failure(reply, $"It does not give its rows packed with {Packing}. Its log has the cause.", select);
        }

        await take(await reply.Content.ReadAsStreamAsync(cancel));
    }

    /// <summary>The rows are streamed as they are read.</summary>
    public async Task<DbDataReader> OpenAsync(Statement statement, CancellationToken cancel) =>
        await driver.ExecuteReaderAsync(statement.Sql, ParametersOf(statement), cancellationToken: cancel);

    public async Task ReadAsync(Statement statement, Action<DbDataReader> onRow, CancellationToken cancel)
    {
        await using DbDataReader reader = await OpenAsync(statement, cancel);
        while (await reader.ReadAsync(cancel))
        {
            onRow(reader);
        }
    }

    public async Task<List<T>> RowsAsync<T>(Statement statement, Func<DbDataReader, T> decode, CancellationToken cancel)
    {
        List<T> rows = [];
        await ReadAsync(statement, row => rows.Add(decode(row)), cancel);
        return rows;
    }

    public async Task<T> OneAsync<T>(Statement statement, Func<DbDataReader, T> decode, CancellationToken cancel)
    {
        if (await RowsAsync(statement, decode, cancel) is not [var first, ..])
        {
            throw NotClickHouse();
        }

        return first;
    }

    public Task<long> NumberAsync(Statement statement, CancellationToken cancel) =>
        OneAsync(
            statement with
            {
                Sql = $"SELECT toInt64(ifNull(({statement.Sql}), 0))",
            },
            row => row.GetInt64(0),
            cancel
        );

    public void Dispose()
    {
        driver.Dispose();
        http.Dispose();
    }

    private static Exception Failure(HttpResponseMessage reply, string error, string statement)
    {
        if (reply.Headers.TryGetValues("X-ClickHouse-Exception-Code", out IEnumerable<string>? codes))
        {
            return new ClickHouseServerException(
                error.Trim(),
                statement,
                int.Parse(codes.First(), CultureInfo.InvariantCulture)
            );
        }

        return new HttpRequestException($"HTTP {(int)reply.StatusCode}: {error}");
    }

    private static HttpRequestException NotClickHouse() => new("What answers there is not ClickHouse.");

    private static ClickHouseParameterCollection? ParametersOf(Statement statement)
    {
        ClickHouseParameterCollection? parameters = null;
        foreach ((string name, object value) in statement.Parameters)
        {
            (parameters ??= []).AddParameter(name, value);
        }

        return parameters;
    }
}
