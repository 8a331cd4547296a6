using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Ingest.Store;

/// <summary>Keeps the store off a ClickHouse that cannot make its tables, or cannot expire their rows.</summary>
internal static class ServerVersion
{
    private static readonly Version Oldest = new(25, 8);

    /// <returns>The version as the server spells it.</returns>
    /// <exception cref="InputException">It is too old.</exception>
    public static async Task<string> RequireAsync(ServerAddress address, CancellationToken cancel)
    {
        using var server = new ClickHouseSession(address);
        string text = await server.OneAsync("SELECT version()", row => row.GetString(0), cancel);

        // Some builds add their maker's name to the numbers.
        if (Version.TryParse(string.Join('.', text.Split('.').Take(2)), out Version? version) && version < Oldest)
        {
            throw new InputException(
                $"ClickHouse at {address} has version {text}, and SciTS needs {Oldest} or later.",
                "Upgrade it, or remove 'store.url' to use the embedded engine. Nothing was changed there."
            );
        }

        return text;
    }
}
