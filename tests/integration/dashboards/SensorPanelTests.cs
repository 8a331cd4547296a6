using System.Data.Common;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Dashboards;
using static SciTS.IntegrationTests.Dashboards.Experiment;

namespace SciTS.IntegrationTests.Dashboards;

[Collection(nameof(Provisioned))]
public sealed class SensorPanelTests(Provisioned site)
{
    /// <summary>
    /// Ranges with ragged ends inside the data, for raw samples, minute rollups and hour rollups, and the step of each.
    /// </summary>
    public static TheoryData<long, long, long> Zooms =>
        new()
        {
            { 4_000_123, 7_600_123, 5 * Second },
            { 1_234_567, 20_000_001, 60 * Second },
            { 1_234_567, 30 * Day, Hour },
            { -30 * Day, 20_000_001, Hour },
        };

    [Theory]
    [MemberData(nameof(Zooms))]
    public async Task At_every_zoom_the_band_and_the_five_questions_agree_with_the_samples(
        long from,
        long to,
        long step
    )
    {
        from = Start + from;
        to = Start + to;
        double[] InRange(string sensor) =>
            [.. SamplesOf(sensor).Where(one => one.Time >= from && one.Time < to).Select(one => one.Value)];
        (long, double)[] Buckets(string sensor, Func<IEnumerable<double>, double> figure) =>
            [
                .. SamplesOf(sensor)
                    .Where(one => one.Time >= from && one.Time < to)
                    .GroupBy(one => one.Time / step * step, one => one.Value)
                    .Select(bucket => (bucket.Key, figure(bucket))),
            ];

        Frame band = await (await Looking.AtAsync(site.Reader, "sensors", from, to, "sensor=plant/T1")).PanelAsync(
            "${plotted"
        );
        Same(Buckets("plant/T1", Enumerable.Average), band.Points("mean"));
        Same(Buckets("plant/T1", Enumerable.Min), band.Points("min"));
        Same(Buckets("plant/T1", Enumerable.Max), band.Points("max"));
        Assert.Equal(99, band.Numbers("max").Max());
        Assert.Equal([25, 30], band.Numbers("low limit").Concat(band.Numbers("high limit")).Distinct());

        Looking page = await Looking.AtAsync(
            site.Reader,
            "sensors",
            from,
            to,
            "sensor=plant/T2",
            "sensor=plant/T1",
            "first=plant/T1",
            "fn=max"
        );
        Frame raw = await page.PanelAsync("Q1");
        Assert.Equal(
            InRange("plant/T1").Reverse().Take(500),
            raw.Lines("Sensor", "Reading")
                .Where(line => line.StartsWith("plant/T1|", StringComparison.Ordinal))
                .Select(line => double.Parse(line[9..], null))
        );
        Assert.Equal(
            [$"{At(SpikeAt) / step * step}|plant/T1|99"],
            (await page.PanelAsync("Q2")).Lines("Time", "Sensor", "Highest")
        );
        Same(Buckets("plant/T2", Enumerable.Max), (await page.PanelAsync("Q4")).Points("plant/T2"));
        Same(
            [
                .. Buckets("plant/T1", Enumerable.Max)
                    .Zip(Buckets("plant/T2", Enumerable.Max), (one, other) => (one.Item1, one.Item2 - other.Item2)),
            ],
            (await page.PanelAsync("Q5")).Points("difference")
        );

        Frame aggregate = await page.PanelAsync("Q3");
        double[] values = InRange("plant/T1");
        double mean = values.Average();
        double[] expected =
        [
            mean,
            values.Min(),
            99,
            values.Sum(),
            values.Length,
            Math.Sqrt(values.Sum(value => Math.Pow(value - mean, 2)) / (values.Length - 1)),
            values[0],
            values[^1],
        ];
        Assert.Equal(["plant/T2", "plant/T1", "All together"], aggregate.Lines("Sensor"));
        Assert.Equal(
            expected,
            aggregate.Fields.Skip(1).Take(expected.Length).Select(field => (double)field.Values[1]!),
            IsNear
        );
        Assert.Equal(values.Concat(InRange("plant/T2")).Average(), aggregate.Numbers("avg")[2], 1e-9);
    }

    [Fact]
    public async Task A_valve_is_open_a_tenth_of_the_time_at_every_zoom_and_a_plot_begins_with_the_earlier_value()
    {
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                Sensors = [new("valve") { Tags = new Dictionary<string, string> { ["held"] = "yes" } }],
            }
        );
        await WriteAsync(
            store,
            $"valve value=f {Start - Day}",
            $"valve value=t {At(600)}",
            $"valve value=f {At(960)}",
            $"valve value=f {At(961)}",
            $"t value=3 {Start - Day}",
            $"t value=4 {At(60)}"
        );

        foreach (long span in new[] { Hour, Day, 30 * Day })
        {
            Looking zoomed = await Looking.AtAsync(
                site.SpareReader,
                "sensors",
                Start + Hour - span,
                Start + Hour,
                "sensor=valve"
            );
            (long Time, double Value)[] means = (await zoomed.PanelAsync("${plotted")).Points("mean");
            Assert.Equal(0.1, means.Where(step => step.Time >= Start).Average(step => step.Value), 1e-12);
        }

        Looking both = await Looking.AtAsync(
            site.SpareReader,
            "sensors",
            Start,
            Start + Hour,
            "sensor=valve",
            "sensor=t"
        );
        Frame steps = await both.PanelAsync("Q4");
        Assert.Equal(
            ["valve|0.1|3600", "t|4|", "All together||"],
            (await both.PanelAsync("Q3")).Lines("Sensor", "avg", "known for")
        );
        Assert.Equal([(Start, 3), (At(60), 4)], steps.Points("t"));
        Assert.Equal(720, steps.Points("valve").Length);
    }

    [Fact]
    public async Task A_long_range_is_answered_by_the_rollups()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        await WriteAsync(store, $"t value=1 {At(10)}", $"t value=3 {At(20)}");
        async Task<int[]> RowsAsync() =>
            await Task.WhenAll(
                new[] { Hour, Day, 30 * Day }.Select(async span =>
                    (
                        await (
                            await Looking.AtAsync(site.SpareReader, "sensors", Start, Start + span, "sensor=t")
                        ).PanelAsync("${plotted")
                    ).Rows
                )
            );

        Assert.Equal(new[] { 2, 1, 1 }, await RowsAsync());
        await store.Sql.ExecuteAsync("TRUNCATE TABLE samples", default);
        Assert.Equal(new[] { 0, 1, 1 }, await RowsAsync());
        await store.Sql.ExecuteAsync("TRUNCATE TABLE rollup_minute", default);
        Assert.Equal(new[] { 0, 0, 1 }, await RowsAsync());
    }

    [Fact]
    public async Task A_plot_spans_the_range_of_its_sensor_which_is_no_limit()
    {
        await using RunningStore store = await site.EmptyStoreAsync();
        Dictionary<string, string> tags = new() { ["range_min"] = "0", ["range_max"] = "300" };
        await store.WriteAsync(new Delivery { Catalog = { new SensorChange("t") { Tags = tags } } });
        await WriteAsync(store, $"t value=4 {At(10)}", $"t value=301 {At(20)}");

        Looking page = await Looking.AtAsync(site.SpareReader, "sensors", Start, Start + Hour, "sensor=t");
        Assert.Equal(
            ["4|0|300|", "301|0|300|"],
            (await page.PanelAsync("${plotted")).Lines("mean", "range from", "range to", "high limit")
        );
        Assert.Equal(["unchecked"], (await page.PanelAsync("Newest")).Lines("State"));
    }

    [Fact]
    public async Task A_panel_reads_the_chosen_sensors_and_not_the_whole_table()
    {
        using var limited = new ClickHouseSession(
            site.ClickHouse.Writer,
            new Dictionary<string, object> { ["max_rows_to_read"] = 120_000 },
            "scits"
        );
        await Assert.ThrowsAnyAsync<DbException>(() => limited.ExecuteAsync("SELECT sum(value) FROM samples", default));

        // The longest range that is read from raw samples.
        Looking page = await Looking.AtAsync(
            limited,
            "sensors",
            Start,
            At(17_000),
            "sensor=plant/T1",
            "sensor=plant/T2"
        );
        foreach (Panel panel in page.Dashboard.Panels)
        {
            Assert.NotEmpty((await page.View.PanelAsync(panel.Id, default)).Lines());
        }
    }

    [Fact]
    public async Task A_gap_breaks_the_line_and_is_marked_for_its_own_sensors_only()
    {
        Looking page = await Looking.AtAsync(site.Reader, "sensors", At(8000), At(11_600), "sensor=plant/T1");
        Looking other = await Looking.AtAsync(site.Reader, "sensors", At(8000), At(11_600), "search=odd");

        Assert.Equal(
            [$"{At(GapFrom - 5) + 1}|"],
            (await page.PanelAsync("${plotted")).Lines("time", "mean").Where(line => line.EndsWith('|'))
        );
        Assert.Equal(
            [$"{At(GapFrom)}|{At(GapTo)}|Gap in opcua:plant: the link was cut"],
            (await page.View.AnnotationsAsync(default))[0].Lines("time", "timeEnd", "text")
        );
        Assert.Equal(
            [$"{At(GapFrom)}|900|opcua:plant|the link was cut"],
            (await page.PanelAsync("Recorded gaps")).Lines()
        );
        Assert.Equal(0, (await other.View.AnnotationsAsync(default))[0].Rows);
    }

    [Fact]
    public async Task A_gap_breaks_the_lines_of_Q4_and_Q5()
    {
        Looking page = await Looking.AtAsync(
            site.Reader,
            "sensors",
            At(8000),
            At(11_600),
            "sensor=plant/T1",
            "sensor=plant/T2"
        );
        foreach ((string panel, string line) in new[] { ("Q4", "plant/T1"), ("Q4", "plant/T2"), ("Q5", "difference") })
        {
            Assert.Equal(
                [$"{At(GapFrom)}|"],
                (await page.PanelAsync(panel)).Lines("time", line).Where(row => row.EndsWith('|'))
            );
        }

        Assert.DoesNotContain("spanNulls\": true", $"{page.Dashboard.Layout}");
    }

    [Fact]
    public async Task Bad_samples_show_in_Q1_and_typed_limits_and_widths_are_used()
    {
        Task<Looking> LookAsync(params string[] more) =>
            Looking.AtAsync(site.Reader, "sensors", At(0), At(120), ["sensor=plant/T1", .. more]);

        Assert.Contains(
            "1000000|Bad 0x80000000",
            (await (await LookAsync()).PanelAsync("Q1")).Lines("Reading", "Status")
        );
        Assert.Empty((await (await LookAsync()).PanelAsync("Q2")).Lines());
        Assert.Equal(
            [$"{At(60)}"],
            (await (await LookAsync("above= 27.1 ", "every=60000")).PanelAsync("Q2")).Lines("Time")
        );
        Assert.Equal(
            [60, 60],
            (await (await LookAsync("fn=count", "every=60000")).PanelAsync("Q4")).Numbers("plant/T1")
        );
        Assert.Contains(
            "decimal point",
            (
                await Assert.ThrowsAnyAsync<Exception>(async () =>
                    await (await LookAsync("above=27,1")).PanelAsync("Q2")
                )
            ).Message
        );
        Assert.Equal(
            ["ok|plant/T1|K|25|30"],
            (await (await LookAsync()).PanelAsync("Newest")).Lines("State", "Sensor", "Unit", "Low limit", "High limit")
        );
    }

    [Theory]
    [InlineData("t1", "plant/T1")]
    [InlineData(" PLANT  t2 ", "plant/T2")]
    [InlineData("plant/T?", "plant/T2 plant/T1")]
    [InlineData("cold head", "plant/T1")]
    [InlineData("shield|spare.s499|", "plant/T2 spare.s499")]
    [InlineData("spare*07*9", "spare.s079")]
    [InlineData("plant.T1", "")]
    [InlineData("(unclosed[\\", "")]
    public async Task The_search_finds_names_descriptions_and_tags(string typed, string found)
    {
        Looking[] pages =
        [
            await Looking.AtAsync(site.Reader, "sensors", Start, End, $"search={typed}"),
            await Looking.AtAsync(site.Store, "sensors", Start, End, $"search={typed}"),
        ];
        Assert.All(pages, page =>
            Assert.Equal(found, string.Join(' ', page["sensor"].Options.Select(one => one.Text)))
        );
    }

    [Fact]
    public async Task All_of_many_plots_the_first_few_and_a_choice_outlasts_the_search()
    {
        Looking all = await Looking.AtAsync(site.Reader, "overview", Start, End, $"sensor={DashboardView.All}");
        Looking kept = await Looking.AtAsync(
            site.Reader,
            "overview",
            Start,
            End,
            "search=spare",
            "sensor=plant/T1",
            "sensor=no such"
        );

        Assert.Equal(200, all["sensor"].Options.Count);
        Assert.Equal(
            ["plant/T2 [K]", $"{Odd} [<b>]", "plant/T1 [K] · Cold head"],
            all["plotted"].Chosen.Select(option => option.Text)
        );
        Assert.Equal(["plant/T1"], kept["plotted"].Chosen.Select(option => option.Value));
    }

    private static bool IsNear(double one, double other) => Math.Abs(one - other) <= 1e-9 * (1 + Math.Abs(one));

    private static void Same((long Time, double Value)[] expected, (long Time, double Value)[] actual) =>
        Assert.Equal(expected, actual, (one, other) => one.Time == other.Time && IsNear(one.Value, other.Value));
}
