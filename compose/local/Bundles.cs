using System.Collections.Concurrent;
using System.Diagnostics;
using SciTS.Core;
using SciTS.Local.Processes;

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

        // Asked as Ctrl-C would ask, and waited for: a dpkg that is killed leaves apt unusable.
        await using (cancel.Register(() => ProcessId.Find(fetch.Id)?.Tree().ForEach(process => process.Send(Signal.Interrupt))))
        {
            output = await fetch.StandardOutput.ReadToEndAsync(CancellationToken.None);
            await fetch.WaitForExitAsync(CancellationToken.None);
        }

        cancel.ThrowIfCancellationRequested();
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
