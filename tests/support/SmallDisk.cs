namespace SciTS.TestSupport;

/// <summary>A file system of its own, which can really be filled.</summary>
public sealed class SmallDisk(string path)
{
    private string Filler => Path.Combine(path, "filler");

    public long FreeBytes => new DriveInfo(path).AvailableFreeSpace;

    public async Task MountAsync(string size) =>
        (await Tool.RunAsRootAsync("mount", ["--mkdir", "-t", "tmpfs", "-o", $"size={size}", "soak", path])).Expect(0);

    public async Task UnmountAsync() => (await Tool.RunAsRootAsync("umount", ["--lazy", path])).Expect(0);

    public void FillExcept(long bytes) => File.WriteAllBytes(Filler, new byte[FreeBytes - bytes]);

    public void Free() => File.Delete(Filler);

    /// <summary>
    /// Takes all the room, and whatever becomes free, until the task ends. That begins once it is full.
    /// </summary>
    public async Task KeepFullAsync(Func<Task> wait)
    {
        Task? until = null;
        byte[] block = new byte[1 << 20];
        do
        {
            try
            {
                using var filler = new FileStream(
                    Filler,
                    FileMode.Append,
                    FileAccess.Write,
                    FileShare.None,
                    bufferSize: 0
                );
                while (true)
                {
                    filler.Write(block);
                }
            }
            catch (IOException)
            {
                await Task.WhenAny(until ??= wait(), Task.Delay(50));
            }
        } while (!until.IsCompleted);
        Free();
    }
}
