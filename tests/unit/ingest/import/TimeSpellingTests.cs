using SciTS.Core;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class TimeSpellingTests : ImportTestBase
{
    private static readonly ImportOptions Berlin = new() { Zone = Zones.Named("europe/berlin") };

    [Theory]
    [InlineData("2026-03-24T13:30:00.123456789+05:30", "08:00:00.123456789Z")]
    [InlineData("2026-03-24 03:00:00,5-0500", "08:00:00.5Z")]
    [InlineData("2026/3/24 9:00 CET", "08:00:00Z")]
    [InlineData("20260324T080000Z", "08:00:00Z")]
    [InlineData("20260324080001", "08:00:01Z")]
    [InlineData("2026-03-24_08-00-01", "08:00:01Z")]
    [InlineData("2026-03-23 24:00:00", "00:00:00Z")]
    [InlineData("2026-03-24", "00:00:00Z")]
    [InlineData("24.03.2026 08:00:00:250", "08:00:00.25Z")]
    [InlineData("24.3.26, 08.00.01", "08:00:01Z")]
    [InlineData("08:00:00 24/03/2026", "08:00:00Z")]
    [InlineData("3/24/2026 12:05 AM", "00:05:00Z")]
    [InlineData("3/24/26 12:05:00\u202FPM", "12:05:00Z")]
    [InlineData("March 24th, 2026 8:00 p.m.", "20:00:00Z")]
    [InlineData("24-Mar-26 08:00", "08:00:00Z")]
    [InlineData("24. März 2026 08:00", "08:00:00Z")]
    [InlineData("Tue Mar 24 08:00:00 UTC 2026", "08:00:00Z")]
    [InlineData("Tue, 24 Mar 2026 09:00:00 GMT+0100", "08:00:00Z")]
    [InlineData("2026年3月24日 08:00", "08:00:00Z")]
    [InlineData("1774339200", "08:00:00Z")]
    [InlineData("1774339200.123456789", "08:00:00.123456789Z")]
    [InlineData("1774339200123", "08:00:00.123Z")]
    [InlineData("1774339200123456", "08:00:00.123456Z")]
    [InlineData("1774339200123456789", "08:00:00.123456789Z")]
    [InlineData("46105,3333333333", "08:00:00Z")]
    [InlineData("1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z")]
    public async Task Each_spelling_gives_its_time(string written, string expected) =>
        Assert.Equal([$"{expected} a 1"], await ImportAsync($"time;a\n{written};1\n"));

    [Theory]
    [InlineData("2026-03-24 25:00")]
    [InlineData("2026-03-24 08:61")]
    [InlineData("2026-03-24 13:00 PM")]
    [InlineData("2026-03-24 08")]
    [InlineData("2026-03-24 08:00 CST")]
    [InlineData("2026-03-24 08:00+25:00")]
    [InlineData("9999-03-24 08:00")]
    [InlineData("13/13/2026 08:00")]
    public Task What_is_no_time_is_refused(string written) =>
        RefusesAsync($"time;a\n{written};1\n", null, "line 2", written);

    [Theory]
    [InlineData("04/03/2026", DateOrder.Dmy, "2026-03-04")]
    [InlineData("04.03.2026", DateOrder.Mdy, "2026-04-03")]
    [InlineData("26-03-04", DateOrder.Ymd, "2026-03-04")]
    public async Task An_ambiguous_date_needs_a_flag(string written, DateOrder order, string expected)
    {
        string text = $"time,a\n{written} 08:00,1\n";
        await RefusesAsync(
            text,
            null,
            "log.csv, line 2",
            written,
            $"--date-order {order.ToString().ToLowerInvariant()}"
        );
        Assert.Equal([$"{expected}T08:00:00Z a 1"], await ImportAsync(text, new() { DateOrder = order }));
    }

    [Fact]
    public async Task The_last_row_can_settle_the_order_of_all()
    {
        string early = $"time,a\n{string.Concat(Enumerable.Repeat("03/04/2026 08:00,1\n", 2000))}";
        await RefusesAsync(
            $"{early}03/24/2026 08:00,2\n25/03/2026 08:00,2\n",
            null,
            "line 2003",
            "month-day-year, which line 2002 has"
        );
        Assert.Equal("2026-03-04T08:00:00Z a 1", (await ImportAsync($"{early}03/24/2026 08:00,2\n"))[0]);
    }

    [Fact]
    public async Task A_date_that_reads_the_same_either_way_is_not_ambiguous() =>
        Assert.Equal(["2026-03-03T08:00:00Z a 1"], await ImportAsync("time,a\n03/03/2026 08:00,1\n"));

    [Fact]
    public async Task A_zone_applies_only_to_times_that_name_none()
    {
        Assert.Equal(
            ["07:00:00Z a 1", "2026-07-01T06:00:00Z a 2", "08:00:00Z a 3"],
            await ImportAsync("time,a\n2026-03-24 08:00,1\n2026-07-01 08:00,2\n2026-03-24 08:00Z,3\n", Berlin)
        );
        Assert.Equal("08:00:00Z b 1", (await ImportAsync("time,b\n1774339200,1\n", Berlin))[^1]);
        Assert.Equal(
            "13:00:00Z c 1",
            (await ImportAsync("\"Date Time, GMT-05:00\",c\n2026-03-24 08:00,1\n", Berlin))[^1]
        );
    }

    [Theory]
    [InlineData(RepeatedHour.Earlier, "01:30 02:00 02:30 02:00 02:30 03:00", "23:30 00:00 00:30 00:00 00:30 02:00")]
    [InlineData(RepeatedHour.Later, "01:30 02:00 03:00", "23:30 01:00 02:00")]
    [InlineData(
        RepeatedHour.InOrder,
        "01:30 02:00 02:00 02:30 02:00 02:30 03:00",
        "23:30 00:00 00:00 00:30 01:00 01:30 02:00"
    )]
    [InlineData(RepeatedHour.InOrder, "01:00 02:00 02:00 03:00", "23:00 00:00 01:00 02:00")]
    public async Task The_repeated_hour_needs_a_flag(RepeatedHour meaning, string written, string expected)
    {
        string text =
            "time,sensor,value\n"
            + string.Concat(written.Split(' ').Select(clock => $"2026-10-25 {clock},a,1\n2026-10-25 {clock},b,1\n"));
        await RefusesAsync(text, Berlin, "line 4", "2026-10-25 02:00:00", "--repeated-hour");
        string[] rows = await ImportAsync(text, Berlin with { RepeatedHour = meaning });
        Assert.Equal(expected.Split(' ').SelectMany(clock => new[] { clock, clock }), rows.Select(row => row[11..16]));
    }

    [Fact]
    public Task Rows_with_the_newest_first_cannot_settle_the_repeated_hour() =>
        RefusesAsync(
            "time,a\n2026-10-25 03:00,1\n2026-10-25 02:30,1\n",
            Berlin with
            {
                RepeatedHour = RepeatedHour.InOrder,
            },
            "line 3",
            "not in the order"
        );

    [Fact]
    public async Task The_missing_hour_needs_a_flag()
    {
        const string Text = "time,a\n2026-03-29 02:30,1\n";
        await RefusesAsync(
            Text,
            Berlin with
            {
                SkipBadRows = true,
            },
            "line 2",
            "--timezone +01:00",
            "--shift-missing-hour"
        );
        Assert.Equal(["2026-03-29T01:30:00Z a 1"], await ImportAsync(Text, Berlin with { ShiftMissingHour = true }));
    }

    [Fact]
    public async Task Unix_times_keep_one_unit()
    {
        await RefusesAsync("time,a\n1774339200,1\n1774339200000,2\n", null, "line 3", "--precision");
        Assert.Equal(
            ["1970-01-01T12:48:25Z a 1"],
            await ImportAsync("time,a\n46105,1\n", new() { Precision = 1_000_000_000 })
        );
    }

    [Fact]
    public void Zones_go_by_their_usual_names()
    {
        Assert.Equal("Europe/Berlin", Zones.Named("W. Europe Standard Time").Id);
        Assert.Equal(-19_800, Zones.Named("UTC-05:30").MaxOffset.Seconds);
        Assert.Contains("Europe/Berlin", Assert.Throws<InputException>(() => Zones.Named("Berlin")).Remedy);
    }
}
