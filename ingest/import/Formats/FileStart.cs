using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import.Input;

namespace SciTS.Ingest.Import.Formats;

/// <summary>The beginning of a file, by which a reader recognises its format.</summary>
/// <param name="encoding">The encoding that the user named, if any.</param>
/// <param name="knownFormats">The advice for a file that is not text.</param>
internal sealed class FileStart(InputFile file, Encoding? encoding, string knownFormats)
{
    public byte[] Bytes { get; } = file.ReadFirstBytes();

    /// <summary>
    /// The first lines. A binary or empty file is refused here, so binary formats must be tried before text formats.
    /// </summary>
    public FirstLines Text => field ??= ReadText();

    /// <summary>The first line that is not blank.</summary>
    public string FirstLine => Text.Lines.First(line => !string.IsNullOrWhiteSpace(line)).Trim();

    private FirstLines ReadText()
    {
        if (WhyNotText(Bytes) is { } reason)
        {
            throw new InputException($"{file.Name} is {reason}.", knownFormats);
        }

        var text = FirstLines.Read(file, encoding);
        if (text.Lines.All(string.IsNullOrWhiteSpace))
        {
            throw new InputException($"{file.Name} is empty.", "Check the program that wrote it.");
        }

        return text;
    }

    // This only chooses the message. It never chooses an encoding.
    private string? WhyNotText(ReadOnlySpan<byte> bytes)
    {
        ReadOnlySpan<byte> compoundFile = [0xD0, 0xCF, 0x11, 0xE0];
        ReadOnlySpan<byte> zstd = [0x28, 0xB5, 0x2F, 0xFD];
        ReadOnlySpan<byte> xz = [0xFD, (byte)'7', (byte)'z'];
        if (bytes.StartsWith(Workbook.ZipSignature))
        {
            return "a packed workbook or zip archive. Unpack it";
        }

        if (bytes.StartsWith(compoundFile))
        {
            return "an .xls workbook, or has a password. Save it as .xlsx with none";
        }

        if (bytes.StartsWith(zstd) || bytes.StartsWith(xz) || bytes.StartsWith("BZh"u8))
        {
            return "packed, but not with gzip. Unpack it into 'scits import -'";
        }

        bool hasUtf16Bom =
            bytes.StartsWith(Encoding.Unicode.Preamble) || bytes.StartsWith(Encoding.BigEndianUnicode.Preamble);
        if (hasUtf16Bom || encoding is not null)
        {
            return null;
        }

        if (IsBinary(bytes))
        {
            return "not text";
        }

        return bytes switch
        {
            [not 0, 0, not 0, 0, ..] => "not UTF-8. If it is UTF-16, pass --encoding utf-16",
            [0, not 0, 0, not 0, ..] => "not UTF-8. If it is UTF-16, pass --encoding utf-16BE",
            _ => null,
        };
    }

    // NUL bytes alone prove nothing, because a power cut leaves them in text files too.
    private static bool IsBinary(ReadOnlySpan<byte> bytes)
    {
        bool hasControlBytes =
            bytes.ContainsAnyInRange((byte)1, (byte)8) || bytes.ContainsAnyInRange((byte)14, (byte)25);
        return hasControlBytes && bytes.TrimEnd((byte)0).Count((byte)0) > 4;
    }
}
