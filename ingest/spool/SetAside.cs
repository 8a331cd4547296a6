namespace SciTS.Ingest.Spool;

/// <summary>The files that hold what could not be sent. The spool never removes them.</summary>
internal static class SetAside
{
    public const string Prefix = "set-aside-";

    /// <summary>Ends the name of a write that was cut off, and so never acknowledged.</summary>
    public const string TornSuffix = ".torn";

    /// <summary>Lists those that hold acknowledged samples. They stay until somebody has dealt with them.</summary>
    public static List<string> FilesOn(IDisk disk) =>
        [
            .. disk.List()
                .Where(name =>
                    name.StartsWith(Prefix, StringComparison.Ordinal)
                    && !name.EndsWith(TornSuffix, StringComparison.Ordinal)
                ),
        ];
}
