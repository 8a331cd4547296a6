namespace SciTS.UnitTests.Ingest.Import;

public sealed class CellTests : ImportTestBase
{
    private const string T0 = "2026-03-24T08:00:00Z";
    private const string T1 = "2026-03-24T08:00:01Z";

    [Fact]
    public async Task A_short_row_is_taken_only_where_its_numbers_cannot_have_shifted()
    {
        await RefusesAsync($"time,a,b\n{T0},1,2\n{T1},3\n", null, "line 3", "--allow-short-rows");
        await ImportAsync($"time,a,note\n{T0},1,\n{T0},1\n{T1},3\n{T1},1,refilled\n");
        Assert.Contains("2 rows with fewer cells than the header, the first in line 3", Said);
    }

    [Theory]
    [InlineData("time,a\n", $"{T0},1\n", 1)]
    [InlineData("time,a\n", $"\"{T0}\",1\n", 1000)]
    [InlineData("", "m a=1 1774339200\n", 1)]
    public async Task Nul_bytes_between_rows_are_passed_over_and_named(string header, string row, int before)
    {
        string[] rows = await ImportAsync(
            header + string.Concat(Enumerable.Repeat(row, before)) + new string('\0', 40) + row
        );
        Assert.Equal(Enumerable.Repeat(rows[0], before + 1), rows);
        Assert.Contains($"NUL bytes in 1 line, the first in line {before + (header == "" ? 1 : 2)}", Said);
    }

    [Fact]
    public async Task A_row_that_nul_bytes_cut_short_is_bad()
    {
        const string Text = $"time,a\n{T0},2\0\0\0\0\0\0\n{T1},27.5\n";
        await RefusesAsync(Text, null, "line 2", "NUL bytes");
        Assert.Equal(["08:00:01Z a 27.5"], await ImportAsync(Text, new() { SkipBadRows = true }));
    }

    [Fact]
    public async Task A_unit_in_every_cell_goes_to_the_catalog()
    {
        Assert.Equal(
            ["08:00:00Z T 4.2", "08:00:00Z h 45", "08:00:00Z E 1500", "08:00:01Z T -1", "08:00:01Z E 2"],
            await ImportAsync($"time,T,h,E\n{T0},4.20 °C,45%,1.5e3eV\n{T1},-1 °C,n/a,2 eV\n")
        );
        Assert.Equal(["T=°C", "h=%", "E=eV"], Store.Units);
    }

    [Fact]
    public async Task Cells_in_units_that_cannot_be_converted_are_refused()
    {
        await RefusesAsync($"time,T\n{T0},4 K\n{T1},1.2 °C\n", null, "line 3", "'°C'", "'K'");
        await RefusesAsync($"time,U\n{T0},1 K\n{T1},2\n", null, "line 2", "'1 K'");
    }
}
