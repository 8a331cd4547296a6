using System.Net;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Server.Corrections;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

/// <summary>They have a store of their own, because a correction concerns all of it. Each uses its own names.</summary>
public sealed class CorrectionTests(RunningStore store) : IClassFixture<RunningStore>
{
    private const uint Bad = 0x80000000;

    // The end of a month, and so of a partition.
    private static readonly long Midnight = Samples.At("2024-02-01");

    private static readonly long[] Times =
    [
        .. new[] { -Hour - 1, -Hour, -Minute, -1, 0, 1, 30 * Second, Minute, Hour }.Select(time => Midnight + time),
    ];

    private static readonly SampleValue[] Values =
    [
        SampleValue.Of(1.0),
        SampleValue.Of(2.0),
        SampleValue.Of(-7.0),
        SampleValue.Of(5L),
        SampleValue.Of(double.NaN),
        SampleValue.Of("it's"),
    ];

    [Fact]
    public async Task Random_corrections_leave_what_a_plain_list_does()
    {
        var random = new Random(16);
        string[] names = ["plain.a", "plain.b", @"plain.');DROP TABLE samples;--\", "plain.µ{x:String}"];
        var plain = new PlainStore(store, "plain.");
        T Any<T>(IEnumerable<T> choices) => choices.ElementAt(random.Next(choices.Count()));

        // Each takes a second, and four have every kind. After a change to the corrections, run a hundred.
        for (ulong round = 1; round <= 4; round++)
        {
            IEnumerable<Sample> samples = Enumerable
                .Range(0, 25)
                .Select(_ => new Sample(Any(names), Any(Times), Any(Values), random.Next(6) == 0 ? Bad : 0));
            await plain.WriteAsync(samples, origin: round % 2 == 0 ? 0 : round);

            string sensor = Any(plain.Names);
            int from = random.Next(Times.Length - 1);
            await (
                (round % 4) switch
                {
                    1 => plain.DeleteAsync([sensor, Any(plain.Names)], Times[from], Any(Times.Skip(from + 1)) + 1),
                    2 => plain.RenameAsync(sensor, Any(names.Except([sensor]).Append($"plain.{round}"))),
                    3 => plain.UndoImportAsync(Any(plain.Origins)),
                    _ => plain.UndeleteAsync(Any(plain.Deletions)),
                }
            );
            await plain.AssertAgreesAsync();
            await plain.AssertStateAgreesAsync(Times[from]);
        }
    }

    [Fact]
    public async Task A_correction_that_is_cut_off_after_each_of_its_changes_comes_to_the_same_end()
    {
        var plain = new PlainStore(store, "cut.");
        IEnumerable<long> oneMonth = Times.Where(time => time >= Midnight);
        await plain.WriteAsync(
            oneMonth.SelectMany(time => Of("cut.a", time, 1, 2)).Concat(Of("cut.b", Midnight, 2, 3))
        );
        await plain.WriteAsync([.. Of("cut.a", Midnight, 4), .. Of("cut.c", Midnight, 5)], origin: 101);

        // A delete removes rows as the undoing does, and an undelete adds them as the rename does.
        Func<Task>[] corrections = [() => plain.UndoImportAsync(101), () => plain.RenameAsync("cut.a", "cut.b")];
        CorrectionRunner runner = store.Runner();
        try
        {
            foreach (Func<Task> correct in corrections)
            {
                // Each attempt at a step gets one change further than the one before.
                (int allowed, int made, int cuts) = (1, 0, 0);
                runner.AfterChange = table =>
                {
                    if (table == "corrections")
                    {
                        (allowed, made) = (1, 0);
                    }
                    else if (++made == allowed)
                    {
                        (allowed, made, cuts) = (allowed + 1, 0, cuts + 1);
                        runner.Wake();
                        throw new IOException(Correcting.CutOff);
                    }
                };
                await correct();
                Assert.InRange(cuts, 5, 40);
                await plain.AssertAgreesAsync();
            }
        }
        finally
        {
            runner.AfterChange = null;
        }
    }

    [Fact]
    public async Task A_restart_and_a_restored_backup_both_finish_a_rename_that_was_half_done()
    {
        await store.WriteAsync(Times.SelectMany(time => Of("half.old", time, 1)));
        CorrectionRunner runner = store.Runner();
        runner.AfterChange = table =>
        {
            if (table == "samples")
            {
                throw new IOException(Correcting.CutOff);
            }
        };
        Task<Reply> asking = store.AskAsync("corrections/rename", Rename("half.old", "half.new"));
        await Wait.UntilAsync(() => runner.Trouble is not null, "it is cut off");

        Assert.Contains("may show it half done", (await store.AskAsync("sensors")).Notes);
        (await store.AskAsync("corrections/rename", Rename("half.old", "half.other"))).IsRefusal(
            HttpStatusCode.ServiceUnavailable,
            "is still running"
        );
        await Backups.TakeAsync(store, store.Folder["half.zip"]);
        await using RunningStore restored = await Backups.RestoreAsync(store.Folder["half.zip"]);
        Assert.Contains(Correcting.CutOff, (await asking).Text);
        await store.RestartAsync();

        foreach (RunningStore finishing in new[] { store, restored })
        {
            await Wait.UntilAsync(
                async () => (await finishing.AskAsync("corrections")).Column("state")[^1] == "done",
                "it is done"
            );
            await finishing.AssertStoredOnceAsync("half.new", Times.Length, Times.Length);
            (await finishing.AskAsync("query/raw?sensor=half.old")).IsRefusal(HttpStatusCode.NotFound);
        }
    }

    [Fact]
    public async Task Other_samples_are_stored_during_a_step_and_those_in_its_hours_after_it()
    {
        await store.WriteAsync([.. Of("live.a", Midnight, 1), .. Of("live.a", Midnight + Minute, 2)]);
        using var inside = new SemaphoreSlim(0);
        using var mayGoOn = new ManualResetEventSlim();
        CorrectionRunner runner = store.Runner();
        runner.AfterChange = table =>
        {
            if (table == "deleted_samples" && runner.Running is not null)
            {
                inside.Release();
                mayGoOn.Wait();
            }
        };
        Task deleting = store.CorrectAsync("delete", Delete("live.a", Midnight, Midnight + Second));
        await await Task.WhenAny(inside.WaitAsync(), deleting);
        try
        {
            await store.WriteAsync([.. Of("live.b", Midnight, 4), .. Of("live.a", Midnight + Hour, 8)]);
            await store.Http.WriteAsync($"live a=16 {Midnight}");
            await Wait.UntilAsync(
                () => store.Server.Pipeline.Shards[0].Drain.UnfinishedWriter is not null,
                "the block waits"
            );
        }
        finally
        {
            runner.AfterChange = null;
            mayGoOn.Set();
        }

        await deleting;
        await store.AssertStoredOnceAsync("live.%", 4, 30);
    }

    [Fact]
    public async Task A_renamed_sensor_keeps_its_properties_and_gaps_and_the_old_name_comes_back_clean()
    {
        var delivery = new Delivery();
        var tags = new Dictionary<string, string> { ["system"] = "cryo" };
        ulong id = delivery.Announce(
            new SensorChange("hall/T{cell=3}")
            {
                Unit = "K",
                Max = 4.5,
                Tags = tags,
            }
        );
        delivery.Announce(new SensorChange("celsius") { Unit = "°C" });
        delivery.Samples.Add(id, Midnight, SampleValue.Of(1.0), Status.Good);
        delivery.Gaps.Add(Gap.Alive("opcua:hall", Timestamps.Now + Hour));
        delivery.Gaps.Add(new Gap("opcua:hall", "", Midnight - Hour, Midnight - Minute, "before its time"));
        delivery.Gaps.Add(new Gap("opcua:hall", "", Midnight + Second, Midnight + Minute, "away"));
        delivery.Gaps.Add(new Gap("opcua:hall", "hall/T{cell=3}", Midnight + Minute, Gap.Open, "gone"));
        await store.WriteAsync(delivery);
        await store.WriteAsync(Of("kelvin", Midnight + Hour, 2));

        (await store.AskAsync("corrections/rename", Rename("hall/T{cell=3}", "celsius"))).IsRefusal(
            HttpStatusCode.BadRequest,
            "'K'",
            "'°C'"
        );
        await store.CorrectAsync("rename", Rename("hall/T{cell=3}", "kelvin"));

        Assert.EndsWith(
            "\nkelvin,K,,\"cell=3,held=yes,system=cryo\",,4.5,,held\n",
            (await store.AskAsync("sensors?sensor=kelvin&format=csv")).Text
        );
        Assert.Equal(
            ["kelvin 00:00:01 00:01:00 away", "kelvin 00:01:00 01:00:00 gone"],
            await store.RowsAsync(
                "SELECT sensor, formatDateTime(start, '%T'), formatDateTime(end, '%T'), cause FROM gaps "
                    + "WHERE source = 'opcua:hall' AND sensor != '' ORDER BY start"
            )
        );

        // This writer announced the name before it was retired, and does not do so again.
        delivery.Catalog.Clear();
        delivery.Gaps.Clear();
        await store.WriteAsync(delivery);
        store.Runner().Wake();
        await Wait.UntilAsync(
            async () => (await store.AskAsync("sensors?sensor=hall/*")).Status == HttpStatusCode.OK,
            "the name is back"
        );
        Assert.EndsWith(
            "\nhall/T{cell=3},,,cell=3,,,,held\n",
            (await store.AskAsync("sensors?sensor=hall/*&format=csv")).Text
        );
        await store.AssertStoredOnceAsync("hall/%", 1, 1);
    }

    [Fact]
    public async Task A_join_leaves_no_gap_where_both_names_were_recorded()
    {
        await store.WriteAsync([.. Of("side.old", Midnight + Minute, 1), .. Of("side.new", Midnight, 1)]);
        await store.WriteAsync(
            new Delivery { Gaps = { new Gap("opcua:side", "side.old", Midnight + Hour, Gap.Open, "gone") } }
        );

        await store.CorrectAsync("rename", Rename("side.old", "side.new"));

        Assert.Empty(await store.RowsAsync("SELECT start FROM gaps WHERE sensor = 'side.new'"));
    }

    [Fact]
    public async Task Where_only_rollups_are_left_whole_hours_are_corrected_and_the_rest_is_refused()
    {
        long last = Midnight + (9 * Hour);
        await store.Http.WriteAsync($"aged a=1 {Midnight}\naged a=2 {Midnight + Hour}\naged b=4 {Midnight + Hour + 1}");
        await store.Http.WriteAsync($"aged a=8 {last}");
        await store.FlushAsync();
        string ofSensors = "sensor_id IN (xxHash64('aged.a'), xxHash64('aged.b'), xxHash64('aged.c'))";
        await store.Sql.ExecuteAsync(
            "INSERT INTO steps_hour (sensor_id, time, samples) SELECT xxHash64('aged.a'), '2024-02-01', 1",
            default
        );
        await store.Sql.ExecuteAsync($"DELETE FROM samples WHERE {ofSensors} AND value < 8", default);
        Task<List<string>> StepsAsync(string sensor) =>
            store.RowsAsync(
                $"SELECT count() FROM steps_hour FINAL WHERE sensor_id = xxHash64('{sensor}') AND time = '2024-02-01'"
            );

        (await store.AskAsync("corrections/delete", Delete("aged.a", Midnight + Minute, last))).IsRefusal(
            HttpStatusCode.BadRequest,
            "from 2024-02-01T00:00:00Z to 2024-02-01T09:00:00Z"
        );
        (await store.AskAsync("corrections/rename", Rename("aged.a", "aged.b"))).IsRefusal(
            HttpStatusCode.BadRequest,
            "1 hour from 2024-02-01T01:00:00Z"
        );

        CorrectionReply deletion = await store.CorrectAsync("delete", Delete("aged.a", Midnight, Midnight + Hour));
        Assert.Equal(1, deletion.Samples);
        Assert.Equal(["1 8", "2 10", "2 10"], await store.Sql.TotalsAsync("aged.a"));
        Assert.Equal(["0"], await StepsAsync("aged.a"));
        await store.CorrectAsync("undelete", new { number = deletion.Number, yes = true });
        await store.CorrectAsync("rename", Rename("aged.a", "aged.c"));
        Assert.Equal(["1 8", "3 11", "3 11"], await store.Sql.TotalsAsync("aged.c"));
        Assert.Equal(["1"], await StepsAsync("aged.c"));

        await store.CorrectAsync("delete", Delete("aged.c", last, last + 1));
        Assert.Equal(
            ["2"],
            await store.RowsAsync("SELECT value FROM latest_readings WHERE sensor_id = xxHash64('aged.c')")
        );
    }

    [Fact]
    public async Task A_newest_sample_comes_back_exactly_although_it_had_expired()
    {
        await store.WriteAsync(new Sample("mode", Midnight, SampleValue.Of("cold")));
        await store.Sql.ExecuteAsync(
            "DELETE FROM samples IN PARTITION 202402 WHERE sensor_id = xxHash64('mode')",
            default
        );

        CorrectionReply deletion = await store.CorrectAsync("delete", Delete("mode", Midnight, Midnight + Hour));
        Assert.Empty((await store.AskAsync("query/at?sensor=mode")).Rows);
        await store.CorrectAsync("undelete", new { number = deletion.Number, yes = true });
        Assert.Equal(["cold"], (await store.AskAsync("query/at?sensor=mode")).Column("value"));
    }

    [Fact]
    public async Task Deleted_samples_are_dropped_when_their_days_are_over()
    {
        await store.WriteAsync(Of("kept", Midnight, 1));
        int? number = (await store.CorrectAsync("delete", Delete("kept", long.MinValue / 2, Midnight + 1))).Number;
        string countKept = $"SELECT count() FROM deleted_samples WHERE correction = {number}";
        Assert.Equal(["1"], await store.RowsAsync(countKept));

        await store.Sql.ExecuteAsync(
            "INSERT INTO corrections SELECT * REPLACE replaceRegexpOne(entry, 'kept_until\":[0-9]+', 'kept_until\":0') "
                + $"AS entry FROM corrections FINAL WHERE number = {number}",
            default
        );
        store.Runner().Wake();

        await Wait.UntilAsync(async () => await store.RowsAsync(countKept) is ["0"], "they are dropped");
        (await store.AskAsync("corrections/undelete", new { number, yes = true })).IsRefusal(
            HttpStatusCode.BadRequest,
            "were kept until 1970"
        );
    }

    [Theory]
    [InlineData("delete?sensor=a&from=now-1h", HttpStatusCode.BadRequest, "needs both")]
    [InlineData("delete?sensor=nobody*&from=now-1h&to=now", HttpStatusCode.NotFound, "No sensor matches")]
    [InlineData("undo-import?origin=0&file=a", HttpStatusCode.BadRequest, "is not the id")]
    [InlineData("undo-import?origin=999&file=a", HttpStatusCode.NotFound, "no raw sample")]
    [InlineData("rename?old=a&new=", HttpStatusCode.BadRequest, "empty")]
    [InlineData("rename?old=a&new=a", HttpStatusCode.BadRequest, "the same")]
    [InlineData("rename?old=a&new=b*", HttpStatusCode.BadRequest, "one at a time")]
    [InlineData("rename?old=*&new=a", HttpStatusCode.NotFound, "no glob")]
    [InlineData("undelete?number=999", HttpStatusCode.NotFound, "no correction 999")]
    public async Task Bad_requests_are_refused(string path, HttpStatusCode status, string words) =>
        (await store.AskAsync($"corrections/{path}", new { yes = true })).IsRefusal(status, words);

    private static IEnumerable<Sample> Of(string sensor, long time, params double[] values) =>
        values.Select(value => new Sample(sensor, time, SampleValue.Of(value)));

    private static object Rename(string old, string @new) =>
        new
        {
            old,
            @new,
            yes = true,
        };

    private static object Delete(string sensor, long from, long to) =>
        new
        {
            sensor,
            from = Timestamps.Format(from),
            to = Timestamps.Format(to),
            yes = true,
        };
}
