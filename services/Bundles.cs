using System.Collections.Concurrent;
using SciTS.Services.Processes;

namespace SciTS.Services;

/// <summary>
/// The servers' programs in the download cache. The script <c>setup/fetch</c> brings them and says where they are.
/// </summary>
public static class Bundles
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

        string[] fetch = [Path.Combine(AppContext.BaseDirectory, "setup/fetch"), .. missing];
        string output = await SetUpScript.RunAsync(fetch, "The servers could not be installed.", cancel);
        foreach ((string bundle, string folder) in missing.Zip(output.Split('\n')))
        {
            Folders[bundle] = folder;
        }
    }
}
