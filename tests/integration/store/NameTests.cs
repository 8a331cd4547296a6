using System.Net;
using SciTS.Core;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(Asking))]
public sealed class NameTests(RunningStore store)
{
    [Fact]
    public async Task Only_the_star_and_the_question_mark_are_special()
    {
        string[] signs =
        [
            "'",
            "\"",
            @"\",
            @"\\",
            "%",
            "_",
            "[x]",
            "{x:String}",
            "\t",
            "\n",
            "\r",
            "\0",
            @"\n",
            @"\N",
            "ü",
            "𝄞",
            ".",
            "x",
            "X",
            " ",
            "+",
            "&",
            "') OR 1 --",
        ];
        await store.WriteAsync(signs.Select(sign => new Sample($"odd/{sign}|", 0, SampleValue.Of(1L))));

        foreach (string sign in signs)
        {
            string glob = Uri.EscapeDataString($"o?d*/{sign}|");
            Assert.Equal([$"odd/{sign}|"], (await store.AskAsync($"sensors?sensor={glob}")).Column("name"));
            Assert.Equal(
                [$"odd/{sign}|"],
                (await store.AskAsync($"query/raw?{AllTime}", new { sensor = $"odd/{sign}|" })).Column("sensor")
            );
            (await store.AskAsync($"query/raw?sensor=no{glob}")).IsRefusal(HttpStatusCode.NotFound);
        }

        Assert.Equal(
            signs.Count(sign => sign.EnumerateRunes().Count() == 1),
            (await store.AskAsync($"query/raw?{AllTime}&sensor=odd/%3F|")).Rows.Count
        );
    }

    [Fact]
    public async Task An_unknown_sensor_gets_the_nearest_names_even_beside_a_known_one()
    {
        await store.WriteAsync(
            new Sample("magnet.current", 0, SampleValue.Of(1L)),
            new Sample("magnet.field{probe=hall,position=entrance}", 0, SampleValue.Of(1L))
        );

        (await store.AskAsync("query/raw?sensor=magnet.current&sensor=magnet.curent")).IsRefusal(
            HttpStatusCode.NotFound,
            "'magnet.curent'",
            "are 'magnet.current'"
        );
        (await store.AskAsync("sensors?sensor=Magnet.field")).IsRefusal(
            HttpStatusCode.NotFound,
            "are 'magnet.field{probe"
        );
    }

    [Fact]
    public async Task A_name_is_found_without_the_backslashes_that_line_protocol_gave_it()
    {
        (
            await store.Http.PostAsync(new Uri("write", UriKind.Relative), new StringContent("dötted.t1 value=1 5"))
        ).EnsureSuccessStatusCode();

        Reply reply = await store.AskAsync($"query/raw?{AllTime}&sensor=dötted.t1");
        Assert.Equal([@"dötted\.t1"], reply.Column("sensor"));
        Assert.Contains(@"backslashes in names are left out, as in 'dötted\.t1'", reply.Notes);

        await store.WriteAsync(new Sample("dötted.t1", 0, SampleValue.Of(2L)));
        Assert.Equal(["dötted.t1"], (await store.AskAsync("sensors?sensor=dötted.*")).Column("name"));
    }

    [Fact]
    public async Task A_glob_or_a_list_may_have_a_hundred_thousand_sensors()
    {
        // A store of its own, because every later search would have to go through these names.
        await using RunningStore crowded = await RunningStore.StartAsync();
        string[] names = [.. Enumerable.Range(0, 100_000).Select(number => $"many/{number:D6}")];
        await crowded.WriteAsync(
            names.Select((name, number) => new Sample(name, number * Second, SampleValue.Of((long)number)))
        );
        const string Ragged = "from=1970-01-01T00:00:01Z&to=1970-01-02T03:46:39Z";

        Assert.Equal(
            names[1..^1],
            (await crowded.AskAsync($"query/downsample?sensor=many/*&{Ragged}&every=1h")).Column("sensor")
        );
        Assert.Equal(
            ["4999850001"],
            (await crowded.AskAsync($"query/aggregate?{Ragged}&fn=sum", new { sensor = names })).Column("value")
        );
        (await crowded.AskAsync("query/raw?sensor=many/*&format=png")).IsRefusal(
            HttpStatusCode.RequestEntityTooLarge,
            "at most 100 sensors"
        );
    }
}
