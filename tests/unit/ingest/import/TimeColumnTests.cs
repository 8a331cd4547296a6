using Parquet;
using Parquet.Schema;
using SciTS.Core;
using SciTS.Ingest.Import.Reading;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class TimeColumnTests : ImportTestBase
{
    private const string Day = "2026-03-24";

    [Theory]
    [InlineData("T1 Time;T1 ValueY;T10 Time;T10 ValueY", "T1 ValueY", "T10 ValueY")]
    [InlineData("time_a;a;time_b;b", "a", "b")]
    [InlineData("Time;a;Time;b", "a", "b")]
    [InlineData("Time;a;Time.1;b", "a", "b")]
    public async Task Each_value_has_the_time_of_its_own_column(string header, string a, string b) =>
        Assert.Equal(
            [$"08:00:00Z {a} 1", $"08:00:30Z {b} 2", $"08:05:30Z {b} 3", $"08:01:00Z {a} 4"],
            await ImportAsync($"{header}\n{Day} 08:00:00;1;{Day} 08:00:30;2\n;;{Day} 08:05:30;3\n{Day} 08:01:00;4;;\n")
        );

    [Fact]
    public async Task Parquet_has_time_columns_for_each_channel_too()
    {
        DataField[] fields =
        [
            new DataField<DateTime>("a time"),
            new DataField<int>("a"),
            new DataField<DateTime>("b time"),
            new DataField<int>("b"),
        ];
        using var bytes = new MemoryStream();
        await using (ParquetWriter writer = await ParquetWriter.CreateAsync(new ParquetSchema(fields), bytes))
        {
            using ParquetRowGroupWriter group = writer.CreateRowGroup();
            for (int at = 0; at < fields.Length; at += 2)
            {
                await group.WriteAsync<DateTime>(
                    fields[at],
                    new[] { new DateTime(2026, 3, 24, 8, 0, at, DateTimeKind.Utc) }.AsMemory()
                );
                await group.WriteAsync<int>(fields[at + 1], new[] { at }.AsMemory());
            }
        }

        Assert.Equal(["08:00:00Z a 0", "08:00:02Z b 2"], await ImportAsync(bytes.ToArray()));
    }

    [Fact]
    public async Task A_channel_keeps_its_times_when_the_other_is_ignored() =>
        Assert.Equal(
            ["08:00:30Z b 2"],
            await ImportAsync(
                $"a time,a,b time,b\n{Day} 08:00:00,1,{Day} 08:00:30,2\n",
                new() { IgnoredColumns = ["a"] }
            )
        );

    [Theory]
    [InlineData($"time,a,other,b\n{Day} 08:00:00,1,{Day} 08:00:30,2\n")]
    [InlineData($"time,a,other,b\n{Day}T08:00:00Z,1,{Day}T09:00:00Z,2\n")]
    [InlineData($"time,a,other,b\n{Day} 08:00,1,{Day} 08:00,2\n{Day} 08:15,1,{Day} 08:30,2\n")]
    [InlineData($"date,time,a,date,time,b\n{Day},08:00:00,1,{Day},08:00:30,2\n")]
    public async Task A_second_time_that_differs_needs_a_flag(string text)
    {
        await RefusesAsync(text, new() { SkipBadRows = true }, "--time-column", "--ignore");
        Assert.Equal("08:00:00Z a 1", (await ImportAsync(text, new() { TimeColumn = text[..4] }))[0]);
    }

    [Theory]
    [InlineData($"{Day}T09:00:07+01:00")]
    [InlineData("24.03.2026 09:00:07")]
    [InlineData("3/24/2026 1:30 PM")]
    [InlineData("1774339207250")]
    [InlineData("09:00:07")]
    public async Task A_second_time_may_be_the_same_in_another_spelling(string other) =>
        Assert.Equal(["08:00:07Z a 1"], await ImportAsync($"time,local time,a\n{Day}T08:00:07Z,{other},1\n"));

    [Theory]
    [InlineData("Date,Time,AM/PM,T\n3/24/2026,01:00:00,PM,1", "13:00:00Z")]
    [InlineData("Time,half,T\n3/24/2026 12:00:00,am,1", "00:00:00Z")]
    [InlineData("Date;Time;Millisecond;T\n24.03.2026;08:00:00;7;1", "08:00:00.007Z")]
    [InlineData($"time,ms,T\n{Day} 08:00:00.007,7,1", "08:00:00.007Z")]
    [InlineData($"time,T,timezone\n{Day} 08:00,1,+02:00", "06:00:00Z")]
    [InlineData($"Time (CET),T\n{Day} 08:00,1", "07:00:00Z")]
    [InlineData($"Date,Time PDT,T\n{Day},08:00,1", "15:00:00Z")]
    [InlineData($"Time [Asia/Tokyo],T\n{Day} 10:00,1", "01:00:00Z")]
    [InlineData($"Date,Hour,T\n{Day},8,1", "08:00:00Z")]
    [InlineData("Time (s),T\n1774339200,1", "08:00:00Z")]
    public async Task All_that_a_table_says_of_its_times_is_read(string text, string time) =>
        Assert.Equal([$"{time} T 1"], await ImportAsync($"{text}\n"));

    [Theory]
    [InlineData("Time (s),V\n40000,1", "--start")]
    [InlineData("Time,V\ns,V\n40000,1", "--start")]
    [InlineData("time_ms,V\n20260324,1", "--start")]
    [InlineData("Time [ms],V\n1774339200,1", "unit of its heading")]
    [InlineData($"Time (CST),V\n{Day} 08:00,1", "--timezone")]
    [InlineData($"Time (CET/CEST),V\n{Day} 08:00,1", "--timezone")]
    public Task A_time_that_would_be_a_guess_is_refused(string text, string cause) =>
        RefusesAsync($"{text}\n", null, cause);

    [Fact]
    public async Task The_flag_goes_before_an_abbreviation_in_a_heading() =>
        Assert.Equal(
            ["2026-07-24T06:00:00Z T 1"],
            await ImportAsync("Time (CET),T\n2026-07-24 08:00,1\n", new() { Zone = Zones.Named("Europe/Berlin") })
        );

    [Fact]
    public async Task Seconds_since_1904_need_their_epoch()
    {
        const string Text = "Time\tT\n3857184000.007\t4.2\n";
        await RefusesAsync(Text, null, "--epoch labview");
        Assert.Equal(["08:00:00.007Z T 4.2"], await ImportAsync(Text, new() { Epoch = Epoch.Labview }));
    }
}
