namespace SciTS.OpcUa.Settings;

/// <summary>Where the bridge keeps its files, below the store's data folder.</summary>
internal static class BridgeFolders
{
    public static string Certificates(string dataFolder) => Path.Combine(dataFolder, "opcua", "certificates");

    public static string Journal(string dataFolder, string server) =>
        Path.Combine(dataFolder, "opcua", "servers", server);
}
