using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Security;

/// <summary>Opens sessions with exactly the security that the settings ask for, and says why when it cannot.</summary>
internal sealed class Connector(ServerAccess access, string dataFolder)
{
    private readonly RequestSizes sizes = new();
    private readonly TrustList trusted = new(dataFolder);
    private int unclearResumptions;

    public ServerAccess Access { get; } = access;

    /// <summary>Of the last session, such as "sign-and-encrypt (Basic256Sha256)".</summary>
    public string Security { get; private set; } = "";

    /// <summary>Of a session that failed before it had the subscriptions. It serves as the next new one, because a PLC has few.</summary>
    public byte[] SpareTicket { get; set; } = [];

    /// <summary>Whether trying again soon might lock the account.</summary>
    public static bool IsAboutLogin(uint status) =>
        status
            is StatusCodes.BadUserAccessDenied
                or StatusCodes.BadIdentityTokenInvalid
                or StatusCodes.BadIdentityTokenRejected
                or StatusCodes.BadUserSignatureInvalid;

    public static ServerCertificate CertificateOf(Endpoint endpoint)
    {
        try
        {
            return ServerCertificate.Read(endpoint.Certificate);
        }
        catch (CryptographicException)
        {
            throw Refusal("the server shows no certificate that can be read", "Give it one.");
        }
    }

    /// <param name="ticket">Of a session to go on with, if the server still has it. Empty for a new one.</param>
    /// <exception cref="ConnectionException">With a remedy.</exception>
    public async Task<Session> ConnectAsync(byte[] ticket, CancellationToken cancel)
    {
        Endpoint endpoint = Choose(await DiscoverAsync(cancel));
        (ConnectionOptions options, Identity? identity) = Prepare(endpoint);
        Connection? resumed = ticket.Length > 0 ? await TryResumeAsync(options with { SessionTicket = ticket }, cancel) : null;
        Connection? spare =
            resumed is null && SpareTicket.Length > 0 ? await TryResumeAsync(options with { SessionTicket = SpareTicket }, cancel) : null;
        Session session;
        try
        {
            session = new Session(resumed ?? spare ?? await Connection.OpenAsync(options, cancel), sizes, resumed is not null);
        }
        catch (ConnectionException error)
        {
            throw Explain(error, endpoint, identity);
        }

        (Security, unclearResumptions) = (endpoint.Security, 0);
        return session;
    }

    public async Task<Endpoint[]> DiscoverAsync(CancellationToken cancel)
    {
        var url = new Uri(Access.Url);
        try
        {
            // open62541 would block on it, and not say that the name is at fault.
            _ = url.HostNameType == UriHostNameType.Dns ? await Dns.GetHostAddressesAsync(url.IdnHost, cancel) : [];
            return await Endpoint.DiscoverAsync(Access.Url, Access.Timeout, cancel);
        }
        catch (SocketException)
        {
            throw Refusal($"the host '{url.Host}' is not known", "Check its spelling, or give its IP address.");
        }
        catch (Exception error) when (error is ConnectionException or ServiceException)
        {
            throw new ConnectionException(
                StatusCodes.BadConnectionRejected,
                error is ConnectionException { Status: StatusCodes.BadConnectionRejected }
                    ? $"nothing answers at {Access.Url}"
                    : $"no OPC UA server answers at {Access.Url}: {error.Message}",
                "Check the address and the port, the cable and the firewall, and that the OPC UA server is switched on."
            );
        }
    }

    private static ConnectionException Refusal(string problem, string remedy) => new(StatusCodes.BadConnectionRejected, problem, remedy);

    private static bool IsAboutLink(uint status) =>
        status
            is StatusCodes.BadConnectionRejected
                or StatusCodes.BadConnectionClosed
                or StatusCodes.BadSecureChannelClosed
                or StatusCodes.BadNotConnected
                or StatusCodes.BadTimeout;

    private static string PolicyOf(Login login, Endpoint endpoint) => login.Policy.Length > 0 ? login.Policy : endpoint.Policy;

    private static string Listed(IEnumerable<string> offers) => Printable.Of(string.Join(", ", offers.Distinct().DefaultIfEmpty("nothing")));

    // A link that fails just now must not cost the session, and a server that hangs up on every attempt must not keep us out.
    private async Task<Connection?> TryResumeAsync(ConnectionOptions options, CancellationToken cancel)
    {
        try
        {
            return await Connection.OpenAsync(options, cancel);
        }
        catch (ConnectionException error) when (!IsAboutLink(error.Status) || ++unclearResumptions > 2)
        {
            return null;
        }
    }

    /// <returns>The endpoint, with only the login that is to be used.</returns>
    private Endpoint Choose(Endpoint[] offered)
    {
        IReadOnlyList<string> policies =
            Access.Mode == SecurityMode.None ? [Endpoint.NoPolicy]
            : Access.Policy is null ? Endpoint.Policies
            : [Access.Policy];
        Endpoint[] secure = [.. policies.SelectMany(policy => offered.Where(endpoint => endpoint.Mode == Access.Mode && endpoint.Policy == policy))];
        if (secure.Length == 0)
        {
            throw Refusal(
                $"the server does not offer {Endpoint.NameOf(Access.Mode)}{(Access.Mode == SecurityMode.None ? "" : $" with {string.Join(" or ", policies)}")}, "
                    + $"but {Listed(offered.Select(endpoint => endpoint.Security))}",
                "Switch that on in the server, or name one of those as 'security'. The bridge never falls back to less by itself."
            );
        }

        LoginKind kind =
            Access.UserCertificate is not null ? LoginKind.Certificate
            : Access.User is not null ? LoginKind.Password
            : LoginKind.Anonymous;
        Endpoint[] logins =
        [
            .. secure.SelectMany(endpoint => endpoint.Logins.Where(login => login.Kind == kind).Select(login => endpoint with { Logins = [login] })),
        ];
        if (logins.Length == 0)
        {
            throw Refusal(
                $"the server takes no {kind.ToString().ToLowerInvariant()} login, but {Listed(secure.SelectMany(endpoint => endpoint.Logins).Select(login => $"{login.Kind}".ToLowerInvariant()))}",
                "Give 'user' and 'password_file' for a password, 'user_certificate' and 'user_key' for a certificate, or neither to be anonymous."
            );
        }

        // An anonymous login has nothing to protect, whichever policy the server names for it.
        return kind == LoginKind.Anonymous
            ? logins[0] with
            {
                Logins = [logins[0].Logins[0] with { Policy = Endpoint.NoPolicy }],
            }
            : Array.Find(logins, endpoint => Endpoint.Policies.Contains(PolicyOf(endpoint.Logins[0], endpoint))) ?? ChooseUnprotected(logins, kind);
    }

    private Endpoint ChooseUnprotected(Endpoint[] logins, LoginKind kind) =>
        Array.Find(logins, endpoint => kind == LoginKind.Password && PolicyOf(endpoint.Logins[0], endpoint) == Endpoint.NoPolicy) switch
        {
            null => throw Refusal(
                $"the server protects the login only with {Listed(logins.Select(endpoint => PolicyOf(endpoint.Logins[0], endpoint)))}",
                $"Switch one of {string.Join(", ", Endpoint.Policies)} on in the server."
            ),
            var plain when Access.Mode == SecurityMode.SignAndEncrypt || Access.AllowsPlainPassword => plain,
            _ => throw Refusal(
                "the server wants the password in plain text",
                "Use 'security: sign-and-encrypt', or accept that anybody on the network can read it, with 'plain_password: true'."
            ),
        };

    private (ConnectionOptions, Identity?) Prepare(Endpoint endpoint)
    {
        try
        {
            Identity? identity = null;
            if (endpoint.Mode != SecurityMode.None || PolicyOf(endpoint.Logins[0], endpoint) != Endpoint.NoPolicy)
            {
                identity = Identity.Keep(BridgeFolders.Certificates(dataFolder), "client");
                RequireTrust(CertificateOf(endpoint));

                // open62541 takes no chain.
                endpoint = endpoint with { Certificate = CertificateOf(endpoint).Encoded };
            }

            var options = new ConnectionOptions(Access.Url, endpoint.Encode(), identity?.Uri ?? "urn:scits:client", Access.Timeout)
            {
                SessionTimeout = Access.SessionTimeout,
                Application = identity?.Keys,
                User = Access.User ?? "",
                Password = Access.ReadPassword(),
                UserKeys = Access.UserCertificate is { } certificate ? Identity.ReadKeys(certificate, Access.UserKey!) : null,
            };
            return (options, identity);
        }
        catch (InputException error)
        {
            throw Refusal(error.Problem.TrimEnd('.'), error.Remedy);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw Refusal(error.Message.TrimEnd('.'), "Check that folder's permissions and its free space.");
        }
    }

    private void RequireTrust(ServerCertificate certificate)
    {
        if (!trusted.Has(certificate))
        {
            throw Refusal(
                $"the server's certificate {(trusted.All.Any(known => known.Certificate.Subject == certificate.Subject) ? "has CHANGED, and " : "")}is not trusted: {certificate}",
                $"Compare it with the one that the server shows, and then run: {trusted.CommandFor(Access.Url, certificate)}"
            );
        }
    }

    private ConnectionException Explain(ConnectionException error, Endpoint endpoint, Identity? identity)
    {
        string status = StatusCodes.NameOf(error.Status);
        bool isAboutCertificate =
            error.Status
            is (>= StatusCodes.BadCertificateInvalid and <= StatusCodes.BadCertificateIssuerRevoked)
                or StatusCodes.BadConnectionClosed
                or StatusCodes.BadSecureChannelClosed;
        (string problem, string remedy) = error.Status switch
        {
            _ when IsAboutLogin(error.Status) => (
                $"the server refuses the login{(Access.User is null ? "" : $" of '{Access.User}'")} ({status})",
                "Check the user and the password or certificate, and that the server knows them."
            ),
            StatusCodes.BadTooManySessions => (
                $"the server has no session left ({status})",
                "Close another client, or wait until an abandoned session has timed out."
            ),
            StatusCodes.BadCertificateInvalid
                when endpoint.Mode != SecurityMode.None && CertificateOf(endpoint).Encoded.Length < endpoint.Certificate.Length => (
                "the server sends its whole certificate chain, with which open62541 1.4 opens no session",
                "Have it send only its own certificate, or give it a self-signed one."
            ),
            _ when isAboutCertificate && endpoint.Mode != SecurityMode.None => (
                $"the server refuses our certificate, or the secure channel ({status})",
                $"Have the server trust {identity!.CertificateFile}, whose SHA-1 is {ServerCertificate.Read(identity.Keys.Certificate).Thumbprint}, and check its clock."
            ),
            _ => ($"no session can be opened: {Printable.Of(error.Message)}", "Look in the server's log."),
        };
        return new ConnectionException(error.Status, problem, remedy);
    }
}
