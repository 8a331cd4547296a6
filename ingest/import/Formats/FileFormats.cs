using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Tells a file's format by its contents. Its name plays no part.</summary>
internal static class FileFormats
{
    private const string Known =
        "The import reads text tables, .xlsx, LabVIEW .lvm, line protocol and Parquet, plain or gzipped.";

    public static IRowReader Open(Reading reading)
    {
        InputFile file = reading.File;
        ImportOptions options = reading.Options;
        byte[] first = FirstBytes(file);
        if (file.IsGzip)
        {
            reading.Note("packed with gzip");
        }

        if (first.AsSpan().StartsWith("PAR1"u8))
        {
            return new ParquetTableReader(reading);
        }

        RefuseBinary(reading, first);
        var head = FirstLines.Read(file, options.Encoding);
        string opening = head.Lines.Find(line => !string.IsNullOrWhiteSpace(line))?.Trim()
            ?? throw new InputException($"{file.Name} is empty.", "Check the program that wrote it.");
        if (head.Lines.Take(3).Any(LabViewReader.IsOpening))
        {
            return new LabViewReader(reading, new Lines(file, options.Encoding), head.Lines);
        }

        if (options is { Separator: null, HeaderLine: null, Columns: null } && LineProtocolReader.Fits(head.Lines))
        {
            // The parser takes UTF-8, so the usual file needs no decoding.
            bool isUtf8 = head.Encoding.CodePage == Encoding.UTF8.CodePage;
            Stream bytes = isUtf8
                ? file.Read()
                : Encoding.CreateTranscodingStream(file.Read(), head.Encoding, Encoding.UTF8);
            return new LineProtocolReader(reading, bytes);
        }

        if (!opening.StartsWith('{') && TableFinder.Find(file, options, head) is { } table)
        {
            return new TextTableReader(reading, new Lines(file, options.Encoding), table);
        }

        throw new InputException(
            $"{file.Name}: its first lines hold no table of times and values. It begins with {Words.Quote(opening)}.",
            $"{Known} If it is a table, point to it with --header-line, --separator and --time-column."
        );
    }

    public static byte[] FirstBytes(InputFile file)
    {
        using Stream stream = file.Read();
        byte[] bytes = new byte[256];
        return bytes[..stream.ReadAtLeast(bytes, bytes.Length, throwOnEndOfStream: false)];
    }

    private static void RefuseBinary(Reading reading, ReadOnlySpan<byte> first)
    {
        string? kind = first switch
        {
            [(byte)'P', (byte)'K', 3, 4, ..] => "a packed workbook or zip archive. Unpack it",
            [0xD0, 0xCF, 0x11, 0xE0, ..] => "an .xls workbook, or has a password. Save it as .xlsx with none",
            [0x28, 0xB5, 0x2F, 0xFD, ..] or [0xFD, (byte)'7', (byte)'z', ..] or [(byte)'B', (byte)'Z', (byte)'h', ..] =>
                "packed, but not with gzip. Unpack it into 'scits import -'",
            [0xFF, 0xFE, ..] or [0xFE, 0xFF, ..] => null,
            _ when reading.Options.Encoding is not null => null,
            _ when IsBinary(first) => "not text",
            [not 0, 0, not 0, 0, ..] => "not UTF-8. If it is UTF-16, pass --encoding utf-16",
            [0, not 0, 0, not 0, ..] => "not UTF-8. If it is UTF-16, pass --encoding utf-16BE",
            _ => null,
        };
        if (kind is not null)
        {
            throw new InputException($"{reading.File.Name} is {kind}.", Known);
        }
    }

    // NUL bytes alone may be a power cut's.
    private static bool IsBinary(ReadOnlySpan<byte> first) =>
        first.TrimEnd((byte)0).Count((byte)0) > 4
        && (first.ContainsAnyInRange((byte)1, (byte)8) || first.ContainsAnyInRange((byte)14, (byte)25));
}
