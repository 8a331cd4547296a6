using System.Runtime.InteropServices;
using SciTS.Core.Checking;

namespace SciTS.Ingest.Spool;

/// <summary>What <c>scits doctor</c> finds out about the disk that the spool is on, or will be.</summary>
public static partial class DiskChecks
{
    private const int WriteAndEnter = 3;

    public static IEnumerable<Diagnosis> Run(string spoolFolder, long maxBytes)
    {
        string folder = spoolFolder;
        while (!Path.Exists(folder))
        {
            folder = Path.GetDirectoryName(folder)!;
        }

        if (!Directory.Exists(folder) || Access(folder, WriteAndEnter) != 0)
        {
            return
            [
                Diagnosis.Problem(
                    $"{folder} is not a folder that this user can write.",
                    "Run this as the store's user, or change 'data_dir' or the folder's owner."
                ),
            ];
        }

        long spooledBytes = 0;
        if (folder == spoolFolder)
        {
            // A running store may delete a file between the listing and the look at it.
            spooledBytes = new DirectoryInfo(folder)
                .EnumerateFiles()
                .Where(file => file.Exists)
                .Sum(file => file.Length);
        }

        var drive = new DriveInfo(folder);
        return [FileSystem(folder, drive), Room(drive.AvailableFreeSpace, drive.TotalSize, maxBytes - spooledBytes)];
    }

    /// <param name="wanted">What the spool may still grow by.</param>
    internal static Diagnosis Room(long free, long total, long wanted)
    {
        long usable = free - SpoolLimits.ReservedOn(total);
        if (usable <= 0)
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

    private static Diagnosis FileSystem(string folder, DriveInfo drive) =>
        drive.DriveType switch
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

    [LibraryImport("libc", EntryPoint = "access", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int Access(string path, int mode);
}
