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
        string url = parsed.GetValue(Url)
            ?? (Environment.GetEnvironmentVariable("SCITS_URL") is { Length: > 0 } set ? set : StoreClient.DefaultUrl);
        return new StoreClient(
            ServerAddress.Parse(
                url.Contains("://", StringComparison.Ordinal) ? url : $"http://{url}",
                "the store",
                HttpClients.Schemes,
                [HttpClients.CertificateOption]
            ),
            Tokens.Read(parsed.GetValue(TokenFile), "SCITS_TOKEN")
        );
    }
}
