namespace SciTS.SystemTests.Soak;

/// <summary>A file system of its own, which can really be filled. It ends with the soak's mount namespace.</summary>
internal sealed class SmallDisk(string path)
{
    private string Filler => Path.Combine(path, "filler");

    public async Task MountAsync(string size) =>
        (await Tool.RunAsync("mount", ["--mkdir", "-t", "tmpfs", "-o", $"size={size}", "soak", path])).Expect(0);

    public async Task UnmountAsync() => (await Tool.RunAsync("umount", ["--lazy", path])).Expect(0);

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
        File.Delete(Filler);
    }
}
