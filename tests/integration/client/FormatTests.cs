using System.Xml.Linq;
using Parquet;
using Parquet.Schema;
using SciTS.Core;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Client;

[Collection(nameof(Asking))]
public sealed class FormatTests(RunningStore store)
{
    private static readonly (SampleValue Value, string Csv, string Json)[] Values =
    [
        (SampleValue.Of(0.1 + 0.2), "0.30000000000000004", "0.30000000000000004"),
        (SampleValue.Of(-0.0), "-0.0", "-0.0"),
        (SampleValue.Of(-double.Epsilon), "-5E-324", "-5E-324"),
        (SampleValue.Of(double.NaN), "NaN", "\"NaN\""),
        (SampleValue.Of(double.NegativeInfinity), "-Infinity", "\"-Infinity\""),
        (SampleValue.Of(long.MinValue + 1), "-9223372036854775807", "-9223372036854775807"),
        (SampleValue.Of(ulong.MaxValue), "18446744073709551615", "18446744073709551615"),
        (SampleValue.Of(true), "true", "true"),
        (SampleValue.Of("=1+1"), "\"'=1+1\"", "\"=1+1\""),
        (SampleValue.Of("a,\"ü\"\n\u001b"), "\"a,\"\"ü\"\"\n\u001b\"", "\"a,\\\"ü\\\"\\n\\u001B\""),
    ];

    [Fact]
    public async Task Text_formats_spell_every_kind_of_value_exactly()
    {
        await WriteValuesAsync("-text");
        string ask = $"query/raw?sensor=-text&{AllTime}";

        Assert.Equal(
            "time,sensor,value,status\n"
                + string.Concat(
                    Values.Select((value, at) => $"1970-01-01T00:00:0{at}.000000001Z,'-text,{value.Csv},2147483648\n")
                ),
            (await store.AskAsync($"{ask}&format=csv")).Text
        );
        Assert.Equal(
            Values.Select(value => value.Json),
            (await store.AskAsync(ask)).Rows.Select(row => row.GetProperty("value").GetRawText())
        );
        string[] table = (await store.AskAsync($"{ask}&format=table")).Text.TrimEnd().Split('\n');
        Assert.Equal("""1970-01-01T00:00:09.000000001Z  -text          a,"ü"\n\u001b  2147483648""", table[^1]);
        Assert.All(table, line => Assert.Equal(table[0].Length, line.Length));
    }

    [Fact]
    public async Task No_samples_are_not_taken_for_samples_within_the_range()
    {
        await store.WriteAsync(new Sample("dead", 0, SampleValue.Of(1.0)));
        const string Ask = "query/out-of-range?sensor=dead&max=5&every=1h&to=1970-02-01&from=";
        Assert.StartsWith("Nothing is out of range", (await store.AskAsync($"{Ask}1970-01-01")).Notes);
        Assert.StartsWith("There are no values", (await store.AskAsync($"{Ask}1970-01-02")).Notes);
    }

    [Fact]
    public async Task Parquet_has_nanoseconds_and_the_exact_values()
    {
        await WriteValuesAsync("=parquet");
        byte[] file = await store.Http.GetByteArrayAsync(
            new Uri($"api/v1/query/raw?sensor==parquet&{AllTime}&format=parquet", UriKind.Relative)
        );

        await using ParquetReader reader = await ParquetReader.CreateAsync(new MemoryStream(file));
        DataField[] fields = reader.Schema.DataFields;
        Assert.Equal(
            ["time", "sensor", "value", "status", "integer", "boolean", "text"],
            fields.Select(field => field.Name)
        );
        Assert.True(fields[0].SchemaElement!.LogicalType!.TIMESTAMP is { IsAdjustedToUTC: true, Unit.NANOS: not null });
        Assert.Equal(
            (9 * Second) + 1,
            BitConverter.ToInt64(reader.Metadata!.RowGroups[0].Columns[0].MetaData!.Statistics!.MaxValue)
        );
        using ParquetRowGroupReader group = reader.OpenRowGroupReader(0);
        double[] numbers = new double[10];
        decimal?[] integers = new decimal?[10];
        bool?[] flags = new bool?[10];
        string?[] texts = new string?[10];
        await group.ReadAsync(fields[2], numbers.AsMemory());
        await group.ReadAsync(fields[4], integers.AsMemory());
        await group.ReadAsync(fields[5], flags.AsMemory());
        await group.ReadAsync(fields[6], texts.AsMemory());
        Assert.Equal(
            Values.Select(value => BitConverter.DoubleToInt64Bits(value.Value.Number)),
            numbers.Select(BitConverter.DoubleToInt64Bits)
        );
        Assert.Equal([null, null, null, null, null, long.MinValue + 1, ulong.MaxValue, null, null, null], integers);
        Assert.Equal([null, null, null, null, null, null, null, true, null, null], flags);
        Assert.Equal([null, null, null, null, null, null, null, null, "=1+1", Values[^1].Value.Text], texts.ToList());
    }

    [Fact]
    public async Task Whole_aggregates_have_no_exponent_and_an_empty_answer_has_its_header()
    {
        await store.WriteAsync(
            new Sample("large", 0, SampleValue.Of(4e17)),
            new Sample("large", 1, SampleValue.Of(6e17))
        );

        Assert.Equal(
            "value\n1000000000000000000\n",
            (await store.AskAsync($"query/q3?sensor=large&{AllTime}&fn=sum&format=csv")).Text
        );
        Assert.Equal("time,min,max\n", (await store.AskAsync("query/q2?sensor=large&max=1&format=csv")).Text);
        Reply none = await store.AskAsync("query/q1?sensor=large&to=2020-01-01");
        Assert.Equal(
            (
                "[]\n",
                "There are no values from 2019-12-31T23:00:00Z to 2020-01-01T00:00:00Z. "
                    + "'scits query at' gives the last sample before."
            ),
            (none.Text, none.Notes)
        );
    }

    [Theory]
    [InlineData("q1?sensor=plot/*", "Samples of 2 sensors", "plot/a [K]", "plot/b [bar]")]
    [InlineData("q2?sensor=plot/a&max=2.5", "limit 2.5", "min", "K")]
    [InlineData("q3?sensor=plot/a&fn=max", "The max of 'plot/a'", "3.25", "K")]
    [InlineData("q3?sensor=plot/a&fn=mean", "The avg of 'plot/a'", "3.25", "K")]
    [InlineData("q4?sensor=plot/*&fn=count&every=1h", "The count of 2 sensors for each 1h", "samples", "plot/b")]
    [InlineData(
        "q5?sensor=plot/b&sensor=plot/a&op=ratio&every=1h",
        "'plot/b' / 'plot/a', avg for each 1h",
        "time (UTC)",
        "1970-01-01"
    )]
    public async Task Every_question_is_plotted_with_its_names_and_units(string question, params string[] labels)
    {
        await store.WriteAsync(
            new Sample("plot/a", Hour, SampleValue.Of(3.25)),
            new Sample("plot/b", Hour, SampleValue.Of(1.0))
        );
        await store.AskAsync("sensors", new { sensor = "plot/a", unit = "K" });
        await store.AskAsync("sensors", new { sensor = "plot/b", unit = "bar" });

        var svg = XDocument.Parse(
            (await store.AskAsync($"query/{question}&from=1970-01-01&to=1970-01-02&format=svg")).Text
        );

        Assert.Subset(
            svg.Descendants().Where(element => element.Name.LocalName == "text").Select(text => text.Value).ToHashSet(),
            labels.ToHashSet()
        );
    }

    private Task WriteValuesAsync(string sensor) =>
        store.WriteAsync(Values.Select((value, at) => new Sample(sensor, (at * Second) + 1, value.Value, Status.Bad)));
}
