namespace SciTS.TestSupport;

/// <summary>Lies below artifacts/ by default, because /tmp may be in memory. Its name has a space, as users' folders do.</summary>
public sealed class TempFolder : IDisposable
{
    private static readonly string Parent = Environment.GetEnvironmentVariable("SCITS_TEST_DATA")
        ?? System.IO.Path.Combine(Repository.Root, "artifacts/test-data");

    public string Path { get; } =
        Directory.CreateDirectory(System.IO.Path.Combine(Parent, $"ä {Guid.NewGuid():N}"[..12])).FullName;

    public string this[string name] => System.IO.Path.Combine(Path, name);

    public string Write(string name, string text)
    {
        File.WriteAllText(this[name], text);
        return this[name];
    }

    public void Dispose() => Directory.Delete(Path, recursive: true);
}
