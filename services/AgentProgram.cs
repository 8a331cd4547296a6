using SciTS.Core.Files;
using SciTS.Services.Processes;

namespace SciTS.Services;

/// <summary>
/// Finds <c>scits-daq</c>: beside an installed program, or in a checkout, where a script builds it when it is missing
/// or stale.
/// </summary>
public static class AgentProgram
{
    /// <summary>The program beside an installed <c>scits</c>. It is null in a checkout.</summary>
    public static string? Installed { get; } = FindInstalled();

    public static string BuildScript { get; } = Checkout.PathOf("daq-agent/build");

    public static async Task<string> EnsureAsync(CancellationToken cancel)
    {
        if (Installed is not null)
        {
            return Installed;
        }

        string printed = await SetUpScript.RunAsync([BuildScript], "The DAQ agent could not be built.", cancel);
        return printed.Trim();
    }

    private static string? FindInstalled()
    {
        string path = Path.Combine(AppContext.BaseDirectory, "scits-daq");
        return File.Exists(path) ? path : null;
    }
}
