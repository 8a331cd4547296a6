using System.Net;
using SciTS.Core;
using SciTS.Core.Recording;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(Asking))]
public sealed class StateTests(RunningStore store)
{
    private const long Day = 24 * Hour;

    [Fact]
    public async Task The_state_is_what_a_plain_list_gives()
    {
        var random = new Random(16);
        long[] centres = [Samples.At("1850-01-01"), 0, Samples.At("2024-02-01"), Samples.At("2200-01-01")];
        long[] offsets = [-400 * Day, -Day - 1, -Day, -Hour - 1, -Hour, -Minute, -1, 0, 1, Minute, Hour];
        long[] times = [.. centres.SelectMany(centre => offsets.Select(offset => centre + offset))];
        SampleValue[] values =
        [
            SampleValue.Of(-0.1),
            SampleValue.Of(double.NaN),
            SampleValue.Of(ulong.MaxValue),
            SampleValue.Of(-9007199254740993),
            SampleValue.Of(true),
            SampleValue.Of("it's µ"),
        ];
        uint[] statuses = [Status.Good, 0x480, Status.Uncertain, 0x80000000];

        // The higher its number, the more samples a sensor has. Each has one of the centres as its last.
        Sample Draw(int sensor) =>
            new(
                $"state.s{sensor}",
                times[random.Next(offsets.Length * (1 + (sensor % centres.Length)))],
                values[random.Next(values.Length)],
                statuses[random.Next(statuses.Length)]
            );

        List<Sample> written =
        [
            .. Enumerable
                .Range(0, 24)
                .SelectMany(sensor => Enumerable.Range(0, 1 + (2 * sensor)).Select(_ => Draw(sensor)))
                .Distinct()
                .OrderBy(_ => random.Next()),
        ];
        foreach (Sample[] block in written.Chunk((written.Count / 2) + 1))
        {
            await store.WriteAsync(block);
        }

        foreach (long time in times.Where(_ => random.Next(3) == 0).Concat([long.MinValue, long.MaxValue]))
        {
            await PlainState.AssertAgreesAsync(store, "state.*", written, time);
        }
    }

    [Fact]
    public async Task Without_raw_samples_the_present_value_is_exact_and_earlier_ones_come_from_the_rollups()
    {
        await store.WriteAsync(
            new("faded.mode", Hour, SampleValue.Of("cold")),
            new("faded.t", Hour, SampleValue.Of(1.0)),
            new("faded.t", Hour + Minute, SampleValue.Of(2.0)),
            new("faded.t", Hour + Minute + Second, SampleValue.Of(3.0)),
            new("faded.t", Hour + (2 * Minute), SampleValue.Of(4.0)),
            new("faded.t", 9 * Hour, SampleValue.Of(true), Status.Uncertain)
        );
        await store.Sql.ExecuteAsync(
            "DELETE FROM samples IN PARTITION 197001 WHERE sensor_id IN (xxHash64('faded.mode'), xxHash64('faded.t'))",
            default
        );
        Task<Reply> AskAsync(string time) => store.AskAsync($"query/at?sensor=faded.*&at={time}");

        foreach (string time in new[] { "now", "now%2B1d" })
        {
            Reply present = await AskAsync(time);
            Assert.Equal(["cold", "True"], present.Column("value"));
            Assert.DoesNotContain("expired", present.Notes);
        }

        Assert.Equal(["cold", "4"], (await AskAsync("1970-01-01T08:00")).Column("value"));
        Assert.Equal(["cold", "3"], (await AskAsync("1970-01-01T01:01:30")).Column("value"));
        Reply withinMinute = await AskAsync("1970-01-01T01:01:00.5");
        Assert.Equal(["cold", "2"], withinMinute.Column("value"));
        Assert.Contains("The raw samples of 1 sensor have expired", withinMinute.Notes);
        Assert.Contains("of 2 sensors: 'faded.mode', 'faded.t'", (await AskAsync("1970-01-01")).Notes);
    }

    [Fact]
    public async Task The_notes_count_the_held_sensors_that_were_in_a_gap()
    {
        long start = Samples.At("1990-01-01");
        await store.WriteAsync(
            new Delivery
            {
                Catalog = { new("dark/a"), new("dark/b"), new("darker/a"), new("dark.sampled") },
                Gaps =
                {
                    Gap.Alive("opcua:dark", Timestamps.Now + Hour),
                    Gap.Alive("opcua:darker", Timestamps.Now + Hour),
                    new("opcua:dark", "", start, start + Hour, "cable"),
                    new("opcua:darker", "darker/a", start + Minute, start + Day, "gone"),
                    new("import", "dark.sampled", start, start + (2 * Day), "off"),
                },
            }
        );
        async Task<string> NotesAsync(long time) =>
            (await store.AskAsync("query/at", new { sensor = "dark*", at = Timestamps.Format(time) })).Notes;

        Assert.Contains("2 of 3 held sensors were in a gap", await NotesAsync(start));
        Assert.Contains("3 of 3 held sensors were in a gap", await NotesAsync(start + Minute));
        Assert.Contains("1 of 3 held sensors was in a gap", await NotesAsync(start + Hour));
        Assert.DoesNotContain("gap", await NotesAsync(start + Day));
    }

    [Theory]
    [InlineData("at=now", HttpStatusCode.BadRequest, "No sensor is named")]
    [InlineData("sensor=a&at=noon", HttpStatusCode.BadRequest, "ISO 8601")]
    [InlineData("sensor=a&from=now", HttpStatusCode.BadRequest, "not a known parameter")]
    [InlineData("sensor=a&format=png", HttpStatusCode.BadRequest, "'format'")]
    [InlineData("sensor=nobody*", HttpStatusCode.NotFound, "No sensor matches")]
    public async Task Bad_requests_are_refused(string parameters, HttpStatusCode status, string words) =>
        (await store.AskAsync($"query/at?{parameters}")).IsRefusal(status, words);
}
