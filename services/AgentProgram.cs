using SciTS.Core.Files;
using SciTS.Services.Processes;

namespace SciTS.Services;

/// <summary>
/// Finds <c>scits-daq</c>: beside an installed program, or in a checkout, where a script builds it when it is missing
/// or stale.
/// </summary>
public static class AgentProgram
{
    public static string? Installed { get; } =
        Path.Combine(AppContext.BaseDirectory, "scits-daq") is var path && File.Exists(path) ? path : null;

    public static string BuildScript { get; } = Checkout.PathOf("daq-agent/build");

    public static async Task<string> EnsureAsync(CancellationToken cancel) =>
        Installed ?? (await SetUpScript.RunAsync([BuildScript], "The DAQ agent could not be built.", cancel)).Trim();
}
