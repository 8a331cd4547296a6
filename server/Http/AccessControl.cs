using System.Buffers.Text;
using System.Net;
using System.Security.Cryptography;
using System.Text;
using Microsoft.AspNetCore.Http;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Server.Settings;

namespace SciTS.Server.Http;

/// <summary>Keeps out the web pages of other sites, and requests without the right token.</summary>
internal sealed class AccessControl
{
    private const int MinTokenLength = 12;

    private const string AdminTokenRemedy =
        "Put a third token, such as 'openssl rand -hex 24' prints, in the file that 'tokens.admin_file' names, "
        + $"or in {Tokens.AdminVariable}, and start 'scits serve' again.";

    // Hashes have one length, so comparing them tells nothing of the tokens' lengths.
    private readonly Dictionary<string, byte[]> tokenHashes = [];

    /// <exception cref="InputException">The settings would leave the store open.</exception>
    public AccessControl(ServeSettings settings)
    {
        Validate(settings);
        if (settings is { ReadToken: { } read, WriteToken: { } write })
        {
            tokenHashes[RequiredToken.ReadName] = Hash(read);
            tokenHashes[RequiredToken.WriteName] = Hash(write);
        }

        if (settings.AdminToken is { } admin)
        {
            tokenHashes[RequiredToken.AdminName] = Hash(admin);
        }
    }

    /// <exception cref="InputException">The settings would leave the store open.</exception>
    public static void Validate(ServeSettings settings)
    {
        if (FindProblem(settings.ReadToken, settings.WriteToken, settings.Listen) is { } problem)
        {
            throw new InputException(
                problem,
                "Put two different ones, such as 'openssl rand -hex 24' prints, "
                    + "in the files that 'tokens.read_file' and "
                    + $"'tokens.write_file' name, or in {Tokens.ReadVariable} and {Tokens.WriteVariable}."
            );
        }

        if (settings.AdminToken is not { } admin)
        {
            return;
        }

        bool isAnother = admin != settings.ReadToken && admin != settings.WriteToken;
        if (settings.WriteToken is null || !isAnother || admin.Length < MinTokenLength)
        {
            throw new InputException(
                "The admin token needs a read and a write token beside it, must differ from both, "
                    + $"and must have {MinTokenLength} characters or more.",
                AdminTokenRemedy
            );
        }
    }

    /// <exception cref="RefusedException">The request may not pass.</exception>
    public void Check(HttpContext context)
    {
        if (IsFromAnotherSite(context.Request))
        {
            throw new RefusedException(
                Refusal.OtherOrigin,
                "Web pages of other sites may not use this store.",
                "Send the request from a program."
            );
        }

        if (tokenHashes.Count == 0)
        {
            RequireLoopbackName(context.Request);
            return;
        }

        if (context.GetEndpoint()?.Metadata.GetMetadata<RequiredToken>() is not { } required)
        {
            return;
        }

        string needed = required.Accepted[0];
        if (!tokenHashes.ContainsKey(needed))
        {
            throw new RefusedException(
                Refusal.Unauthorized,
                "This needs the store's admin token, and the store has none.",
                AdminTokenRemedy
            );
        }

        byte[][] given = [.. TokensOf(context.Request).Select(Hash)];
        bool isAllowed = tokenHashes.Any(token =>
            required.Accepted.Contains(token.Key) && Contains(given, token.Value)
        );
        if (!isAllowed)
        {
            string has = given.Length == 0 ? "none" : "another";
            throw new RefusedException(
                Refusal.Unauthorized,
                $"This needs the store's {needed} token, and the request has {has}.",
                "Send it as 'Authorization: Bearer TOKEN', or as the password. "
                    + "The scits commands take SCITS_TOKEN or --token-file."
            );
        }
    }

    private static string? FindProblem(string? read, string? write, IPEndPoint listen)
    {
        if (read is null && write is null)
        {
            return IPAddress.IsLoopback(listen.Address)
                ? null
                : $"{listen} is not loopback, so it needs a read and a write token.";
        }

        if (read is null || write is null)
        {
            return "Only one of the read token and the write token is set.";
        }

        if (read == write)
        {
            return "The read token and the write token are the same, so every reader could write.";
        }

        if (read.Length < MinTokenLength || write.Length < MinTokenLength)
        {
            return $"A token has fewer than {MinTokenLength} characters, and could be guessed.";
        }

        return null;
    }

    private static byte[] Hash(string token) => SHA256.HashData(Encoding.UTF8.GetBytes(token));

    private static bool Contains(byte[][] hashes, byte[] wanted) =>
        hashes.Any(hash => CryptographicOperations.FixedTimeEquals(hash, wanted));

    // A site can point its own name at 127.0.0.1, and is then no other origin to the browser.
    private static void RequireLoopbackName(HttpRequest request)
    {
        string host = request.Host.Host;
        bool isLoopback =
            host.Equals("localhost", StringComparison.OrdinalIgnoreCase)
            || (IPAddress.TryParse(host, out IPAddress? address) && IPAddress.IsLoopback(address));
        if (request.Host.HasValue && !isLoopback)
        {
            throw new RefusedException(
                Refusal.OtherOrigin,
                "A store without tokens answers only to the names of loopback.",
                "Use 127.0.0.1 or localhost in the URL. Behind a proxy, set tokens."
            );
        }
    }

    private static bool IsFromAnotherSite(HttpRequest request)
    {
        if (request.Headers.Origin.Count > 0)
        {
            // The schemes are not compared, because they differ behind a proxy that ends TLS.
            string[] parts = request.Headers.Origin.ToString().Split("://", 2);
            return parts.Length != 2 || !parts[1].Equals(request.Host.Value, StringComparison.OrdinalIgnoreCase);
        }

        // Following a link shows the answer to the user, and not to the page that had the link.
        bool isLink = HttpMethods.IsGet(request.Method) && request.Headers["Sec-Fetch-Dest"] == "document";
        bool isCrossOrigin = request.Headers["Sec-Fetch-Site"].ToString() is "cross-site" or "same-site";
        return isCrossOrigin && !isLink;
    }

    // These are all the places in which a client of some InfluxDB puts its secret.
    private static IEnumerable<string> TokensOf(HttpRequest request)
    {
        if (request.Query["p"] is [{ } password])
        {
            yield return password;
        }

        if (
            request.Headers.Authorization.ToString().Split(' ', 2, StringSplitOptions.TrimEntries)
            is not [var scheme, var secret]
        )
        {
            yield break;
        }

        if (scheme.Equals("Basic", StringComparison.OrdinalIgnoreCase) && Base64.IsValid(secret))
        {
            secret = Encoding.UTF8.GetString(Convert.FromBase64String(secret));
        }

        // It is either the token, or USER:TOKEN.
        yield return secret;
        yield return secret[(secret.IndexOf(':') + 1)..];
    }
}
