using System.Text.RegularExpressions;
using SciTS.Core.Servers;

namespace SciTS.TestSupport;

/// <summary><c>scits serve</c> through the launcher, on a free port. Disposing it is a kill -9.</summary>
public sealed partial class ServeProcess(CliProcess cli, string url) : IDisposable
{
    public CliProcess Cli { get; } = cli;

    public string Url { get; } = url;

    public HttpClient Http { get; } = HttpClients.For(new ServerAddress { Endpoint = new Uri(url) });

    /// <summary>Its data is in the folder's "store".</summary>
    public static async Task<ServeProcess> StartAsync(TempFolder folder, params string[] arguments)
    {
        var cli = new CliProcess(
            folder,
            [
                "serve",
                "--data-dir",
                folder["store"],
                .. arguments.Contains("--listen") ? arguments : [.. arguments, "--listen", "127.0.0.1:0"],
            ]
        );
        await Wait.UntilAsync(
            () => Ready().IsMatch(cli.Errors) || cli.Errors.Contains("error:", StringComparison.Ordinal),
            "the store is ready"
        );
        Assert.Matches(Ready(), cli.Errors);
        return new ServeProcess(cli, Ready().Match(cli.Errors).Groups[1].Value);
    }

    public void Dispose()
    {
        Cli.Dispose();
        Http.Dispose();
    }

    [GeneratedRegex(@"Ready at (\S+),")]
    private static partial Regex Ready();
}
