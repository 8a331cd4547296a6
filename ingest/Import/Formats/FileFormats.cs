using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Tells a file's format by its contents. Its name plays no part.</summary>
internal static class FileFormats
{
    private const string Known = "The import reads CSV, WinCC, TOA5, LabVIEW .lvm, line protocol and Parquet, plain or gzipped.";

    public static IRowReader Open(Reading reading)
    {
        byte[] first = FirstBytes(reading.File);
        if (reading.File.IsGzip)
        {
            reading.Note("packed with gzip");
        }

        if (first.AsSpan().StartsWith("PAR1"u8))
        {
            return new ParquetTableReader(reading);
        }

        Encoding? encoding = reading.Options.Encoding ?? TextEncodings.Detect(first);
        RefuseBinary(reading, first, encoding);
        if (encoding is not (null or UTF8Encoding))
        {
            reading.Note($"encoded in {encoding.WebName.ToUpperInvariant()}");
        }

        Stream Bytes() => TextEncodings.AsUtf8(reading.File, first, encoding);
        List<string> head = FirstLines(new Lines(Bytes(), reading));
        string? opening = head.Find(line => !string.IsNullOrWhiteSpace(line))?.Trim();
        if (opening is null)
        {
            throw new InputException($"{reading.File.Name} is empty.", "Check the program that wrote it.");
        }

        if (head.Take(3).Any(LabViewReader.IsOpening))
        {
            return new LabViewReader(reading, new Lines(Bytes(), reading), head);
        }

        if (reading.Options is { Separator: null, HeaderLine: null } && LineProtocolReader.Fits(head))
        {
            return new LineProtocolReader(reading, Bytes());
        }

        return opening is not ['{', ..] && new TableFinder(reading.Options, head).Find() is { } table
            ? new TextTableReader(reading, new Lines(Bytes(), reading), table)
            : throw new InputException(
                $"{reading.File.Name}: its first lines hold no table with a header and a column of times. It begins with {Words.Quote(opening)}.",
                $"{Known} If it is a table, add a header that names the columns, or point to it with --header-line, --separator and --time-column."
            );
    }

    public static void NoteEncoding(Reading reading, Lines lines)
    {
        if (lines.SawWindows1252)
        {
            reading.Note("not UTF-8, so read as Windows-1252; --encoding names another");
        }
    }

    private static byte[] FirstBytes(InputFile file)
    {
        using Stream stream = file.Read();
        byte[] bytes = new byte[256];
        return bytes[..stream.ReadAtLeast(bytes, bytes.Length, throwOnEndOfStream: false)];
    }

    private static List<string> FirstLines(Lines lines)
    {
        using (lines)
        {
            List<string> head = [];

            // However wide the table, enough lines for a header, units and a row.
            for (
                long size = 0;
                head.Count < ImportLimits.HeadLines && (size < 256 << 10 || head.Count < 8) && lines.MoveNext();
                size += lines.Current.Length
            )
            {
                head.Add(lines.Current.TrimStart('\0').ToString());
            }

            return head;
        }
    }

    private static void RefuseBinary(Reading reading, ReadOnlySpan<byte> first, Encoding? encoding)
    {
        string? kind = first switch
        {
            [(byte)'P', (byte)'K', 3, 4, ..] => "a workbook or a zip archive. Save the sheet as CSV, or unpack the archive",
            [0xD0, 0xCF, 0x11, 0xE0, ..] => "an Excel workbook. Save the sheet as CSV",
            [0x28, 0xB5, 0x2F, 0xFD, ..] or [0xFD, (byte)'7', (byte)'z', ..] or [(byte)'B', (byte)'Z', (byte)'h', ..] =>
                "packed, but not with gzip. Unpack it into 'scits import -'",

            // NUL bytes alone may be a power cut's.
            _ when encoding is null
                    && first.TrimEnd((byte)0).Count((byte)0) > 4
                    && (first.ContainsAnyInRange((byte)1, (byte)8) || first.ContainsAnyInRange((byte)14, (byte)25)) => "not text",
            _ => null,
        };
        if (kind is not null)
        {
            throw new InputException($"{reading.File.Name} is {kind}.", Known);
        }
    }
}
