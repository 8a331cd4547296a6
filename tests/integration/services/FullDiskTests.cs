using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.IntegrationTests.Services;

public class FullDiskTests
{
    private const int Columns = 300;

    [Fact]
    public async Task The_embedded_engine_commits_no_part_with_bytes_missing()
    {
        using var folder = new TempFolder();
        var disk = new SmallDisk(folder["disk"]);
        await disk.MountAsync("16m");
        try
        {
            await using IManagedServer engine = await RealServers.StartAsync("clickhouse", folder["disk/engine"]);
            using var sql = new ClickHouseSession(engine.Address);
            int[] numbers = [.. Enumerable.Range(1, Columns)];
            await sql.ExecuteAsync(
                $"CREATE TABLE t ({string.Join(", ", numbers.Select(number => $"c{number} UInt32"))}) "
                    + "ENGINE = MergeTree ORDER BY () SETTINGS min_bytes_for_wide_part = 0",
                default
            );

            // ClickHouse sees room for the row. But each column has two files, and each of those takes a page.
            disk.FillExcept(bytes: 1500 << 10);
            Task insert = sql.ExecuteAsync($"INSERT INTO t SELECT {string.Join(", ", numbers)}", default);
            await Wait.UntilAsync(() => disk.FreeBytes == 0 || insert.IsCompleted, "the insert has filled the disk");
            Assert.Equal(1, await sql.NumberAsync("SELECT 1", default));
            Assert.False(insert.IsCompleted, $"The insert has ended without room. {insert.Exception}");

            disk.Free();
            await insert;
            Assert.Equal([string.Join(' ', numbers)], await sql.LinesAsync("SELECT * FROM t"));
        }
        finally
        {
            await disk.UnmountAsync();
        }
    }
}
