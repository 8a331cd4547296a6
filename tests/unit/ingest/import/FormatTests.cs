using System.Text;
using Parquet;
using Parquet.Schema;
using SciTS.Core;
using SciTS.Core.Recording;
using static SciTS.TestSupport.SampleFiles;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class FormatTests : ImportTestBase
{
    private const string Points =
        "# DML\r\ncryo,cell=3 t1=27.2,on=t 1774339200000\r\n\nnote value=\"two\nlines\",n=9007199254740993i "
        + "1774339201000";

    [Fact]
    public async Task WinCC_gives_fine_times_status_and_gaps()
    {
        Assert.Equal(
            ["2026-03-04T08:00:00.25Z Level 1.25", "2026-03-04T09:00:00Z Level 0 80000000"],
            await ImportAsync(WinCc)
        );
        Gap gap = Assert.Single(Store.Gaps);
        Assert.Equal(
            ("Level", "2026-03-04T08:00:10Z", "2026-03-04T09:00:00Z"),
            (gap.Sensor, Timestamps.Format(gap.Start), Timestamps.Format(gap.End))
        );
    }

    [Fact]
    public async Task WinCC_times_that_a_spreadsheet_rounded_are_not_used() =>
        Assert.Equal(
            ["08:00:00Z Level 1"],
            await ImportAsync("VarName;TimeString;VarValue;Validity;Time_ms\nLevel;24.03.2026 08:00;1;1;4,6105E+10\n")
        );

    [Fact]
    public async Task TOA5_has_units_and_missing_values_also_below_a_title_and_when_two_files_are_joined()
    {
        string[] once = ["08:00:00Z Wind(1) 3.5", "08:01:00Z Wind(1) Infinity", "08:01:00Z Rain 0.2"];
        Assert.Equal(once.Concat(once), await ImportAsync($"Roof station\n{Toa5}{Toa5}"));
        Assert.Equal(["Wind(1)=m/s", "Rain=mm"], Store.Units);
        Assert.Contains("2 missing values", Said);
    }

    [Fact]
    public async Task LabVIEW_segments_have_their_own_starts_and_steps()
    {
        string text = Lvm(
            "No",
            Segment("09:00:00,5|09:00:01", "0|0", "0,25|1", "X_Value|a|b|Comment", "|1,5|2", "|2,5|3|checked", "|3,5"),
            Segment("09:10:00|09:10:00", "0|0", "1|1", "X_Value|a|b|Comment", "|4|5")
        );
        Assert.Equal(
            [
                "08:00:00.5Z a 1.5",
                "08:00:01Z b 2",
                "08:00:00.75Z a 2.5",
                "08:00:02Z b 3",
                "08:00:01Z a 3.5",
                "08:10:00Z a 4",
                "08:10:00Z b 5",
            ],
            await ImportAsync(text, new() { Zone = Zones.Named("+01:00") })
        );
        Assert.Equal(["a=V", "b="], Store.Units);
    }

    [Fact]
    public async Task LabVIEW_X_values_count_from_X0()
    {
        string text = Lvm(
            "One",
            Segment("08:00:00", "0", "1", "X_Value|a", "0.5|1"),
            Segment("08:00:00", "10", "1", "X_Value|a", "10|2"),
            Segment("08:00:20", "20", "1", "X_Value|a", "21|3", "3857184030|4")
        );
        Assert.Equal(
            ["08:00:00.5Z a 1", "08:00:10Z a 2", "08:00:21Z a 3", "08:00:30Z a 4"],
            await ImportAsync(text.Replace('\t', ','))
        );
    }

    [Fact]
    public async Task LabVIEW_channels_may_each_have_an_X_column()
    {
        string text = Lvm(
            "Multi",
            Segment("08:00:00||08:01:00", "0||0", "1||1", "X_Value|a|X_Value|b|Comment", "0|1|0.5|2", "||1.5|3")
        );
        await RefusesAsync(text.Replace("Dimension\tTime", "Dimension\tFrequency"), null, "Frequency");
        await RefusesAsync(text.Replace("1.5\t3", "1.5\t3x"), null, "line 17", "'3x'");
        Assert.Equal(["08:00:00Z a 1", "08:01:00.5Z b 2", "08:01:01.5Z b 3"], await ImportAsync(text));
    }

    [Fact]
    public async Task Line_protocol_says_which_precision_it_took()
    {
        Assert.Equal(
            [
                "08:00:00Z cryo.t1{cell=3} 27.2",
                "08:00:00Z cryo.on{cell=3} true",
                "08:00:01Z note \"two\nlines\"",
                "08:00:01Z note.n 9007199254740993",
            ],
            await ImportAsync(Gzip(Encoding.UTF8.GetBytes(Points)))
        );
        Assert.Contains("Unix milliseconds", Said);
        await RefusesAsync("m value=1 5\n", null, "line 1", "--precision");
        Assert.Equal(
            "1970-01-01T00:00:05Z m 1",
            (await ImportAsync("m value=1 5\n", new() { Precision = 1_000_000_000 }))[^1]
        );
    }

    [Theory]
    [InlineData("")]
    [InlineData("# DDL\nCREATE DATABASE lab WITH NAME autogen\n# DML\n# CONTEXT-DATABASE:lab\n")]
    public async Task Line_protocol_may_begin_with_a_text_of_several_lines(string preamble) =>
        Assert.Equal(
            ["08:00:00Z note \"one\ntwo\nthree\""],
            await ImportAsync($"{preamble}note value=\"one\ntwo\nthree\" 1774339200\n")
        );

    [Fact]
    public async Task Line_protocol_names_a_bad_line()
    {
        await RefusesAsync($"{Points}\nm value=x 1774339202000\n", null, "line 6", "'x'");
        await RefusesAsync("m value=1 1774339200\rm value=2 1774339201\r", null, "carriage return");
        await RefusesAsync($"{Points}\nm value=1\n", null, "line 6", "no timestamp");
    }

    [Fact]
    public async Task Line_protocol_goes_on_past_its_buffer() =>
        Assert.Equal(
            Enumerable.Range(0, 90_000).Select(row => $"08:00:00Z m {row}"),
            await ImportAsync(
                string.Concat(Enumerable.Range(0, 90_000).Select(row => $"m value={row}i 1774339200000000000\n"))
            )
        );

    [Fact]
    public async Task Wide_Parquet_has_units_nulls_and_local_times()
    {
        string[] expected = ["07:00:00Z T 1.5", "07:00:00Z n 9007199254740993", "07:00:01Z n 9007199254740993"];
        Assert.Equal(expected, await ImportAsync(Gzip(await WideParquetAsync()), new() { Zone = Zones.Named("+01") }));
        Assert.Equal(["T=K", "n="], Store.Units);
    }

    [Fact]
    public async Task Parquet_may_have_date_and_time_in_two_columns()
    {
        DataField[] fields =
        [
            new DateTimeDataField("date", DateTimeFormat.Date),
            new TimeDataField("time", TimeUnitPrecision.Millis),
            new DataField<double>("a"),
        ];
        var bytes = new MemoryStream();
        await using (ParquetWriter writer = await ParquetWriter.CreateAsync(new ParquetSchema(fields), bytes))
        {
            using ParquetRowGroupWriter group = writer.CreateRowGroup();
            await group.WriteAsync<DateTime>(
                fields[0],
                new[] { new DateTime(2026, 3, 24, 0, 0, 0, DateTimeKind.Utc) }.AsMemory()
            );
            await group.WriteAsync<int>(fields[1], new[] { 28_800_250 }.AsMemory());
            await group.WriteAsync<double>(fields[2], new[] { 1.5 }.AsMemory());
        }

        Assert.Equal(["08:00:00.25Z a 1.5"], await ImportAsync(bytes.ToArray()));
    }

    [Fact]
    public async Task A_cut_file_is_refused()
    {
        byte[][] files = [Gzip(Encoding.UTF8.GetBytes(Toa5))[..^12], (await WideParquetAsync())[..^12]];
        foreach (byte[] file in files)
        {
            Assert.Matches(
                "cut off|Parquet",
                (await Assert.ThrowsAsync<InputException>(() => ImportAsync(file))).Problem
            );
        }

        Assert.Empty(Store.Samples);
    }
}
