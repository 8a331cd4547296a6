using System.Globalization;
using System.IO.Compression;
using System.IO.Hashing;
using System.Text;
using ExcelDataReader;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Writes the sheets of an .xlsx workbook as text with tabs, so that they are read as any other table is.
/// </summary>
internal sealed class Workbook
{
    private readonly InputFile file;
    private readonly char decimalMark;
    private long cells;
    private long characters;

    // The library asks for Windows-1252 when it starts, which .NET has only through this provider.
    static Workbook() => Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);

    private Workbook(InputFile file, ImportOptions options)
    {
        this.file = file;
        decimalMark = options.DecimalMark == DecimalMark.Comma ? ',' : '.';
    }

    public static ReadOnlySpan<byte> ZipSignature => "PK\x03\x04"u8;

    public static bool IsOne(InputFile file) => !file.IsGzip && file.ReadFirstBytes().AsSpan().StartsWith(ZipSignature);

    /// <summary>The sheets that the user chose, or else all that are not empty.</summary>
    public static List<InputFile> Sheets(InputFile file, ImportOptions options)
    {
        List<InputFile> sheets = [];
        try
        {
            new Workbook(file, options).AddSheets(sheets, options.Sheets);
            return sheets;
        }
        catch (Exception error)
        {
            foreach (InputFile sheet in sheets)
            {
                sheet.Dispose();
            }

            if (error is ScitsException)
            {
                throw;
            }

            // The library can throw any type of exception for a damaged file.
            throw new InputException(
                $"{file.Name} cannot be read as a workbook: {Printable.Escape(error.Message)}",
                "Check that it is whole, or save it again as .xlsx."
            );
        }
    }

    private void AddSheets(List<InputFile> sheets, IReadOnlyList<string> chosen)
    {
        CheckArchive();
        using IExcelDataReader reader = ExcelReaderFactory.CreateOpenXmlReader(file.Read());
        RequireAtMost(reader.ResultsCount, ImportLimits.WorkbookSheets, "sheets");
        List<string> names = [];
        for (bool more = reader.ResultsCount > 0; more; more = reader.NextResult())
        {
            names.Add(reader.Name);
            bool isWanted = chosen.Contains(reader.Name) || (chosen.Count == 0 && reader.FieldCount > 0);
            if (isWanted)
            {
                sheets.Add(file.OfSheet(reader.Name, text => WriteSheet(reader, text)));
            }
        }

        if (chosen.Except(names).FirstOrDefault() is { } unknown)
        {
            throw new InputException(
                $"{file.Name} has no sheet {MessageText.Quote(unknown)}.",
                $"It has {MessageText.List(names)}."
            );
        }

        if (sheets.Count == 0)
        {
            throw new InputException(
                $"{file.Name} has no sheet with cells that can be read.",
                "If it has some, save it as an ordinary .xlsx workbook, and not as Strict Open XML."
            );
        }
    }

    // The archive's reader unpacks no more than an entry declares, so the declared sizes bound the work.
    private void CheckArchive()
    {
        using var archive = new ZipArchive(file.Read());
        if (!archive.Entries.Any(entry => entry.Name.Equals("workbook.xml", StringComparison.OrdinalIgnoreCase)))
        {
            throw new InputException(
                $"{file.Name} is a zip archive, but no .xlsx workbook.",
                "Unpack it. If it is a spreadsheet, save it as .xlsx or CSV."
            );
        }

        long bytes = 0;
        foreach (ZipArchiveEntry entry in archive.Entries)
        {
            bytes += Math.Clamp(entry.Length, 0, ImportLimits.WorkbookBytes + 1);
            RequireAtMost(bytes, ImportLimits.WorkbookBytes, "bytes when it is unpacked");
        }

        // The library does not verify the checksums, so it would accept a damaged digit.
        foreach (ZipArchiveEntry entry in archive.Entries)
        {
            using Stream content = entry.Open();
            var checksum = new Crc32();
            checksum.Append(content);
            if (checksum.GetCurrentHashAsUInt32() != entry.Crc32)
            {
                throw new InvalidDataException($"its part {entry.FullName} is damaged.");
            }
        }
    }

    private void WriteSheet(IExcelDataReader reader, Stream target)
    {
        using var text = new StreamWriter(target, bufferSize: 1 << 16, leaveOpen: true);
        while (reader.Read())
        {
            cells += Math.Max(1, reader.FieldCount);
            RequireAtMost(cells, ImportLimits.WorkbookCells, "cells");
            for (int column = 0; column < reader.FieldCount; column++)
            {
                string cell = TextOf(reader.GetValue(column));

                // One long text may be shared by any number of cells.
                characters += cell.Length;
                RequireAtMost(characters, ImportLimits.WorkbookBytes, "characters in its cells");
                if (column > 0)
                {
                    text.Write('\t');
                }

                text.Write(cell);
            }

            text.Write('\n');
        }
    }

    private string TextOf(object? cell) =>
        cell switch
        {
            null => "",
            double number => TextOf(number),
            true => "true",
            false => "false",
            TimeSpan duration => TextOf(duration),

            // A time of day is a date on the first day of the workbook's calendar, in 1899 or 1904.
            DateTime { Year: < 1900 } or DateTime { Year: 1904, DayOfYear: 1 } => TextOf(((DateTime)cell).TimeOfDay),
            DateTime { TimeOfDay.Ticks: 0 } day => day.ToString("yyyy-MM-dd", CultureInfo.InvariantCulture),
            DateTime time => time.ToString("yyyy-MM-dd HH:mm:ss.FFF", CultureInfo.InvariantCulture),

            // Line breaks are removed, so that line numbers equal row numbers.
            _ => Quote($"{cell}".ReplaceLineEndings(" ")),
        };

    private static string Quote(string text) => '"' + text.Replace("\"", "\"\"") + '"';

    private string TextOf(double number)
    {
        string text = number.ToString("R", CultureInfo.InvariantCulture);

        // With a fourth decimal, the mark of 1.234 cannot be taken for a thousands mark.
        if (text.Length >= 4 && text[^4] == '.')
        {
            text += "0";
        }

        return text.Replace('.', decimalMark);
    }

    private static string TextOf(TimeSpan duration)
    {
        var rounded = TimeSpan.FromMilliseconds(Math.Round(duration.TotalMilliseconds));
        string text = $"{Math.Abs((long)rounded.TotalHours):00}:{rounded:mm\\:ss}";
        if (rounded.Milliseconds != 0)
        {
            text += $"{rounded:\\.fff}";
        }

        return rounded < TimeSpan.Zero ? $"-{text}" : text;
    }

    private void RequireAtMost(long count, long limit, string what)
    {
        if (count > limit)
        {
            throw new InputException(
                $"{file.Name} has more than {limit:N0} {what}, which is the limit for a workbook.",
                "Save its sheets as CSV, which may have any length."
            );
        }
    }
}
