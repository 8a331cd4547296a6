namespace SciTS.TestSupport;

/// <summary>The checkout that the tests were built in.</summary>
public static class Repository
{
    public static string Root { get; } = Path.GetFullPath(Path.Combine(AppContext.BaseDirectory, "../../../.."));

    public static string PathOf(string relativePath) => Path.Combine(Root, relativePath);
}
