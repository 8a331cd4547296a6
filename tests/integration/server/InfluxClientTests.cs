using System.Diagnostics;
using System.Net;
using InfluxDB.Client;
using InfluxDB.Client.Core.Exceptions;
using InfluxDB.Client.Writes;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Services;
using WritePrecision = InfluxDB.Client.Api.Domain.WritePrecision;

namespace SciTS.IntegrationTests.Server;

/// <summary>InfluxDB's real clients, unchanged, on a store that wants tokens.</summary>
public sealed class InfluxClientTests : IAsyncLifetime
{
    private const string Token = "the-token-for-writing";

    private RunningStore store = null!;

    public async Task InitializeAsync() =>
        store = await RunningStore.StartAsync(settings =>
            settings with
            {
                ReadToken = "the-token-for-reading",
                WriteToken = Token,
            }
        );

    public async Task DisposeAsync() => await store.DisposeAsync();

    [Fact]
    public async Task The_official_client_for_dotnet_works()
    {
        using InfluxDBClient client = new InfluxDBClient(store.Url, Token).EnableGzip();
        Assert.True(await client.PingAsync());
        Assert.Equal("1.8.10", await client.VersionAsync());
        Assert.Equal("any", (await client.GetBucketsApi().FindBucketByNameAsync("any")).Name);
        PointData point = PointData
            .Measurement("my cryo")
            .Tag("cell", "3,a=b")
            .Field("t1", 27.25)
            .Field("count", ulong.MaxValue)
            .Field("state", "\"cold\" \\")
            .Timestamp(1500, WritePrecision.Ms);
        await client.GetWriteApiAsync().WritePointAsync(point, "any", "org");
        Assert.Equal(
            [
                @"my cryo.count{cell=3\,a\=b} 18446744073709551615 1500",
                @"my cryo.state{cell=3\,a\=b} ""cold"" \ 1500",
                @"my cryo.t1{cell=3\,a\=b} 27.25 1500",
            ],
            await store.RowsAsync(
                "SELECT sensor, if(exact = '', toString(value), exact), "
                    + "toUnixTimestamp64Milli(time) FROM readings WHERE sensor LIKE 'my%' ORDER BY sensor"
            )
        );
        Assert.Contains(
            "line 1: it has no field",
            (
                await Assert.ThrowsAsync<BadRequestException>(() =>
                    client.GetWriteApiAsync().WriteRecordAsync("bad", WritePrecision.S, "b", "o")
                )
            ).Message
        );
    }

    [Theory]
    [InlineData("influxdb", "user=any\npassword=TOKEN\ndb=lab")]
    [InlineData("influxdb2", "org=o\nbucket=lab\ntoken=TOKEN\ninterval=1")]
    public async Task Glances_exports_to_it(string exporter, string keys)
    {
        await Bundles.FetchAsync(["clients"], default);
        string settings = store.Folder.Write(
            "glances.conf",
            $"[global]\ncheck_update=false\n[{exporter}]\nhost=127.0.0.1\nport={store.Server.Url.Port}\nprotocol=http\nprefix=hall\n{keys.Replace("TOKEN", Token, StringComparison.Ordinal)}\n"
        );
        string[] arguments =
        [
            "-c",
            "import glances; glances.main()",
            "-C",
            settings,
            "--export",
            exporter,
            "--quiet",
            "-t",
            "0.2",
            "--disable-plugin",
            "all",
            "--enable-plugin",
            "mem,cpu,fs",
        ];
        using Process glances = Process.Start(
            new ProcessStartInfo(Path.Combine(Bundles.FolderOf("clients"), "python"), arguments)
            {
                Environment =
                {
                    ["HOME"] = store.Folder.Path,
                    ["XDG_CACHE_HOME"] = store.Folder.Path,
                    ["no_proxy"] = "*",
                },
            }
        )!;
        try
        {
            string sql = "SELECT toInt64(value) FROM readings WHERE sensor LIKE 'hall.mem.total{hostname=%'";
            await Wait.UntilAsync(
                async () => glances.HasExited || (await store.RowsAsync(sql)).Count >= 2,
                "Glances has reported twice"
            );
            string total = File.ReadLines("/proc/meminfo").First().Split(' ', StringSplitOptions.RemoveEmptyEntries)[1];
            Assert.Contains($"{1024 * long.Parse(total, provider: null)}", await store.RowsAsync(sql));
            store.Http.DefaultRequestHeaders.Authorization = new("Bearer", "the-token-for-reading");
            foreach (Refusal cause in Enum.GetValues<Refusal>())
            {
                Assert.Equal(
                    0,
                    await store.Http.MetricAsync($"requests_refused_total{{cause=\"{ApiJson.NameOf(cause)}\"}}")
                );
            }
        }
        finally
        {
            glances.Kill();
            await glances.WaitForExitAsync();
        }
    }

    // Telegraf itself cannot be had from Debian. This is the call that its output makes before it writes.
    [Fact]
    public async Task A_database_can_be_created_by_a_form()
    {
        using var form = new FormUrlEncodedContent([new("q", "CREATE DATABASE \"telegraf\"")]);
        using HttpResponseMessage reply = await store.Http.PostAsync($"query?u=any&p={Token}", form);
        Assert.Equal(
            (HttpStatusCode.OK, """{"results":[{"statement_id":0}]}"""),
            (reply.StatusCode, await reply.Content.ReadAsStringAsync())
        );
    }
}
