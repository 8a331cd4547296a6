using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.Benchmark.Running;

/// <summary>
/// Holds the data of the servers that one run starts, and is deleted with the run. The next run cleans up after a
/// killed one.
/// </summary>
internal sealed partial class ScratchFolder : IDisposable
{
    private const string Prefix = "scits-run-";

    private readonly IDisposable held;
    private readonly string path;

    public ScratchFolder(string dataFolder)
    {
        // It gets its name only once it is locked, so that no other run takes it for abandoned.
        string name = Prefix + Guid.NewGuid().ToString("N")[..12];
        string draft = Path.Combine(dataFolder, $".{name}");
        path = Path.Combine(dataFolder, name);
        try
        {
            held = FolderLock.TryTake(Directory.CreateDirectory(draft).FullName)!;
            Directory.Move(draft, path);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw new InputException(
                $"The servers' data cannot be written to {dataFolder}: {error.Message}",
                "Give --data-dir a folder that you can write."
            );
        }
    }

    public static void RemoveAbandoned(string dataFolder)
    {
        if (!Directory.Exists(dataFolder))
        {
            return;
        }

        foreach (string folder in Directory.GetDirectories(dataFolder).Where(IsScratch))
        {
            try
            {
                using IDisposable? abandoned = FolderLock.TryTake(folder);
                if (abandoned is not null)
                {
                    Directory.Delete(folder, recursive: true);
                }
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                // It is another user's, or another run is removing it.
            }
        }
    }

    public string PathOf(string server) => Path.Combine(path, server);

    public void Remove(string server)
    {
        if (Directory.Exists(PathOf(server)))
        {
            Directory.Delete(PathOf(server), recursive: true);
        }
    }

    public void Dispose()
    {
        Directory.Delete(path, recursive: true);
        held.Dispose();
    }

    // The user's own folders may lie beside ours, so both the name and the lock file must match.
    private static bool IsScratch(string folder) =>
        OwnName().IsMatch(Path.GetFileName(folder)) && File.Exists(Path.Combine(folder, FolderLock.FileName));

    [GeneratedRegex($@"^{Prefix}[0-9a-f]{{12}}\z")]
    private static partial Regex OwnName();
}
