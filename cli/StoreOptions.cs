using System.CommandLine;
using SciTS.Client;
using SciTS.Core.Api;
using SciTS.Core.Servers;

namespace SciTS.Cli;

/// <summary>The options of every command that talks to a running store.</summary>
internal static class StoreOptions
{
    public static readonly Option<string> Url = Arguments.Text(
        "--url",
        "URL",
        $"The store. Default: SCITS_URL, or {StoreClient.DefaultUrl}."
    );
    public static readonly Option<string> TokenFile = Arguments.Text(
        "--token-file",
        "FILE",
        "A file with the store's token. Default: the value of SCITS_TOKEN."
    );

    public static StoreClient Connect(ParseResult parsed)
    {
        string url = parsed.GetValue(Url) ?? DefaultUrl();
        if (!url.Contains("://", StringComparison.Ordinal))
        {
            url = $"http://{url}";
        }

        var address = ServerAddress.Parse(url, "the store", HttpClients.Schemes, [HttpClients.CertificateOption]);
        return new StoreClient(address, Tokens.Read(parsed.GetValue(TokenFile), "SCITS_TOKEN"));
    }

    private static string DefaultUrl()
    {
        string? fromEnvironment = Environment.GetEnvironmentVariable("SCITS_URL");
        return string.IsNullOrEmpty(fromEnvironment) ? StoreClient.DefaultUrl : fromEnvironment;
    }
}
