using System.Text;

namespace SciTS.Core.Files;

/// <summary>Replaces a file so that a reader, a crash or a power cut finds either the old content or the new.</summary>
public static class DurableFile
{
    public static void Write(string path, string text, bool secret = false) =>
        Write(path, Encoding.UTF8.GetBytes(text), secret);

    /// <param name="secret">Whether only the file's owner may read it.</param>
    public static void Write(string path, ReadOnlySpan<byte> bytes, bool secret = false)
    {
        var options = new FileStreamOptions { Mode = FileMode.Create, Access = FileAccess.Write };
        if (secret)
        {
            options.UnixCreateMode = UnixFileMode.UserRead | UnixFileMode.UserWrite;
        }

        string temporaryPath = path + ".new";
        using (var file = new FileStream(temporaryPath, options))
        {
            file.Write(bytes);
            file.Flush();
            FileSync.Sync(file.SafeFileHandle);
        }

        File.Move(temporaryPath, path, overwrite: true);
        FileSync.SyncFolder(Path.GetDirectoryName(Path.GetFullPath(path))!);
    }
}
