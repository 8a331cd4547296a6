using System.Runtime.InteropServices;
using SciTS.Core.Checking;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Doctor;

internal static partial class DiskChecks
{
    private const int WriteAndEnter = 3;

    public static IEnumerable<Diagnosis> Of(ServeSettings settings)
    {
        string folder = settings.SpoolFolder;
        while (!Path.Exists(folder))
        {
            folder = Path.GetDirectoryName(folder)!;
        }

        if (!Directory.Exists(folder) || Access(folder, WriteAndEnter) != 0)
        {
            yield return Diagnosis.Problem(
                $"{folder} is not a folder that this user can write.",
                "Run this as the store's user, or change 'data_dir' or the folder's owner."
            );
            yield break;
        }

        var drive = new DriveInfo(folder);
        yield return drive.DriveType switch
        {
            DriveType.Ram when drive.DriveFormat != "overlay" => Diagnosis.Problem(
                $"{folder} lies in memory ({drive.DriveFormat}), so a restart of the machine loses it.",
                "Set 'data_dir' to a folder on a disk."
            ),
            DriveType.Network => Diagnosis.Warning(
                $"{folder} is on the network ({drive.DriveFormat}), so an outage there stops all writes.",
                "Set 'data_dir' to a local disk."
            ),
            _ => Diagnosis.Ok($"{folder} can be written ({drive.DriveFormat})."),
        };

        long spooled =
            folder == settings.SpoolFolder
                ? new DirectoryInfo(folder).EnumerateFiles().Sum(file => file.Exists ? file.Length : 0)
                : 0;
        yield return Room(drive.AvailableFreeSpace, drive.TotalSize, settings.SpoolBytes - spooled);
    }

    /// <param name="wanted">What the spool may still grow by.</param>
    public static Diagnosis Room(long free, long total, long wanted)
    {
        if (free - SpoolWriter.ReserveOn(total) is var usable && usable <= 0)
        {
            return Diagnosis.Problem(
                $"Only {free / 1e6:0} MB are free, so writes are refused.",
                "Free some space, or set a 'retention'."
            );
        }

        if (usable < wanted)
        {
            return Diagnosis.Warning(
                $"{free / 1e9:0.0} GB are free, which in an outage is used up before 'spool.max_size' is.",
                "Free some space, or lower that setting to what the disk has."
            );
        }

        return Diagnosis.Ok($"{free / 1e9:0.0} GB of {total / 1e9:0.0} are free.");
    }

    [LibraryImport("libc", EntryPoint = "access", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Access(string path, int mode);
}
