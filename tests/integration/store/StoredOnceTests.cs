using System.Net;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import;

namespace SciTS.IntegrationTests.Store;

/// <summary>The ways in which a sample comes a second time.</summary>
[Collection(nameof(Asking))]
public sealed class StoredOnceTests(RunningStore store) : IDisposable
{
    private const long Start = 1_774_339_200;

    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task A_regrouped_retry_and_a_corrected_body_add_only_what_was_missing()
    {
        await store.Http.WriteAsync(
            "once_lines value=1 1\nonce_lines value=2 2\nbad",
            expected: HttpStatusCode.BadRequest
        );
        await store.FlushAsync();
        await store.Http.WriteAsync("once_lines value=1 1\nonce_lines value=2 2\nonce_lines value=4 3");
        await store.FlushAsync();
        await store.Http.WriteAsync("once_lines value=8 4\nonce_lines value=4 3");
        await store.Http.WriteAsync("once_lines value=1 1");
        await store.AssertStoredOnceAsync("once_lines", 4, 15);
    }

    [Fact]
    public async Task A_whole_number_is_the_same_sample_as_an_integer_and_as_a_double()
    {
        await store.WriteAsync(
            new Sample("whole", 1, SampleValue.Of(20.0)),
            new Sample("whole", 2, SampleValue.Of(5L))
        );
        await store.WriteAsync(
            new Sample("whole", 1, SampleValue.Of(20L)),
            new Sample("whole", 2, SampleValue.Of(5.0))
        );

        await store.AssertStoredOnceAsync("whole", 2, 25);
    }

    [Fact]
    public async Task Overlapping_exports_add_only_their_new_rows_and_an_edit_is_pointed_out()
    {
        await store.Http.WriteAsync($"once_file value=1i {Start}", "write?precision=s");
        Assert.EndsWith("3 new, 1 stored already\n", await ImportAsync("once_file", (0, 1), (1, 2), (1, 2), (2, 4)));
        string overlap = await ImportAsync("once_file", (1, 2), (1, 2), (1, 2), (2, 4), (3, 8));
        Assert.EndsWith("2 new, 3 stored already\n", overlap);
        Assert.DoesNotContain("--undo", overlap);
        await store.AssertStoredOnceAsync("once_file", 6, 19);

        string edited = await ImportAsync("once_file", (2, 3), (3, 8));
        Assert.Contains("for 1 sample, the store had another value", edited);
        Assert.EndsWith("1 new, 1 stored already\n", edited);
        Assert.Equal(
            ["0 1", "1 1", "1 2", "1 3"],
            await store.RowsAsync(
                "SELECT toInt32(origin != 0) AS imported, count() AS rows FROM samples "
                    + "WHERE sensor_id = xxHash64('once_file') GROUP BY origin ORDER BY imported, rows"
            )
        );
    }

    [Fact]
    public async Task An_equal_row_that_overtakes_the_earlier_ones_loses_none_of_them()
    {
        foreach (uint occurrence in new uint[] { 2, 0, 1, 2, 0 })
        {
            var delivery = new Delivery();
            delivery.Samples.Add(delivery.Announce(new SensorChange("once.equal")), 1, SampleValue.Of(7.0));
            delivery.Samples.SetOccurrence(0, occurrence);
            await store.WriteAsync(delivery);
        }

        await store.AssertStoredOnceAsync("once.equal", 3, 21);
    }

    [Theory]
    [InlineData("once.minutes", new[] { "samples" })]
    [InlineData("once.hours", new[] { "samples", "rollup_minute" })]
    public async Task Expired_samples_do_not_double_the_rollups_and_what_cannot_be_told_is_counted(
        string sensor,
        string[] expiredTables
    )
    {
        await ImportAsync(sensor, (0, 1), (10, 2), (20, 4));
        foreach (string table in expiredTables)
        {
            await store.Sql.ExecuteAsync(
                $"ALTER TABLE {table} DELETE WHERE sensor_id = xxHash64('{sensor}') SETTINGS mutations_sync = 1",
                default
            );
        }

        double before = await store.Http.MetricAsync("samples_unchecked_total");
        Assert.EndsWith("1 new, 3 stored already\n", await ImportAsync(sensor, (0, 1), (10, 2), (20, 4), (30, 8)));
        Assert.EndsWith("0 new, 1 stored already, 1 left out unchecked\n", await ImportAsync(sensor, (0, 1), (15, 3)));

        Assert.Equal("4 15", (await store.Sql.TotalsAsync(sensor))[2]);
        await Wait.UntilAsync(
            async () => await store.Http.MetricAsync("samples_unchecked_total") == before + 1,
            "the sample is counted"
        );
        Assert.Contains(store.Log, line => line.Contains($"{SensorNames.IdOf(sensor)}", StringComparison.Ordinal));
    }

    /// <returns>The import's warnings, and then its result.</returns>
    private async Task<string> ImportAsync(string sensor, params (int Second, int Value)[] rows)
    {
        string text = $"time,{sensor}\n{string.Concat(rows.Select(row => $"{Start + row.Second},{row.Value}\n"))}";
        using var said = new StringWriter();
        using var importer = new Importer(new WritingDisplay(said), said);
        using StoreClient client = store.Connect();
        await importer.ScanAsync([folder.Write("export.csv", text)], new(), default);
        await importer.StoreAsync(client, default);
        return said.ToString();
    }

    private sealed class WritingDisplay(TextWriter said) : IDisplay
    {
        public void Say(string line) => said.WriteLine(line);

        public Task ShowProgressAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });
    }
}
