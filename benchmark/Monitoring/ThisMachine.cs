using System.Runtime.InteropServices;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Monitoring;

/// <summary>
/// The hardware that the benchmark runs on. It leaves out the host's name, so that results can be shared.
/// </summary>
internal static class ThisMachine
{
    public static Machine Describe(string dataFolder) =>
        new(
            ProcessorName(),
            Environment.ProcessorCount,
            GC.GetGCMemoryInfo().TotalAvailableMemoryBytes,
            $"{RuntimeInformation.OSDescription}, Linux {Environment.OSVersion.Version.ToString(2)}"
        )
        {
            Disk = DriveOf(dataFolder).DriveFormat,
            Runtime = RuntimeInformation.FrameworkDescription,
        };

    /// <summary>The file system that a folder is on, or would be on if it were made.</summary>
    public static DriveInfo DriveOf(string folder)
    {
        if (Directory.Exists(folder))
        {
            return new DriveInfo(Path.GetFullPath(folder));
        }

        return DriveOf(Path.GetDirectoryName(Path.GetFullPath(folder)) ?? "/");
    }

    private static string ProcessorName()
    {
        foreach (string line in File.ReadLines("/proc/cpuinfo"))
        {
            if (line.StartsWith("model name", StringComparison.Ordinal))
            {
                return line.Split(':', 2)[1].Trim();
            }
        }

        return RuntimeInformation.OSArchitecture.ToString();
    }
}
