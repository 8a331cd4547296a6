using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Store.Schemas;

/// <summary>Finds out whether a ClickHouse answers, and whether it is new enough for our tables.</summary>
internal static class ServerProbe
{
    private static readonly Version MinVersion = new(25, 8);
    private static readonly TimeSpan PingTimeout = TimeSpan.FromSeconds(5);

    /// <summary>Throws unless the server answers within a few seconds.</summary>
    public static async Task PingAsync(ServerAddress address, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(PingTimeout);
        using var server = new ClickHouseSession(address);
        await server.NumberAsync("SELECT 1", timeout.Token);
    }

    /// <returns>The version as the server spells it.</returns>
    /// <exception cref="InputException">
    /// The server is too old to create our tables, or to expire their rows.
    /// </exception>
    public static async Task<string> RequireVersionAsync(ServerAddress address, CancellationToken cancel)
    {
        using var server = new ClickHouseSession(address);
        string text = await server.OneAsync("SELECT version()", row => row.GetString(0), cancel);

        // Some builds add their maker's name to the numbers.
        string majorAndMinor = string.Join('.', text.Split('.').Take(2));
        if (Version.TryParse(majorAndMinor, out Version? version) && version < MinVersion)
        {
            throw new InputException(
                $"ClickHouse at {address} has version {text}, and SciTS needs {MinVersion} or later.",
                "Upgrade it, or remove 'store.url' to use the embedded engine. Nothing was changed there."
            );
        }

        return text;
    }
}
