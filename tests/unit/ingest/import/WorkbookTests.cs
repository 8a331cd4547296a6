using System.IO.Compression;
using SciTS.Core;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class WorkbookTests : ImportTestBase
{
    private const string Main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
    private const string Relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

    // In a workbook, 08:00 on 24 March 2026.
    private const double Eight = 46_105 + (8 / 24.0);

    [Fact]
    public async Task Dates_numbers_and_texts_keep_their_meaning()
    {
        byte[] workbook = Workbook(
            (
                "Log",
                [
                    ["Hall 2"],
                    [],
                    ["Time", "T [K]", "valve", "mode"],
                    [new Date(Eight), 1.234, true, "a\tb \"c\""],
                    [new Date(Eight + (1.5 / 86_400)), 1e-9, false, null],
                ]
            )
        );
        Assert.Equal(
            [
                "08:00:00Z T 1.234",
                "08:00:00Z valve true",
                "08:00:00Z mode \"a\tb \"c\"\"",
                "08:00:01.5Z T 1E-09",
                "08:00:01.5Z valve false",
            ],
            await ImportAsync(workbook)
        );
        Assert.Equal(["T=K", "valve=", "mode="], Store.Units);
    }

    [Fact]
    public async Task Sheets_with_the_same_headings_are_not_merged()
    {
        byte[] workbook = Workbook(
            (
                "Notes",
                [
                    ["Read me"],
                ]
            ),
            (
                "left",
                [
                    ["Time", "T"],
                    [new Date(Eight), 4.5],
                ]
            ),
            (
                "right",
                [
                    ["Time", "T"],
                    [new Date(Eight), 77.5],
                ]
            )
        );
        InputException error = await Assert.ThrowsAsync<InputException>(() => ImportAsync(workbook));
        Assert.Contains("--prefix '{sheet}.'", error.Remedy);
        Assert.Equal(
            ["08:00:00Z left.T 4.5", "08:00:00Z right.T 77.5"],
            await ImportAsync(workbook, Flags("--prefix '{sheet}.'"))
        );
        Assert.Contains("[Notes]: left out", Said);
    }

    [Fact]
    public async Task A_bad_cell_is_named_by_its_sheet_and_row()
    {
        byte[] workbook = Workbook(
            (
                "good",
                [
                    ["Time", "T"],
                    [new Date(Eight), 4.5],
                ]
            ),
            (
                "bad",
                [
                    ["Time", "p"],
                    [new Date(Eight), 1.5],
                    [new Date(Eight + 1), "2O.5"],
                ]
            )
        );
        InputException error = await Assert.ThrowsAsync<InputException>(() => ImportAsync(workbook));
        Assert.Contains("[bad], row 3", error.Problem);
        Assert.Contains("--sheet 'good'", error.Remedy);
        Assert.Equal(["08:00:00Z T 4.5"], await ImportAsync(workbook, Flags("--sheet 'good'")));
    }

    [Fact]
    public async Task A_workbook_that_is_cut_off_is_refused()
    {
        byte[] workbook = Workbook(
            (
                "Log",
                [
                    ["Time", "T"],
                    [new Date(Eight), 4.5],
                ]
            )
        );
        InputException error = await Assert.ThrowsAsync<InputException>(() => ImportAsync(workbook[..^40]));
        Assert.Contains("cannot be read as a workbook", error.Problem);
    }

    private static byte[] Workbook(params (string Name, object?[][] Rows)[] sheets)
    {
        var bytes = new MemoryStream();
        using (var archive = new ZipArchive(bytes, ZipArchiveMode.Create))
        {
            void Add(string name, string xml)
            {
                using var writer = new StreamWriter(archive.CreateEntry(name).Open());
                writer.Write(xml);
            }

            string list = "";
            string targets = $"<Relationship Id='s' Type='{Relations}/styles' Target='styles.xml'/>";
            foreach ((int at, (string name, object?[][] rows)) in sheets.Index())
            {
                list += $"<sheet name='{name}' sheetId='{at + 1}' r:id='r{at}'/>";
                targets += $"<Relationship Id='r{at}' Type='{Relations}/worksheet' Target='worksheets/{at}.xml'/>";
                string data = string.Concat(rows.Select(row => $"<row>{string.Concat(row.Select(Cell))}</row>"));
                Add($"xl/worksheets/{at}.xml", $"<worksheet xmlns='{Main}'><sheetData>{data}</sheetData></worksheet>");
            }

            const string Package = "http://schemas.openxmlformats.org/package/2006/relationships";
            const string Styles = "<cellXfs><xf numFmtId='0'/><xf numFmtId='22' applyNumberFormat='1'/></cellXfs>";
            Add(
                "xl/workbook.xml",
                $"<workbook xmlns='{Main}' xmlns:r='{Relations}'><sheets>{list}</sheets></workbook>"
            );
            Add("xl/_rels/workbook.xml.rels", $"<Relationships xmlns='{Package}'>{targets}</Relationships>");
            Add("xl/styles.xml", $"<styleSheet xmlns='{Main}'>{Styles}</styleSheet>");
        }

        return bytes.ToArray();
    }

    private static string Cell(object? value) =>
        value switch
        {
            null => "<c/>",
            Date date => $"<c s='1'><v>{date.Days:R}</v></c>",
            bool flag => $"<c t='b'><v>{(flag ? 1 : 0)}</v></c>",
            double number => $"<c><v>{number:R}</v></c>",
            _ => $"<c t='inlineStr'><is><t>{value}</t></is></c>",
        };

    private sealed record Date(double Days);
}
