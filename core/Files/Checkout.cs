namespace SciTS.Core.Files;

/// <summary>The sources that this program was built in, unless it has been installed.</summary>
public static class Checkout
{
    /// <summary>An installed program has nothing there.</summary>
    public static string PathOf(string file) =>
        Path.GetFullPath(Path.Combine(AppContext.BaseDirectory, "../../../..", file));

    /// <summary>How a user starts this program.</summary>
    public static string Command => File.Exists(PathOf("SciTS.sln")) ? "./scits" : "scits";
}
