using System.Collections.Concurrent;
using System.Diagnostics;
using SciTS.Core;

namespace SciTS.Local;

/// <summary>The servers' programs in the download cache. The script <c>setup/fetch</c> brings them and says where they are.</summary>
internal static class Bundles
{
    private static readonly ConcurrentDictionary<string, string> Folders = [];

    public static string FolderOf(string fetchedBundle) => Folders[fetchedBundle];

    public static async Task FetchAsync(IEnumerable<string> bundles, CancellationToken cancel)
    {
        string[] missing = [.. bundles.Distinct().Where(bundle => !Folders.ContainsKey(bundle))];
        if (missing.Length == 0)
        {
            return;
        }

        // It shares our terminal, to tell what it does and to let sudo ask for a password.
        var start = new ProcessStartInfo("bash", [Path.Combine(AppContext.BaseDirectory, "setup/fetch"), .. missing])
        {
            RedirectStandardOutput = true,
        };
        using Process fetch = Process.Start(start)!;
        string output;
        await using (cancel.Register(() => fetch.Kill(entireProcessTree: true)))
        {
            output = await fetch.StandardOutput.ReadToEndAsync(cancel);
            await fetch.WaitForExitAsync(cancel);
        }

        if (fetch.ExitCode != 0)
        {
            throw new RunException("The servers could not be installed.", "The lines above give the cause and the remedy.");
        }

        foreach ((string bundle, string folder) in missing.Zip(output.Split('\n')))
        {
            Folders[bundle] = folder;
        }
    }
}
