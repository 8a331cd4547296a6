using SciTS.Core;
using SciTS.Ingest.Import.Storing;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class SamePathTests : ImportTestBase
{
    private IEnumerable<double> Values => Store.Samples.Select(sample => sample.Value.Number).Order();

    [Theory]
    [InlineData(new[] { 2, 1 }, new[] { 3, 2, 1 }, IfChanged.Newer, new double[] { 1, 2, 3 })]
    [InlineData(new[] { 1, 2 }, new[] { 2, 3 }, IfChanged.Newer, new double[] { 1, 2, 3 })]
    [InlineData(new[] { 1, 2 }, new[] { 2, 3 }, IfChanged.All, new double[] { 1, 2, 2, 3 })]
    public async Task A_file_whose_first_row_has_changed_needs_a_decision_once(
        int[] before,
        int[] after,
        IfChanged decision,
        double[] expected
    )
    {
        await ImportAsync(Log(before));
        await RefusesAsync(Log(after), null, "imported before", "--if-changed newer");
        await ImportAsync(Log(after), ifChanged: decision);
        await ImportAsync(Log(after));
        Assert.Equal(expected, Values);
    }

    [Fact]
    public async Task Swapped_or_ignored_columns_need_a_decision()
    {
        await ImportAsync("time,a,b\n1774339200,1,2\n");
        await RefusesAsync("time,b,a\n1774339200,2,1\n", null, "imported before");
        await RefusesAsync("time,a,b\n1774339200,1,2\n", new() { IgnoredColumns = ["a"] }, "imported before");
    }

    [Fact]
    public async Task A_path_may_be_used_again_for_other_times_or_sensors()
    {
        await ImportAsync(Log(3, 4));
        await ImportAsync(Log(5, 6));
        await ImportAsync(Log(1, 2));
        await ImportAsync(Log(5, 6), new() { Prefix = "other." });
        Assert.Equal([1, 2, 3, 4, 5, 5, 6, 6], Values);
        await RefusesAsync(Log(6, 7), null, "imported before");
    }

    [Fact]
    public async Task An_import_that_stored_nothing_does_not_count()
    {
        int writes = 0;
        Store.BeforeWrite = () =>
        {
            if (++writes == 2)
            {
                throw new IOException();
            }

            return Task.CompletedTask;
        };
        await Assert.ThrowsAsync<IOException>(() => ImportAsync(Log(2, 1)));
        await ImportAsync(Log(3, 2, 1));
        Assert.Equal([1, 2, 3], Values);
    }

    [Fact]
    public async Task Older_rows_that_a_broken_import_never_stored_are_not_left_out()
    {
        int[] newestFirst = [.. Enumerable.Range(0, 150_000).Reverse()];
        Store.BeforeWrite = () =>
        {
            if (Store.Samples.Count > 0)
            {
                throw new IOException();
            }

            return Task.CompletedTask;
        };
        await Assert.ThrowsAsync<IOException>(() => ImportAsync(Log(newestFirst)));
        InputException error = await Assert.ThrowsAsync<InputException>(() =>
            ImportAsync(Log([150_000, .. newestFirst]), ifChanged: IfChanged.Newer)
        );
        Assert.Contains("broke off", error.Message);
    }

    private static string Log(params int[] seconds) =>
        $"time,a\n{string.Concat(seconds.Select(second => $"{1_774_339_200 + second},{second}\n"))}";
}
