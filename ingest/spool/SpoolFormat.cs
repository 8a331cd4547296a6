using System.Text;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>The file that holds the version of the spool's format. It is written once the first ledgers are.</summary>
internal static class SpoolFormat
{
    public const string FileName = "format";

    // Version 1 has no slices in its ledgers, and is otherwise the same.
    private const string Version = "2";
    private const string FirstVersion = "1";

    public static void Write(IDisk disk) => disk.Replace(FileName, [Encoding.ASCII.GetBytes(Version + "\n")]);

    /// <exception cref="InputException">A later version has written the spool.</exception>
    public static void Check(IDisk disk)
    {
        if (VersionOn(disk) is not (Version or FirstVersion))
        {
            throw new InputException(
                $"The spool in {disk.Folder} is not of format {Version}, which is the newest that this SciTS knows.",
                "It was left as it is. Run the newer SciTS that wrote it."
            );
        }
    }

    /// <summary>Keeps an older SciTS out from now on, since it would drop from the ledgers what it does not know.</summary>
    public static void Upgrade(IDisk disk)
    {
        Check(disk);
        if (VersionOn(disk) != Version)
        {
            Write(disk);
        }
    }

    private static string VersionOn(IDisk disk) => Encoding.ASCII.GetString(disk.ReadAll(FileName)).Trim();
}
