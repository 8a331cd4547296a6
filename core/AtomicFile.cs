using System.Text;

namespace SciTS.Core;

/// <summary>Replaces a file so that a reader, or a crash, finds either the old text or the new.</summary>
public static class AtomicFile
{
    public static void Write(string path, string text, bool secret = false) =>
        Write(path, Encoding.UTF8.GetBytes(text), secret);

    public static void Write(string path, ReadOnlySpan<byte> bytes, bool secret = false)
    {
        string draft = path + ".new";
        var options = new FileStreamOptions
        {
            Mode = FileMode.Create,
            Access = FileAccess.Write,
            UnixCreateMode = secret ? UnixFileMode.UserRead | UnixFileMode.UserWrite : null,
        };
        using (var file = new FileStream(draft, options))
        {
            file.Write(bytes);
            file.Flush(flushToDisk: true);
        }

        File.Move(draft, path, overwrite: true);
    }
}
