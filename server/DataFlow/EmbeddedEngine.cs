using SciTS.Core.Servers;
using SciTS.Server.Settings;

namespace SciTS.Server.DataFlow;

/// <summary>The ClickHouse that the server runs itself, when the settings name no other.</summary>
internal static class EmbeddedEngine
{
    /// <returns>An installed engine that has not been started, or null if the settings name a ClickHouse.</returns>
    public static async Task<IManagedServer?> CreateIfNeededAsync(
        ServeSettings settings,
        IServerProvider servers,
        CancellationToken cancel
    )
    {
        if (settings.ClickHouse is not null)
        {
            return null;
        }

        await servers.InstallAsync([ServeSettings.EngineName], cancel);
        return servers.Create(ServeSettings.EngineName, settings.EngineFolder);
    }
}
