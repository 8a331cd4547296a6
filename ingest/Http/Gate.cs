using System.Net;
using System.Security.Cryptography;
using System.Text;
using Microsoft.AspNetCore.Http;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Http;

/// <summary>What a route needs. It is the route's metadata.</summary>
internal sealed record Access(bool ForReaders, bool ForWriters)
{
    public static readonly Access Read = new(true, false);
    public static readonly Access Write = new(false, true);
    public static readonly Access Either = new(true, true);
}

/// <summary>Keeps out other sites' web pages, and requests without the right token.</summary>
internal sealed class Gate
{
    private readonly byte[]? read;
    private readonly byte[]? write;

    /// <exception cref="InputException">The settings would leave the store open to the network.</exception>
    public Gate(ServeSettings settings)
    {
        const string Remedy =
            "Put two different ones, such as 'openssl rand -hex 24' prints, "
            + "in the files that 'tokens.read_file' and 'tokens.write_file' name, "
            + $"or in {Tokens.ReadVariable} and {Tokens.WriteVariable}.";
        string?[] tokens = [settings.ReadToken, settings.WriteToken];
        string? problem = tokens switch
        {
            [null, null] => IPAddress.IsLoopback(settings.Listen.Address)
                ? null
                : $"{settings.Listen} is not loopback, so it needs a read and a write token.",
            [null, _] or [_, null] => "Only one of the read token and the write token is set.",
            _ when tokens[0] == tokens[1] =>
                "The read token and the write token are the same, so every reader could write.",
            _ => tokens.Any(token => token!.Length < 12)
                ? "A token has fewer than 12 characters, and could be guessed."
                : null,
        };
        (read, write) = problem is null
            ? (Hash(settings.ReadToken), Hash(settings.WriteToken))
            : throw new InputException(problem, Remedy);
    }

    /// <exception cref="RefusedException">It may not pass.</exception>
    public void Check(HttpContext context)
    {
        HttpRequest request = context.Request;
        if (IsFromAnotherSite(request))
        {
            throw new RefusedException(
                Refusal.OtherOrigin,
                "Web pages of other sites may not use this store.",
                "Send the request from a program."
            );
        }

        // A site can point its own name at 127.0.0.1, and is then no other origin to the browser.
        if (read is null && request.Host.HasValue && !IsLoopbackName(request.Host.Host))
        {
            throw new RefusedException(
                Refusal.OtherOrigin,
                "A store without tokens answers only to the names of loopback.",
                "Use 127.0.0.1 or localhost in the URL. Behind a proxy, set tokens."
            );
        }

        if (read is not null && context.GetEndpoint()?.Metadata.GetMetadata<Access>() is { } access)
        {
            byte[][] given = [.. TokensOf(request).Select(token => Hash(token)!)];
            bool Has(byte[]? token) => given.Any(one => CryptographicOperations.FixedTimeEquals(one, token));
            if (!(access.ForReaders && Has(read)) && !(access.ForWriters && Has(write)))
            {
                throw new RefusedException(
                    Refusal.Unauthorized,
                    $"This needs the store's {(access.ForWriters ? "write" : "read")} token, "
                        + $"and the request has {(given.Length == 0 ? "none" : "another")}.",
                    "Send it as 'Authorization: Bearer TOKEN', or as the password. "
                        + "The scits commands take SCITS_TOKEN or --token-file."
                );
            }
        }
    }

    private static byte[]? Hash(string? token) => token is null ? null : SHA256.HashData(Encoding.UTF8.GetBytes(token));

    private static bool IsLoopbackName(string host) =>
        host.Equals("localhost", StringComparison.OrdinalIgnoreCase)
        || (IPAddress.TryParse(host, out IPAddress? address) && IPAddress.IsLoopback(address));

    private static bool IsFromAnotherSite(HttpRequest request)
    {
        if (request.Headers.Origin is { Count: > 0 } origin)
        {
            // Behind a proxy that ends TLS, the schemes differ.
            return $"{origin}".Split("://", 2) is not [_, var authority]
                || !authority.Equals(request.Host.Value, StringComparison.OrdinalIgnoreCase);
        }

        // Following a link shows the answer to the user, and not to the page that had the link.
        bool isLink = HttpMethods.IsGet(request.Method) && request.Headers["Sec-Fetch-Dest"] == "document";
        return $"{request.Headers["Sec-Fetch-Site"]}" is "cross-site" or "same-site" && !isLink;
    }

    // Every place in which a client of some InfluxDB puts its secret.
    private static IEnumerable<string> TokensOf(HttpRequest request)
    {
        if (request.Query["p"] is [{ } password])
        {
            yield return password;
        }

        if (
            $"{request.Headers.Authorization}".Split(' ', 2, StringSplitOptions.TrimEntries) is [var scheme, var secret]
        )
        {
            byte[] decoded = new byte[secret.Length];
            bool isBasic = scheme.Equals("Basic", StringComparison.OrdinalIgnoreCase);
            string text =
                isBasic && Convert.TryFromBase64String(secret, decoded, out int length)
                    ? Encoding.UTF8.GetString(decoded, 0, length)
                    : secret;
            yield return text;
            yield return text[(text.IndexOf(':') + 1)..];
        }
    }
}
