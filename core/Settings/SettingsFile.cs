using System.Text;
using System.Text.Unicode;

namespace SciTS.Core.Settings;

/// <summary>Reads the text of a settings file, however an editor saved it.</summary>
public static class SettingsFile
{
    public const int MaxBytes = 1 << 20;

    public static string Read(string path)
    {
        byte[] buffer = new byte[MaxBytes + 1];
        int length;
        try
        {
            // Read rather than ask for the size: the path may be a pipe.
            using FileStream file = File.OpenRead(path);
            length = file.ReadAtLeast(buffer, buffer.Length, throwOnEndOfStream: false);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw new InputException(
                $"{path} cannot be read: {(Directory.Exists(path) ? "it is a folder." : error.Message)}",
                "Check the path and its permissions."
            );
        }

        if (length > MaxBytes)
        {
            throw new InputException($"{path} is larger than the 1 MiB that a settings file may have.", "Check that this is the right file.");
        }

        using var reader = new StreamReader(
            new MemoryStream(buffer, 0, length),
            GuessEncoding(buffer.AsSpan(0, length)),
            detectEncodingFromByteOrderMarks: true
        );

        // Web pages and word processors turn spaces into no-break spaces; old DOS editors end a file with Ctrl-Z.
        string text = reader.ReadToEnd().Replace('\u00A0', ' ').TrimStart('\uFEFF').TrimEnd('\u001A', '\0').ReplaceLineEndings("\n");
        return text.Contains('\0') ? throw new InputException($"{path} is not a text file.", "Save it as plain text in UTF-8.") : text;
    }

    // For files without a byte order mark, which overrides this.
    private static Encoding GuessEncoding(ReadOnlySpan<byte> bytes) =>
        bytes switch
        {
            [not 0, 0, ..] => Encoding.Unicode,
            [0, not 0, ..] => Encoding.BigEndianUnicode,
            _ when Utf8.IsValid(bytes) => Encoding.UTF8,
            _ => CodePagesEncodingProvider.Instance.GetEncoding(1252)!,
        };
}
