using System.Text;
using CsCheck;
using SciTS.Core;
using SciTS.Ingest.Import.Storing;
using SciTS.Ingest.Import.Text;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class RepeatTests : ImportTestBase
{
    private const int SeveralDeliveries = 250_000;

    private IEnumerable<double> Values => Store.Samples.Select(sample => sample.Value.Number);

    [Fact]
    public async Task A_copy_under_another_name_and_spelling_adds_nothing()
    {
        await ImportAsync(Log(0, 1, 2));
        await File.WriteAllBytesAsync(
            Folder["copy.gz"],
            SampleFiles.Gzip(Encoding.Unicode.GetBytes($"\uFEFF{Log(0, 1, 2)}".Replace(',', ';').Replace("\n", "\r\n")))
        );
        await ImportFilesAsync([Folder["copy.gz"], Folder["log.csv"]]);
        Assert.Equal([0, 1, 2], Values);
        Assert.Contains("0 new, 3 stored already", Said);
    }

    [Fact]
    public async Task A_file_is_stored_again_only_on_request()
    {
        await ImportAsync(Log(0, 1));
        await ImportAsync(Log(0, 1), ifChanged: IfChanged.Again);
        await ImportAsync(Log(0, 1, 2));
        Assert.Equal([0, 0, 1, 1, 2], Values.Order());
    }

    [Theory]
    [InlineData("time,a,b\n", "2026-03-24 08:00:0{0},1{0}.25,{0}\n")]
    [InlineData("\"time\";\"a\"\r\n", "\"24.03.2026 08:00:0{0}\";\"1{0},25\"\r\n")]
    [InlineData("time,a,b\n", "2026-03-24 08:00:0{0},{0},1{0}.25\n")]
    [InlineData("", "m a=1{0}.25,b=\"x\" 177433920{0}000\n")]
    public async Task A_file_imported_at_every_length_ends_with_each_sample_once(string header, string row)
    {
        string[] lines = [.. Enumerable.Range(0, 4).Select(number => row.Replace("{0}", $"{number}"))];
        string text = header + string.Concat(lines);
        for (int length = header.Length + lines[0].Length; length <= text.Length; length++)
        {
            await ImportAsync(text[..length]);
        }

        Assert.Equal([10.25, 11.25, 12.25, 13.25], Values.Where(value => value >= 10));
        Assert.Equal(Store.Rows.Distinct(), Store.Rows);
        Assert.Equal(row.Contains(';') ? 4 : 8, Store.Rows.Length);
    }

    [Fact]
    public async Task A_value_that_may_be_half_written_waits_for_the_next_import()
    {
        await ImportAsync(Log(1, 27.25, 3)[..^24]);
        Assert.Equal([1], Values);
        Assert.Contains("the last line left out as unfinished", Said);
        await ImportAsync(Log(1, 27.25, 3));
        Assert.Equal([1, 27.25, 3], Values);
    }

    [Fact]
    public async Task A_finished_file_needs_no_last_line_break()
    {
        await ImportAsync(Log(1.5, 2.5, 3.5).TrimEnd());
        await ImportAsync(Log(1.5, 2.5, 3.5, 4).TrimEnd(), Flags("--complete"));
        string old = Folder.Write("old.csv", Log(1.5, 2.5, 3.5, 4, 5).TrimEnd());
        Assert.Equal([1.5, 2.5, 3.5, 4], Values);
        File.SetLastWriteTimeUtc(old, DateTime.UtcNow.AddDays(-2));
        await ImportFilesAsync([old]);
        Assert.Equal([1.5, 2.5, 3.5, 4, 5], Values);
    }

    [Fact]
    public async Task Longer_and_shorter_copies_in_any_order_give_each_sample_once()
    {
        int longest = 0;
        foreach (int length in Gen.Int[1, 300].Cases(40))
        {
            await ImportAsync(Log(Counting(length)));
            Assert.Equal(Counting(longest = Math.Max(longest, length)), Values);
        }

        Assert.Contains("a shorter copy", Said);
    }

    [Theory]
    [InlineData(IfChanged.Newer, new double[] { 1, 2, 3, 4, 5 })]
    [InlineData(IfChanged.All, new double[] { 1, 2, 3, 9, 2, 3, 4, 5 })]
    public async Task An_edited_file_needs_a_decision_once(IfChanged decision, double[] expected)
    {
        await ImportAsync(Log(1, 2, 3));
        await RefusesAsync(Log(9, 2, 3, 4), null, "begins like 'log.csv'", "--if-changed");
        await ImportAsync(Log(9, 2, 3, 4), ifChanged: decision);
        await ImportAsync(Log(9, 2, 3, 4), ifChanged: decision);
        await ImportAsync(Log(9, 2, 3, 4, 5));
        await ImportAsync(Log(1, 2, 3));
        Assert.Equal(expected, Values);
    }

    [Fact]
    public async Task A_shorter_file_that_only_begins_alike_is_not_dropped()
    {
        await ImportAsync(Log(1, 2, 3, 4));
        await RefusesAsync(Log(1, 2, 9), null, "--if-changed");
    }

    [Fact]
    public async Task A_long_and_a_wide_table_that_begin_alike_are_different_files()
    {
        await ImportAsync(Log(1, 2));
        await ImportFilesAsync([Folder.Write("long", "time,sensor,value\n2026-03-24 08:00:00,a,7\n")]);
        Assert.Equal([1, 2, 7], Values);
    }

    [Fact]
    public async Task Another_zone_is_named_as_the_cause()
    {
        await ImportAsync(Log(1, 2));
        await RefusesAsync(Log(1, 2), new() { Zone = Zones.Named("Asia/Tokyo") }, "that import had no --timezone");
    }

    [Theory]
    [InlineData("time,b\n01/02/2026,1\n")]
    [InlineData("time,a\n2026-03-24 08:00:00,9\n")]
    public async Task A_later_file_that_is_refused_keeps_an_earlier_one_from_being_stored(string later)
    {
        await Assert.ThrowsAsync<InputException>(() =>
            ImportFilesAsync([Folder.Write("a", Log(1, 2)), Folder.Write("b", later)])
        );
        Assert.Empty(Store.Samples);
    }

    [Fact]
    public async Task An_import_that_broke_off_goes_on_where_it_stopped()
    {
        string[] file = [Folder.Write("big", Log(Counting(SeveralDeliveries)))];
        Store.BeforeWrite = () =>
        {
            if (Store.Samples.Count > 0)
            {
                throw new IOException();
            }

            return Task.CompletedTask;
        };
        await Assert.ThrowsAsync<IOException>(() => ImportFilesAsync(file));
        Assert.InRange(Store.Samples.Count, 1, SeveralDeliveries - 1);
        Store.BeforeWrite = () => Task.CompletedTask;
        await ImportFilesAsync(file);
        Assert.Equal(Counting(SeveralDeliveries), Values);
    }

    [Fact]
    public async Task An_import_that_another_overtakes_goes_on_after_it()
    {
        Store.BeforeWrite = () =>
        {
            Store.BeforeWrite = () => Task.CompletedTask;
            return ImportFilesAsync([Folder.Write("other", Log(1, 2))]);
        };
        await ImportAsync(Log(1, 2, 3));
        Assert.Equal([1, 2, 3], Values);
        Assert.Contains("1 new, 2 stored already", Said);
    }

    [Fact]
    public async Task A_file_that_is_rewritten_during_its_import_is_an_error()
    {
        string path = Folder.Write("second", Log(1, 2).Replace(",a", ",b"));
        Store.BeforeWrite = () =>
        {
            using var file = new FileStream(path, FileMode.Open, FileAccess.Write, FileShare.ReadWrite);
            file.Seek(-2, SeekOrigin.End);
            file.WriteByte((byte)'9');
            return Task.CompletedTask;
        };
        Assert.Contains(
            "rewritten",
            (
                await Assert.ThrowsAsync<RunException>(() => ImportFilesAsync([Folder.Write("first", Log(7)), path]))
            ).Problem
        );
        Assert.Equal([7], Values);
    }

    private static double[] Counting(int count) => [.. Enumerable.Range(0, count).Select(number => (double)number)];

    private static string Log(params double[] values) =>
        $"time,a\n{string.Concat(values.Select((value, second) => $"{new DateTime(2026, 3, 24, 8, 0, 0).AddSeconds(second):yyyy-MM-dd HH:mm:ss},{value}\n"))}";
}
