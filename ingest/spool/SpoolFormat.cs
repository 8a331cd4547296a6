using System.Text;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>The file that holds the version of the spool's format. It is written once the first ledgers are.</summary>
internal static class SpoolFormat
{
    public const string FileName = "format";

    private const string Version = "1";

    public static void Write(IDisk disk) => disk.Replace(FileName, [Encoding.ASCII.GetBytes(Version + "\n")]);

    /// <exception cref="InputException">A later version has written the spool.</exception>
    public static void Check(IDisk disk)
    {
        if (Encoding.ASCII.GetString(disk.ReadAll(FileName)).Trim() != Version)
        {
            throw new InputException(
                $"The spool in {disk.Folder} is not of format {Version}, which is the newest that this SciTS knows.",
                "It was left as it is. Run the newer SciTS that wrote it."
            );
        }
    }
}
