using SciTS.Core.Files;

namespace SciTS.Core.Settings;

/// <summary>Reads the text of a settings file: UTF-8, or what its byte order mark says.</summary>
public static class SettingsFile
{
    public const int MaxBytes = 1 << 20;

    public static string Read(string path)
    {
        byte[] buffer = new byte[MaxBytes + 1];
        int length;
        try
        {
            // The size is found by reading, because the path may be a pipe.
            using FileStream file = File.OpenRead(path);
            length = file.ReadAtLeast(buffer, buffer.Length, throwOnEndOfStream: false);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            string cause = Directory.Exists(path) ? "it is a folder." : error.Message;
            throw new InputException($"{path} cannot be read: {cause}", "Check the path and its permissions.");
        }

        if (length > MaxBytes)
        {
            throw new InputException(
                $"{path} is larger than the 1 MiB that a settings file may have.",
                "Check that this is the right file."
            );
        }

        using StreamReader reader = StrictText.Open(new MemoryStream(buffer, 0, length));

        // Web pages and word processors turn spaces into no-break spaces; old DOS editors end a file with Ctrl-Z.
        string text = reader.ReadToEnd().Replace('\u00A0', ' ').TrimStart('\uFEFF').TrimEnd('\u001A', '\0');
        text = text.ReplaceLineEndings("\n");
        int bad = text.IndexOfAny([StrictText.Undecodable, '\0']);
        if (bad >= 0)
        {
            int line = text.AsSpan(0, bad).Count('\n') + 1;
            throw new InputException(
                $"{path}, line {line}: it is not text in UTF-8.",
                "Save it as plain text in UTF-8."
            );
        }

        return text;
    }
}
