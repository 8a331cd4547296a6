using System.Net;
using System.Net.Http.Json;
using System.Text;
using System.Text.Json;
using System.Web;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.IntegrationTests.Benchmark;

/// <summary>
/// InfluxDB 2 and 3 cannot be had here. A stand-in has their documented login, management routes and refusals, and
/// hands writes and queries to the real version 1.
/// </summary>
[Collection(nameof(RealServers))]
public sealed class LaterInfluxTests(RealServers servers) : IDisposable
{
    private readonly Bench bench = new();
    private readonly HttpListener listener = new();
    private readonly HashSet<string> mapped = [];

    // The first is the warm-up's, whose one hour is within the limit.
    private int wholeScans;

    public void Dispose()
    {
        listener.Close();
        bench.Dispose();
    }

    [Theory]
    [InlineData("v2.1.1")]
    [InlineData("3.10.1")]
    public async Task A_run_uses_the_documented_routes_and_is_marked_as_not_run(string version)
    {
        string url = await ServeAsync(version);
        using ITarget real = await servers.OpenAsync("influxdb");
        IReadOnlyList<string> before = await real.ListDatabasesAsync(default);

        RunResults results = (
            await bench.RunAsync(
                Bench.Tiny.Replace("span: 6h", "span: 4d", StringComparison.Ordinal),
                $"influxdb={url}?org=our%20lab"
            )
        ).AllVerified();
        Assert.Contains(results.Warnings, warning =>
            warning.Problem.Contains("has not run it on a real server", StringComparison.Ordinal)
        );
        Assert.Equal(before, await real.ListDatabasesAsync(default));
    }

    [Fact]
    public async Task The_empty_body_of_version_3_is_an_answer_without_rows()
    {
        string url = await ServeAsync("3.10.1");
        using var influx = new InfluxConnection(ServerAddress.Parse(url, "the test", HttpClients.Schemes, []));
        using var database = JsonContent.Create(new { db = "none" });
        await influx.CallAsync(HttpMethod.Post, "api/v3/configure/database", database, default);
        Assert.Empty(await influx.SeriesAsync("none", "SELECT value FROM sensor_data", default));
        await influx.CallAsync(HttpMethod.Delete, "api/v3/configure/database?db=none", null, default);
    }

    [Fact]
    public async Task Version_2_asks_for_the_organisation()
    {
        string url = await ServeAsync("v2.9.1");
        Assert.Contains(
            "?org=NAME",
            (await Assert.ThrowsAsync<InputException>(() => bench.RunAsync(Bench.Tiny, $"influxdb={url}"))).Problem
        );
    }

    private async Task<string> ServeAsync(string version)
    {
        ServerAddress real = (await servers.ForAsync("influxdb")).Address;
        int port;
        using (var free = new ClosedPort())
        {
            port = free.Number;
        }

        listener.Prefixes.Add($"http://127.0.0.1:{port}/");
        listener.Start();
        _ = Task.Run(async () =>
        {
            while (true)
            {
                HttpListenerContext call = await listener.GetContextAsync();
                (int status, object reply) =
                    call.Request.Headers["Authorization"] == "Token t0ken"
                        ? await AnswerAsync(call.Request, version[0] == '3', real)
                        : (401, "");
                call.Response.StatusCode = status;
                call.Response.Headers["X-Influxdb-Version"] = version;
                call.Response.Close(
                    Encoding.UTF8.GetBytes(reply as string ?? JsonSerializer.Serialize(reply)),
                    willBlock: true
                );
            }
        });
        return $"http://:t0ken@127.0.0.1:{port}";
    }

    private async Task<(int Status, object Reply)> AnswerAsync(
        HttpListenerRequest request,
        bool three,
        ServerAddress real
    )
    {
        using var reader = new StreamReader(request.InputStream);
        using var influx = new InfluxConnection(real);
        using HttpClient http = HttpClients.For(real);
        string body = await reader.ReadToEndAsync();
        string query = HttpUtility.ParseQueryString(body)["q"] ?? "";
        string Field(string name) => JsonDocument.Parse(body).RootElement.GetProperty(name).ToString();
        async Task<(int, object)> DoAsync(string statement, object reply)
        {
            await influx.SeriesAsync("", statement, default);
            return (200, reply);
        }

        switch (three, request.HttpMethod, request.Url!.AbsolutePath.Split('/')[1..])
        {
            case (_, "GET", ["ping"]):
                return (200, "");
            case (false, "GET", ["api", "v2", "orgs"]) when request.QueryString["org"] == "our lab":
                return (200, new { orgs = new[] { new { id = "0123" } } });
            case (false, "GET", ["api", "v2", "buckets"]):
                var names = (await influx.SeriesAsync("", "SHOW DATABASES", default))
                    .SelectMany(series => series.Rows)
                    .Select(row => row[0].ToString());
                return (
                    200,
                    new
                    {
                        buckets = names
                            .Where(name => name == (request.QueryString["name"] ?? name))
                            .Select(name => new { id = $"id-{name}", name }),
                    }
                );
            case (false, "POST", ["api", "v2", "buckets"]) when Field("orgID") == "0123":
                return await DoAsync($"CREATE DATABASE {Field("name")}", new { id = $"id-{Field("name")}" });
            case (false, "POST", ["api", "v2", "dbrps"])
                when Field("bucketID") == $"id-{Field("database")}" && mapped.Add(Field("database")):
                return (201, new { id = "1" });
            case (false, "DELETE", ["api", "v2", "buckets", var id]):
                return await DoAsync($"DROP DATABASE {id["id-".Length..]}", "");
            case (true, "POST", ["api", "v3", "configure", "database"]):
                return await DoAsync($"CREATE DATABASE {Field("db")}", "");
            case (true, "DELETE", ["api", "v3", "configure", "database"]):
                return await DoAsync($"DROP DATABASE {request.QueryString["db"]}", "");
            case (_, "POST", ["query"])
                when !query.StartsWith("SELECT", StringComparison.Ordinal) && query != "SHOW DATABASES":
                return (200, new { results = new[] { new { error = "not implemented" } } });
            case (true, "POST", ["query"])
                when query == "SELECT value FROM sensor_data GROUP BY sensor_id" && ++wholeScans > 1:
                return (500, "Query would exceed file limit of 432 parquet files");
            case (_, "POST", ["query" or "write"]) when three || mapped.Contains(request.QueryString["db"]!):
                using (
                    HttpResponseMessage passed = await http.PostAsync(
                        request.RawUrl,
                        new StringContent(body, Encoding.UTF8, "application/x-www-form-urlencoded")
                    )
                )
                {
                    string answer = await passed.Content.ReadAsStringAsync();
                    bool hasNoRows = answer.Trim() == """{"results":[{"statement_id":0}]}""";
                    return ((int)passed.StatusCode, three && hasNoRows ? "" : answer);
                }

            default:
                return (404, "");
        }
    }
}
