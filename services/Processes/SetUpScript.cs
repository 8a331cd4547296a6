using System.Diagnostics;
using SciTS.Core;

namespace SciTS.Services.Processes;

/// <summary>
/// A script that installs something. It shares our terminal, to tell what it does and to let sudo ask for a password.
/// </summary>
internal static class SetUpScript
{
    /// <param name="problem">What the user is told if it fails.</param>
    /// <returns>Its output.</returns>
    public static async Task<string> RunAsync(string[] command, string problem, CancellationToken cancel)
    {
        using Process script = Process.Start(new ProcessStartInfo("bash", command) { RedirectStandardOutput = true })!;
        string output;

        // The script is interrupted and waited for, because a dpkg that is killed leaves apt unusable.
        await using (cancel.Register(() => Interrupt(script)))
        {
            output = await script.StandardOutput.ReadToEndAsync(CancellationToken.None);
            await script.WaitForExitAsync(CancellationToken.None);
        }

        cancel.ThrowIfCancellationRequested();
        if (script.ExitCode != 0)
        {
            throw new RunException(problem, "The lines above give the cause and the remedy.");
        }

        return output;
    }

    private static void Interrupt(Process script)
    {
        foreach (ProcessId process in ProcessId.Find(script.Id)?.Tree() ?? [])
        {
            process.Send(Signal.Interrupt);
        }
    }
}
