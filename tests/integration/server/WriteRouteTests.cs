using System.Buffers.Binary;
using System.IO.Compression;
using System.Net;
using System.Numerics;
using System.Text;
using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.Server;

public class WriteRouteTests(RunningStore store) : IClassFixture<RunningStore>
{
    private HttpClient Http => store.Http;

    [Theory]
    [InlineData("write?db=a", 7)]
    [InlineData("write?precision=n", 7)]
    [InlineData("write?precision=u", 7_000)]
    [InlineData("write?precision=m", 420_000_000_000)]
    [InlineData("write?precision=h", 25_200_000_000_000)]
    [InlineData("api/v2/write?org=o&bucket=b&precision=ns", 7)]
    [InlineData("api/v2/write?bucket=b&precision=us", 7_000)]
    [InlineData("api/v2/write?precision=ms", 7_000_000)]
    [InlineData("api/v2/write?precision=s", 7_000_000_000)]
    public async Task Every_precision_is_honoured(string route, long nanoseconds)
    {
        string name = $"p{Guid.NewGuid():N}";
        await Http.WriteAsync($"{name} value=1 7", route);
        Assert.Equal(
            [$"{nanoseconds}"],
            await store.RowsAsync($"SELECT toUnixTimestamp64Nano(time) FROM readings WHERE sensor = '{name}'")
        );
    }

    [Fact]
    public async Task An_unknown_precision_and_an_overflowing_time_are_refused()
    {
        Assert.Contains(
            "Use ns, us",
            await Http.WriteAsync("m value=1 1", "write?precision=d", HttpStatusCode.BadRequest)
        );
        Assert.Contains(
            "at this precision",
            await Http.WriteAsync("m value=1 1767225600000", "write?precision=s", HttpStatusCode.BadRequest)
        );
    }

    [Fact]
    public async Task Beside_a_bad_line_each_route_does_as_its_InfluxDB_does()
    {
        double before = await Http.MetricAsync("lines_refused_total");
        const string Lines = "part value=1 1\npart value=x 2\npart value=2 3";
        Assert.Contains(
            "\"message\":\"unable to parse line 2:",
            await Http.WriteAsync(Lines, "api/v2/write", HttpStatusCode.BadRequest)
        );
        await store.AssertStoredOnceAsync("part", 0, 0);
        for (int tries = 0; tries < 2; tries++)
        {
            Assert.Contains(
                "\"error\":\"partial write: unable to parse line 2:",
                await Http.WriteAsync(Lines, "write", HttpStatusCode.BadRequest)
            );
        }

        await store.AssertStoredOnceAsync("part", 2, 3);
        Assert.Equal(before + 3, await Http.MetricAsync("lines_refused_total"));
    }

    [Fact]
    public async Task A_repeated_body_is_stored_once_unless_it_has_no_time()
    {
        await store.FlushAsync();
        double before = await Http.MetricAsync("samples_repeated_total");
        await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => Http.WriteAsync("again value=1 5\nagain value=1 5")));
        Assert.Equal(
            HttpStatusCode.NoContent,
            await PostAsync(Gzip("again value=1 5\nagain value=1 5"u8.ToArray()), "gzip")
        );
        await store.AssertStoredOnceAsync("again", 1, 1);
        await Wait.UntilAsync(
            async () => await Http.MetricAsync("samples_repeated_total") == before + 17,
            "the repeats are counted"
        );

        await Http.WriteAsync("again value=1 5\nagain value=1 5", "write?precision=s");
        await Http.WriteAsync("again value=10");
        await Http.WriteAsync("again value=10");
        await store.AssertStoredOnceAsync("again", 4, 22);
    }

    [Fact]
    public async Task Gzip_must_be_whole()
    {
        byte[] packed = Gzip(
            Encoding.UTF8.GetBytes(string.Concat(Enumerable.Range(0, 9000).Select(time => $"packed value=1 {time}\n")))
        );
        Assert.Equal(HttpStatusCode.BadRequest, await PostAsync(packed[..^4], "gzip"));
        Assert.Equal(HttpStatusCode.BadRequest, await PostAsync(packed[..(packed.Length / 2)], "gzip"));
        Assert.Equal(HttpStatusCode.BadRequest, await PostAsync("packed value=1 1"u8.ToArray(), "gzip"));
        Assert.Equal(HttpStatusCode.BadRequest, await PostAsync(packed, "zstd"));
        Assert.Equal(
            HttpStatusCode.NoContent,
            await PostAsync([.. packed, .. Gzip("packed value=1 -1"u8.ToArray())], "gzip")
        );
        await store.AssertStoredOnceAsync("packed", 9001, 9001);
    }

    [Fact]
    public async Task A_body_may_reach_the_limit_and_not_pass_it()
    {
        byte[] body = new byte[WriteLimits.BodyBytes + 1];
        body.AsSpan().Fill((byte)'\n');
        "limit value=1 1"u8.CopyTo(body);
        Assert.Equal(HttpStatusCode.RequestEntityTooLarge, await PostAsync(Gzip(body), "gzip"));
        Assert.Equal(HttpStatusCode.RequestEntityTooLarge, await PostAsync(body, "identity"));
        Assert.Equal(HttpStatusCode.NoContent, await PostAsync(body[..^1], "identity"));
        string dense = string.Concat(
            Enumerable.Repeat("limit value=1,a=1 1\n", (WriteLimits.SamplesInRequest / 2) + 1)
        );
        Assert.Contains(
            "more than 1000000 samples",
            await Http.WriteAsync(dense, "write", HttpStatusCode.RequestEntityTooLarge)
        );
        await store.AssertStoredOnceAsync("limit%", 1, 1);
    }

    [Fact]
    public async Task Two_names_with_one_id_are_not_merged()
    {
        (string first, string second) = CollidingNames();
        Assert.Equal(SensorNames.IdOf(first), SensorNames.IdOf(second));
        await Http.WriteAsync($"{first} value=1 1\n{second} value=2 2", "write", HttpStatusCode.UnprocessableEntity);
        await Http.WriteAsync($"{first} value=1 1");
        await store.FlushAsync();

        // A new spool learns the names from the store.
        await store.StopAsync();
        Directory.Delete(store.Folder["store/spool"], recursive: true);
        await store.RestartAsync();
        string reply = await Http.WriteAsync(
            $"{second} value=2 2\n{first} value=4 3",
            "write",
            HttpStatusCode.UnprocessableEntity
        );
        Assert.Contains($"line 1: the name '{second}' has the same id", reply);
        await store.AssertStoredOnceAsync(first, 2, 5);
    }

    [Fact]
    public async Task Past_the_limit_on_sensors_the_known_ones_flow_on()
    {
        await using RunningStore small = await RunningStore.StartAsync(settings => settings with { MaxSensors = 100 });
        await Wait.UntilAsync(async () => await small.Http.MetricAsync("sensors") > 0, "its own sensors are known");
        int room = 100 - (int)await small.Http.MetricAsync("sensors");
        string lines =
            string.Concat(Enumerable.Range(0, 100).Select(number => $"many,n={number} value=1 1\n"))
            + "many,n=0 value=1 2";
        string reply = await small.Http.WriteAsync(lines, "api/v2/write", HttpStatusCode.UnprocessableEntity);
        Assert.Contains(
            $"partial write: refused line {room + 1}: "
                + $"the new sensor 'many{{n={room}}}' is past the 100 of 'limits.sensors'",
            reply
        );
        await small.AssertStoredOnceAsync("many%", room + 1, room + 1);
    }

    [Fact]
    public async Task No_route_takes_SQL()
    {
        Assert.Contains(
            "only SHOW DATABASES",
            await Http.WriteAsync("", "query?q=DROP+TABLE+samples", HttpStatusCode.BadRequest)
        );
        Assert.Contains("No route takes POST", await Http.WriteAsync("SELECT 1", "sql", HttpStatusCode.NotFound));
        await Http.WriteAsync("x');DROP\\ TABLE\\ samples;-- value=1 1");
        Assert.Equal(
            ["x');DROP TABLE samples;--"],
            await store.RowsAsync("SELECT sensor FROM readings WHERE sensor LIKE 'x%'")
        );
    }

    private static byte[] Gzip(byte[] bytes)
    {
        using var packed = new MemoryStream();
        using (var stream = new GZipStream(packed, CompressionLevel.Fastest))
        {
            stream.Write(bytes);
        }

        return packed.ToArray();
    }

    // xxHash64 takes a short input eight bytes at a time, in steps that can be undone: any first half has a second that
    // gives the same hash.
    private static (string, string) CollidingNames()
    {
        const ulong P1 = 0x9E3779B185EBCA87;
        const ulong P2 = 0xC2B2AE3D27D4EB4F;
        const ulong P4 = 0x85EBCA77C2B2AE63;
        const ulong P5 = 0x27D4EB2F165667C5;
        static ulong Inverse(ulong odd) =>
            Enumerable.Range(0, 6).Aggregate(odd, (guess, _) => guess * (2 - (odd * guess)));
        static ulong Round(string text) =>
            BitOperations.RotateLeft(BinaryPrimitives.ReadUInt64LittleEndian(Encoding.ASCII.GetBytes(text)) * P2, 31)
            * P1;
        static ulong AfterFirstHalf(string text) => (BitOperations.RotateLeft((P5 + 16) ^ Round(text), 27) * P1) + P4;

        ulong wanted = AfterFirstHalf("collides") ^ Round("withanid");
        ulong undo1 = Inverse(P1);
        ulong undo2 = Inverse(P2);
        for (int number = 0; ; number++)
        {
            byte[] half = BitConverter.GetBytes(
                BitOperations.RotateRight((wanted ^ AfterFirstHalf($"c{number:D7}")) * undo1, 31) * undo2
            );
            if (half.All(letter => char.IsAsciiLetterOrDigit((char)letter)))
            {
                return ("collideswithanid", $"c{number:D7}{Encoding.ASCII.GetString(half)}");
            }
        }
    }

    private async Task<HttpStatusCode> PostAsync(byte[] body, string encoding)
    {
        using var request = new HttpRequestMessage(HttpMethod.Post, "write")
        {
            Content = new ByteArrayContent(body) { Headers = { ContentEncoding = { encoding } } },
            Headers = { TransferEncodingChunked = encoding == "gzip", ExpectContinue = true },
        };
        using HttpResponseMessage reply = await Http.SendAsync(request);
        return reply.StatusCode;
    }
}
