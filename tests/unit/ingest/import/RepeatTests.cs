using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class RepeatTests : ImportTestBase
{
    private const int SeveralDeliveries = 110_000;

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

    [Theory]
    [InlineData(new[] { 0, 0, 1, 1, 1 })]
    [InlineData(new[] { 1, 1, 1, 0, 0 })]
    [InlineData(new[] { 1, 0, 1, 0, 1 })]
    public async Task Equal_rows_all_count_and_come_once(int[] seconds)
    {
        await ImportAsync(Sevens(seconds[..3]));
        await ImportAsync(Sevens(seconds));
        await ImportAsync(Sevens([.. seconds.Order()]));
        Assert.Equal(seconds.Length, Store.Samples.Count);
        Assert.Contains("2 new, 3 stored already", Said);
    }

    [Fact]
    public async Task Equal_rows_count_however_far_apart()
    {
        await ImportAsync(Sevens([.. Enumerable.Range(0, SeveralDeliveries), 0, 1, 0]));
        Assert.Equal(SeveralDeliveries + 3, Store.Samples.Count);
    }

    [Fact]
    public async Task An_undo_finds_a_logs_earlier_imports_under_any_name_and_no_other_files()
    {
        await ImportFilesAsync([Folder.Write("export.csv", Log(1))]);
        await ImportAsync(Log(1, 2));
        await ImportAsync(Log(1, 2, 3));
        await ImportAsync(Log(1, 2, 9));
        List<ulong> origins = await Store.ImportOriginsAsync(default);

        async Task<IReadOnlyList<ulong>> FindAsync(string name, string text)
        {
            using var importer = new Importer(this, TextWriter.Null);
            await importer.ScanAsync([Folder.Write(name, text)], new(), default);
            return Assert.Single(await importer.FindImportsAsync(Store, default)).Origins;
        }

        Assert.Equal(origins[1..3], await FindAsync("log.csv", Log(1, 2, 3, 4)));
        Assert.Equal(origins[1..3], await FindAsync("rotated.csv", Log(1, 2, 3)));
        Assert.Equal(origins[..1], await FindAsync("export.csv", Log(1)));
        Assert.Empty(await FindAsync("never.csv", Log(1, 2, 3, 4)));
    }

    [Fact]
    public async Task A_later_file_that_is_refused_keeps_an_earlier_one_from_being_stored()
    {
        await Assert.ThrowsAsync<InputException>(() =>
            ImportFilesAsync([Folder.Write("a", Log(1, 2)), Folder.Write("b", "time,b\n01/02/2026,1\n")])
        );
        Assert.Empty(Store.Samples);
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

    private static string Sevens(int[] seconds) =>
        $"time,a\n{string.Concat(seconds.Select(second => $"{1_774_339_200 + second},7\n"))}";

    private static string Log(params double[] values) =>
        $"time,a\n{string.Concat(values.Select((value, second) => $"{new DateTime(2026, 3, 24, 8, 0, 0).AddSeconds(second):yyyy-MM-dd HH:mm:ss},{value}\n"))}";
}
