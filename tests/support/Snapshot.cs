namespace SciTS.TestSupport;

/// <summary>
/// Committed files that the product must agree with. With SCITS_UPDATE_SNAPSHOTS=1, the tests write them.
/// </summary>
public static class Snapshot
{
    private static readonly bool Updates =
        Environment.GetEnvironmentVariable("SCITS_UPDATE_SNAPSHOTS") is { Length: > 0 };

    /// <summary>Each line is a promise to users, so an update adds lines and takes none away.</summary>
    public static void AssertKept(string name, IEnumerable<string> lines)
    {
        string path = $"tests/snapshots/{name}";
        string[] now = [.. lines.Distinct().Order(StringComparer.Ordinal)];
        string[] broken = File.Exists(Repository.PathOf(path))
            ? [.. File.ReadLines(Repository.PathOf(path)).Except(now)]
            : [];
        Assert.True(
            broken.Length == 0,
            $"{path} has these, which are released and must go on working:\n{string.Join('\n', broken)}"
        );
        AssertGenerated(path, string.Concat(now.Select(line => $"{line}\n")));
    }

    public static void AssertGenerated(string path, string text)
    {
        string file = Repository.PathOf(path);
        if (Updates)
        {
            Directory.CreateDirectory(Path.GetDirectoryName(file)!);
            File.WriteAllText(file, text);
        }

        Assert.True(File.Exists(file), $"{path} is missing. Run this test with SCITS_UPDATE_SNAPSHOTS=1.");
        Assert.True(
            File.ReadAllText(file) == text,
            $"{path} is stale. Run this test with SCITS_UPDATE_SNAPSHOTS=1. "
                + $"New are:\n{string.Join('\n', text.Split('\n').Except(File.ReadLines(file)))}"
        );
    }
}
