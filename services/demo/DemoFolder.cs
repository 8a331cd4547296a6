using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.Demo;

/// <summary>
/// Where the demo keeps its data. It takes no folder that holds anything else, so made-up samples never join real ones.
/// </summary>
public sealed class DemoFolder : IDisposable
{
    private const string StateFile = "demo.json";

    private readonly IDisposable inUse;
    private readonly bool isKept;

    private DemoFolder(string path, bool isKept)
    {
        Path = Directory.CreateDirectory(path).FullName;
        this.isKept = isKept;
        if (
            !File.Exists(this[StateFile])
            && Directory.EnumerateFileSystemEntries(Path).Any(entry => entry != this[FolderLock.FileName])
        )
        {
            throw new InputException(
                $"{Path} holds files that the demo did not make, so it is left alone.",
                "Choose an empty or new --data-dir."
            );
        }

        inUse = FolderLock.TryTake(Path)
            ?? throw new InputException($"Another demo is using {Path}.", "Stop it, or choose another --data-dir.");
        if (!File.Exists(this[StateFile]))
        {
            var state = new DemoState(Format: 1, Timestamps.BucketStart(Timestamps.Now, TimeSpan.FromSeconds(1)));
            DurableFile.Write(this[StateFile], JsonSerializer.Serialize(state, JsonSerializerOptions.Web));
        }
    }

    public string Path { get; }

    public string this[string name] => System.IO.Path.Combine(Path, name);

    /// <param name="kept">Null for a new folder, which is removed at the end.</param>
    public static DemoFolder Open(string? kept)
    {
        if (kept is not null)
        {
            return new DemoFolder(kept, isKept: true);
        }

        string parent = Directory.CreateDirectory(UserFolders.Data("demo")).FullName;
        RemoveFoldersOfKilledDemos(parent);
        string name = $"run-{Guid.NewGuid():N}"[..12];
        return new DemoFolder(System.IO.Path.Combine(parent, name), isKept: false);
    }

    /// <summary>When the folder was first used.</summary>
    public long ReadBeginning()
    {
        try
        {
            string json = File.ReadAllText(this[StateFile]);
            DemoState? state = JsonSerializer.Deserialize<DemoState>(json, JsonSerializerOptions.Web);
            if (state is not { Format: 1, Began: > 0 })
            {
                throw new JsonException();
            }

            return state.Began;
        }
        catch (JsonException)
        {
            throw new InputException(
                $"{this[StateFile]} is damaged, or from a later SciTS.",
                "Remove its folder, or choose another --data-dir."
            );
        }
    }

    public void Dispose()
    {
        if (!isKept)
        {
            Directory.Delete(Path, recursive: true);
        }

        inUse.Dispose();
    }

    private static void RemoveFoldersOfKilledDemos(string parent)
    {
        foreach (string folder in Directory.GetDirectories(parent, "run-*"))
        {
            if (!File.Exists(System.IO.Path.Combine(folder, StateFile)))
            {
                continue;
            }

            using IDisposable? folderLock = FolderLock.TryTake(folder);
            if (folderLock is not null)
            {
                Directory.Delete(folder, recursive: true);
            }
        }
    }

    private sealed record DemoState(int Format, long Began);
}
