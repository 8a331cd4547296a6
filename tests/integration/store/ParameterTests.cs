using System.Net;
using SciTS.Core;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(Asking))]
public sealed class ParameterTests(RunningStore store)
{
    [Theory]
    [InlineData("downsampel?sensor=a", "Did you mean 'downsample'?")]
    [InlineData("raw", "No sensor is named")]
    [InlineData("raw?sensor=a&every=1h", "takes it: out-of-range, downsample, compare.")]
    [InlineData("q2?sensor=a&fn=max", "'fn' has no meaning for 'out-of-range'")]
    [InlineData("q4?sensor=a&form=now", "'form' is not a known parameter")]
    [InlineData("q4?sensor=a&every=0s", "such as 500ms")]
    [InlineData("q4?sensor=a&fn=median", "Valid here: avg, min")]
    [InlineData("q4?sensor=a&every=1m&every=1h", "more than once")]
    [InlineData("q4?sensor=a&fn=avg,time-in-state", "goes with nothing else")]
    [InlineData("q2?sensor=a&max=1&excursions=true&every=1h", "no buckets")]
    [InlineData("q4?sensor=a&timezone=Berlin", "Europe/Berlin")]
    [InlineData("q1?sensor=a&from=01.02.2024", "ISO 8601")]
    [InlineData("q1?sensor=a&from=now&to=now-1s", "before it starts")]
    [InlineData("q2?sensor=a&min=2&max=1", "Swap them")]
    [InlineData("q2?sensor=a&min=NaN", "Use a number")]
    [InlineData("q1?sensor=a&format=xml", "Valid here: table, csv")]
    public async Task A_senseless_request_is_refused_with_a_remedy(string request, string words) =>
        (await store.AskAsync($"query/{request}")).IsRefusal(HttpStatusCode.BadRequest, words);

    [Fact]
    public async Task A_body_must_be_a_flat_json_object_of_limited_size()
    {
        (await store.AskAsync("query/raw", new[] { "a" })).IsRefusal(HttpStatusCode.BadRequest, "not a JSON object");
        (await store.AskAsync("query/raw", new { sensor = new { name = "a" } })).IsRefusal(
            HttpStatusCode.BadRequest,
            "'sensor' cannot be a JSON object"
        );
        (await store.AskAsync("query/raw", new { sensor = new int[300_000] })).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "251000 values"
        );
        (await store.AskAsync("query/raw", new { sensor = new string('a', 17 << 20) })).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "16777216 bytes"
        );
    }

    [Fact]
    public async Task The_default_is_the_mean_over_the_last_hour_in_round_buckets()
    {
        long recent = Timestamps.BucketStart(Timestamps.Now - (30 * Minute), TimeSpan.FromSeconds(10));
        await store.WriteAsync(
            new("recent", recent - Hour, SampleValue.Of(9L)),
            new("recent", recent + 1, SampleValue.Of(1L)),
            new("recent", recent + 2, SampleValue.Of(2L))
        );

        Reply reply = await store.AskAsync("query/q4?sensor=recent&format=csv");

        Assert.Equal($"time,sensor,value\n{Timestamps.Format(recent)},recent,1.5\n", reply.Text);
        Assert.Contains("Buckets are 10s wide", reply.Notes);
        Assert.Equal(["9"], (await store.AskAsync("query/q1?sensor=recent&from=now-2h&to=now-45m")).Column("value"));
    }

    [Fact]
    public async Task Compare_takes_two_sensors_in_the_order_given()
    {
        await store.WriteAsync(
            new("pair/a", 0, SampleValue.Of(2L)),
            new("pair/b", 0, SampleValue.Of(8L)),
            new("pair/c", 0, SampleValue.Of(0L))
        );
        async Task<string> CompareAsync(string more) =>
            Assert.Single((await store.AskAsync($"query/compare?{AllTime}&{more}")).Column("value"));

        Assert.Equal("6", await CompareAsync("sensor=pair/b&sensor=pair/a"));
        Assert.Equal("0", await CompareAsync("sensor=pair/b&sensor=pair/b"));
        Assert.Equal("10", await CompareAsync("sensor=pair/b&sensor=pair/a&op=sum"));
        Assert.Equal("16", await CompareAsync("sensor=pair/b&sensor=pair/a&op=product"));
        Assert.Equal("Infinity", await CompareAsync("sensor=pair/b&sensor=pair/c&op=ratio"));
        (await store.AskAsync("query/compare?sensor=pair/*")).IsRefusal(
            HttpStatusCode.BadRequest,
            "exactly two sensors, and is given 3"
        );
        (await store.AskAsync("query/compare?sensor=pair/a")).IsRefusal(HttpStatusCode.BadRequest, "is given 1");
    }
}
