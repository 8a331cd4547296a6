using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.OpcUa.Protocol;

/// <summary>
/// Finds the C library and the simulator: beside an installed program, or in a checkout, where they are built when
/// first needed.
/// </summary>
public static class NativeParts
{
    private static readonly string Installed = Environment.GetEnvironmentVariable("SCITS_OPCUA_DIR")
        ?? Path.Combine(AppContext.BaseDirectory, "opcua");

    private static volatile bool isBuilt;

    public static string PathOf(string file) =>
        Path.Combine(Directory.Exists(Installed) ? Installed : Checkout.PathOf("artifacts/opcua"), file);

    public static async Task EnsureAsync(CancellationToken cancel)
    {
        string script = Checkout.PathOf("tools/build-opcua");
        if (isBuilt || Directory.Exists(Installed))
        {
            return;
        }

        if (!File.Exists(script))
        {
            throw new RunException(
                $"This SciTS was installed without its OPC UA library: {Installed} is missing.",
                "Install it again, with 'make install' or from a package."
            );
        }

        // It shares our terminal, to tell what it does and to let sudo ask for a password.
        using Process build = Process.Start("bash", [script]);
        await build.WaitForExitAsync(cancel);
        if (build.ExitCode != 0)
        {
            throw new RunException(
                "The OPC UA library could not be built.",
                "The lines above give the cause and the remedy."
            );
        }

        isBuilt = true;
    }
}
