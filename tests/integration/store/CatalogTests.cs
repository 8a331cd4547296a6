using System.Net;
using SciTS.Core;
using SciTS.Core.Recording;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(Asking))]
public sealed class CatalogTests(RunningStore store)
{
    [Fact]
    public async Task Properties_are_set_for_a_glob_and_cleared_one_by_one()
    {
        await store.WriteAsync(new("cat.a{cell=3}", 0, SampleValue.Of(1L)), new("cat.b", 0, SampleValue.Of(1L)));

        Reply set = await store.AskAsync(
            "sensors",
            new
            {
                sensor = "cat.*",
                unit = "°C",
                description = "Inlet",
                min = -0.1,
                max = 5,
                period = "500ms",
                tag = new[] { "x=a=b", "y=1" },
            }
        );
        Assert.Equal("""{"sensors":2}""", set.Text);
        await store.AskAsync(
            "sensors",
            new { sensor = "cat.b", clear = new[] { "max", "period", "description", "tag.x" } }
        );

        Assert.Equal(
            """
            name,unit,description,tags,min,max,period_seconds,kind
            cat.a{cell=3},°C,Inlet,"cell=3,x=a\=b,y=1",-0.1,5,0.5,sampled
            cat.b,°C,,y=1,-0.1,,,sampled

            """,
            (await store.AskAsync("sensors?sensor=cat.*&format=csv")).Text
        );
        Assert.Equal(
            """{"name":"cat.b","unit":"°C","description":"","tags":{"y":"1"},"min":-0.1,"max":null,"period_seconds":null,"kind":"sampled"}""",
            (await store.AskAsync("sensors?sensor=cat.b")).Rows[0].GetRawText()
        );
    }

    [Fact]
    public async Task Sensors_from_OPC_UA_are_held_and_others_sampled_until_their_kind_is_set()
    {
        await store.WriteAsync(
            new Delivery
            {
                Catalog = { new("kind.valve"), new("kind/valve") },
                Gaps = { Gap.Alive("opcua:kind", Timestamps.Now + Hour) },
            }
        );
        async Task<List<string>> KindsAfterAsync(object edit)
        {
            Assert.Equal(HttpStatusCode.OK, (await store.AskAsync("sensors?sensor=kind?valve", edit)).Status);
            return (await store.AskAsync("sensors?sensor=kind?valve")).Column("kind");
        }

        Assert.Equal(["sampled", "held"], await KindsAfterAsync(new { unit = "%" }));
        Assert.Equal(["held", "held"], await KindsAfterAsync(new { held = true }));
        Assert.Equal(["sampled", "sampled"], await KindsAfterAsync(new { held = false }));
        Assert.Equal(["sampled", "held"], await KindsAfterAsync(new { clear = "tag.held" }));
        Assert.Equal(
            ["kind/valve"],
            await store.RowsAsync("SELECT name FROM sensors WHERE held AND name LIKE 'kind%'")
        );
    }

    [Fact]
    public async Task A_mistyped_name_makes_no_sensor_unless_that_is_asked_for()
    {
        (await store.AskAsync("sensors", new { sensor = "unwired", unit = "K" })).IsRefusal(HttpStatusCode.NotFound);
        (await store.AskAsync("sensors", new { sensor = "unwired*", create = true })).IsRefusal(
            HttpStatusCode.BadRequest,
            "is a glob"
        );
        await store.AskAsync(
            "sensors",
            new
            {
                sensor = "unwired",
                unit = "K",
                create = true,
            }
        );

        Assert.Equal(["K"], (await store.AskAsync("sensors?sensor=unwired")).Column("unit"));
    }

    [Theory]
    [InlineData("", "No property is given")]
    [InlineData("&clear=units", "Did you mean 'unit'?")]
    [InlineData("&clear=unit&unit=K", "both set and cleared")]
    [InlineData("&tag=cell", "KEY=VALUE")]
    [InlineData("&held=perhaps", "'held'")]
    [InlineData("&held=true&tag=held=no", "given twice")]
    [InlineData("&min=2&max=1", "Swap them")]
    public async Task A_senseless_change_is_refused(string more, string words) =>
        (await store.AskAsync($"sensors?sensor=a{more}", new { })).IsRefusal(HttpStatusCode.BadRequest, words);

    [Fact]
    public async Task Out_of_range_uses_the_limits_that_its_sensors_share()
    {
        await store.WriteAsync(
            new("lim.a", 0, SampleValue.Of(-7L)),
            new("lim.a", Hour, SampleValue.Of(7L)),
            new("lim.b", 0, SampleValue.Of(0L))
        );
        string ask = $"query/out-of-range?{AllTime}&every=1h&sensor=lim.";
        (await store.AskAsync($"{ask}a")).IsRefusal(HttpStatusCode.BadRequest, "no limits for 'lim.a'");

        await store.AskAsync("sensors", new { sensor = "lim.a", max = 5 });

        Reply reply = await store.AskAsync($"{ask}a");
        Assert.Equal(["7"], reply.Column("max"));
        Assert.StartsWith("The range is the catalog's: min none, max 5.", reply.Notes);
        Assert.Equal(["-7"], (await store.AskAsync($"{ask}a&min=0")).Column("max"));
        (await store.AskAsync($"{ask}*")).IsRefusal(HttpStatusCode.BadRequest, "different limits");
    }

    [Fact]
    public async Task Gaps_are_those_of_the_sensors_and_of_whole_sources_that_overlap_the_window()
    {
        await store.WriteAsync(
            new Delivery
            {
                Catalog = { new("gap.a"), new("gap.b") },
                Gaps =
                {
                    new("plc", "gap.a", 0, Hour, "before"),
                    new("plc", "gap.a", Hour, 2 * Hour, "its own"),
                    new("plc", "gap.b", Hour, 2 * Hour, "another's"),
                    new("plc", "", 1, 3 * Hour, "all"),
                },
            }
        );

        Assert.Equal(
            """
            source,sensor,start,end,cause
            plc,,1970-01-01T00:00:00.000000001Z,1970-01-01T03:00:00Z,all
            plc,gap.a,1970-01-01T01:00:00Z,1970-01-01T02:00:00Z,its own

            """,
            (await store.AskAsync("gaps?sensor=gap.a&from=1970-01-01T01:00&format=csv")).Text
        );
        Assert.Equal(4, (await store.AskAsync("gaps?to=1971-01-01")).Column("source").Count(source => source == "plc"));
    }

    [Fact]
    public async Task A_query_notes_the_gaps_of_its_sensors_until_they_are_healed()
    {
        const string Window = "from=1980-01-01&to=1980-01-02";
        long start = Timestamps.From(new DateTimeOffset(1980, 1, 1, 12, 0, 0, TimeSpan.Zero));
        Gap outage = new("opcua:cut", "", start, start + Hour, "cable");
        Gap own = new("opcua:other", "other/b", start, start + Hour, "overflow");
        await store.WriteAsync(
            new Delivery { Catalog = { new("cut/a"), new("other/a"), new("other/b") }, Gaps = { outage, own } }
        );
        async Task<bool> IsNotedAsync(string sensor) =>
            (await store.AskAsync($"query/raw?sensor={sensor}&{Window}")).Notes.Contains("unknown");

        Assert.Equal(
            (true, false, true),
            (await IsNotedAsync("cut/a"), await IsNotedAsync("other/a"), await IsNotedAsync("other/b"))
        );
        Assert.Equal(["cable"], (await store.AskAsync($"gaps?sensor=cut/*&{Window}")).Column("cause"));
        Assert.Equal(["overflow"], (await store.AskAsync($"gaps?sensor=other/*&{Window}")).Column("cause"));
        await store.WriteAsync(new Delivery { Gaps = { outage.Healed() } });

        Assert.False(await IsNotedAsync("cut/a"));
        Assert.Equal(["overflow"], (await store.AskAsync($"gaps?{Window}")).Column("cause"));
        Assert.Equal(["cable"], (await store.AskAsync($"gaps?healed=true&{Window}")).Column("cause"));
        Assert.Empty((await store.AskAsync($"gaps?healed=true&sensor=other/a&{Window}")).Rows);
    }
}
