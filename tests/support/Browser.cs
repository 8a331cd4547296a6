using System.Diagnostics;
using AngleSharp.Dom;
using AngleSharp.Html.Parser;
using SciTS.Services;

namespace SciTS.TestSupport;

public static class Browser
{
    public static async Task<string> ProgramAsync()
    {
        await Bundles.FetchAsync(["browser"], default);
        return Path.Combine(Bundles.FolderOf("browser"), "browser");
    }

    /// <summary>Opens a page in a real Chromium, and gives its title once its scripts have run.</summary>
    public static async Task<string?> TitleAsync(TempFolder folder, string url, params string[] options)
    {
        using Process browser = Process.Start(
            new ProcessStartInfo(
                await ProgramAsync(),
                [$"--user-data-dir={folder[$"profile-{Guid.NewGuid()}"]}", .. options, "--dump-dom", url]
            )
            {
                RedirectStandardOutput = true,
                RedirectStandardError = true,
            }
        )!;
        Task<string> log = browser.StandardError.ReadToEndAsync();
        using IDocument page = new HtmlParser().ParseDocument(await browser.StandardOutput.ReadToEndAsync());
        await browser.WaitForExitAsync();
        Assert.True(browser.ExitCode == 0, await log);
        return page.Title;
    }
}
