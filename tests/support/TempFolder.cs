namespace SciTS.TestSupport;

/// <summary>Lies below artifacts/, because /tmp may be in memory. Its name has a space, as users' folders do.</summary>
public sealed class TempFolder : IDisposable
{
    public string Path { get; } =
        Directory
            .CreateDirectory(
                System.IO.Path.Combine(Repository.Root, "artifacts/test-data", $"ä {Guid.NewGuid():N}"[..12])
            )
            .FullName;

    public string this[string name] => System.IO.Path.Combine(Path, name);

    public string Write(string name, string text)
    {
        File.WriteAllText(this[name], text);
        return this[name];
    }

    public void Dispose() => Directory.Delete(Path, recursive: true);
}
