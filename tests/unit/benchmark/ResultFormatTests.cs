using System.Text.Json;
using System.Text.Json.Nodes;
using SciTS.Benchmark.Exports;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;

namespace SciTS.UnitTests.Benchmark;

/// <summary>
/// Results of format 1, as the first release wrote them, stay readable, and none of their keys or columns goes.
/// </summary>
public sealed class ResultFormatTests : IDisposable
{
    private static readonly string Run = Fixture("run"),
        Search = Fixture("search");

    private readonly Bench bench = new();

    public void Dispose() => bench.Dispose();

    [Theory]
    [InlineData("run")]
    [InlineData("search")]
    public void Every_key_is_read_and_written_again_with_its_value(string name)
    {
        JsonNode? saved = JsonNode.Parse(File.ReadAllText(Path.Combine(Fixture(name), ResultFolder.Json)));
        JsonNode? today = JsonNode.Parse(
            JsonSerializer.Serialize(SavedRun.Read(Fixture(name)).Results, ResultFolder.JsonOptions)
        );
        Assert.Empty(Leaves(saved, "").Except(Leaves(today, "")));
    }

    [Fact]
    public void It_is_reported()
    {
        string run = HtmlReport.Render(SavedRun.Read(Run).Results);
        Assert.All(
            ["All 4 measurements are verified", "postgresql sustained 20 sensors", "table-7.4", "I/O wait (%) by"],
            part => Assert.Contains(part, run)
        );
        Assert.Equal(
            ["postgresql", "sustained", "20", "200", "24.2", "5.62", "14.0"],
            MixedReport.Brief(SavedRun.Read(Run).Results).Rows[0].Select(cell => cell.Text)
        );
        Assert.Contains("sustained 40 sensors at 400 rows/s", HtmlReport.Render(SavedRun.Read(Search).Results));
    }

    [Fact]
    public void It_is_exported()
    {
        int[] lines =
        [
            .. new Version1Export(Run).Write(bench.Folder["export"]).Select(file => File.ReadLines(file).Count() - 1),
        ];
        Assert.Equal((4, 4, true), (lines[0], lines[1], lines[2] > 0));
    }

    [Fact]
    public async Task It_is_published()
    {
        var sink = new MemorySink();
        var publication = Publication.Read(Run, name: null);
        Assert.True(await publication.SendAsync(sink, default));
        Assert.Equal((4, 3), (publication.Measurements, publication.Ranked));
        Assert.Contains(sink.Rows, row =>
            row.Contains(
                "bench.rows_per_second{batch_size=20000,clients=1,database=postgresql,name=small,workload=scaling}",
                StringComparison.Ordinal
            )
        );
    }

    private static string Fixture(string name) => Path.Combine(Repository.Root, "tests/fixtures/results-1", name);

    private static IEnumerable<string> Leaves(JsonNode? node, string path) =>
        node switch
        {
            JsonObject keys => keys.SelectMany(key => Leaves(key.Value, $"{path}.{key.Key}")).Append(path),
            JsonArray items => items.SelectMany((item, index) => Leaves(item, $"{path}[{index}]")).Append(path),
            _ => [$"{path} = {node?.ToJsonString()}"],
        };
}
