namespace SciTS.Core.Files;

/// <summary>Where SciTS keeps its data unless told otherwise.</summary>
public static class UserFolders
{
    /// <summary>A folder below <c>$XDG_DATA_HOME/scits</c>.</summary>
    public static string Data(string name) =>
        Path.Combine(
            Environment.GetFolderPath(
                Environment.SpecialFolder.LocalApplicationData,
                Environment.SpecialFolderOption.DoNotVerify
            ),
            "scits",
            name
        );
}
