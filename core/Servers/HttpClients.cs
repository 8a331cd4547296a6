using System.Net.Http.Headers;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text;

namespace SciTS.Core.Servers;

/// <summary>Makes the HTTP client for a server, with its login and the certificates that it is trusted by.</summary>
public static class HttpClients
{
    /// <summary>The URL option that names a PEM file to trust instead of the system's authorities.</summary>
    public const string CertificateOption = "ca";

    public static readonly string[] Schemes = ["http", "https"];

    /// <summary>The client has no time limit of its own: callers pass a token.</summary>
    public static HttpClient For(ServerAddress address)
    {
        // A proxy would be measured with the server, and a redirect could carry the login elsewhere.
        var handler = new SocketsHttpHandler
        {
            UseProxy = false,
            AllowAutoRedirect = false,
            UseCookies = false,
        };
        if (address.Options.TryGetValue(CertificateOption, out string? file))
        {
            handler.SslOptions.CertificateChainPolicy = TrustOnly(file);
        }

        var client = new HttpClient(handler)
        {
            BaseAddress = new Uri(address.Endpoint.AbsoluteUri.TrimEnd('/') + "/"),
            Timeout = Timeout.InfiniteTimeSpan,
        };
        if (address.User is not null || address.Password is not null)
        {
            client.DefaultRequestHeaders.Authorization = new AuthenticationHeaderValue(
                "Basic",
                Convert.ToBase64String(Encoding.UTF8.GetBytes($"{address.User}:{address.Password}"))
            );
        }

        return client;
    }

    public static X509ChainPolicy TrustOnly(string file)
    {
        const string Remedy =
            $"Set the option '{CertificateOption}' to a PEM file with the certificate that signed the server's.";
        var policy = new X509ChainPolicy
        {
            TrustMode = X509ChainTrustMode.CustomRootTrust,
            RevocationMode = X509RevocationMode.NoCheck,
        };
        try
        {
            policy.CustomTrustStore.ImportFromPemFile(file);
        }
        catch (Exception error)
            when (error is IOException or UnauthorizedAccessException or CryptographicException or ArgumentException)
        {
            throw new InputException($"The certificate file '{file}' cannot be read: {error.Message}", Remedy);
        }

        if (policy.CustomTrustStore.Count > 0)
        {
            return policy;
        }

        throw new InputException($"{file} holds no PEM certificate.", Remedy);
    }
}
