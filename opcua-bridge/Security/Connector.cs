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
    private const int MaxUnclearResumptions = 2;

    private readonly RequestSizes sizes = new();
    private readonly TrustList trusted = new(dataFolder);
    private int unclearResumptions;

    public ServerAccess Access { get; } = access;

    /// <summary>The security of the last session, such as "sign-and-encrypt (Basic256Sha256)".</summary>
    public string Security { get; private set; } = "";

    /// <summary>
    /// The ticket of a session that failed before it had the subscriptions. It serves as the next new one, because a
    /// PLC has few.
    /// </summary>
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
            throw ConnectionException.Refusal("the server shows no certificate that can be read", "Give it one.");
        }
    }

    /// <param name="ticket">Of a session to go on with, if the server still has it. Empty for a new one.</param>
    /// <exception cref="ConnectionException">With a remedy.</exception>
    public async Task<Session> ConnectAsync(byte[] ticket, CancellationToken cancel)
    {
        Endpoint endpoint = EndpointChoice.Choose(Access, await DiscoverAsync(cancel));
        Handshake handshake = Prepare(endpoint);
        Session? session = await TryResumeAsync(handshake, ticket, isResumed: true, cancel);
        session ??= await TryResumeAsync(handshake, SpareTicket, isResumed: false, cancel);
        try
        {
            session ??= await OpenAsync(handshake, earlier: null, isResumed: false, cancel);
        }
        catch (ConnectionException error)
        {
            throw Explain(error, endpoint, handshake.Identity);
        }

        Security = endpoint.Security;
        unclearResumptions = 0;
        return session;
    }

    public async Task<Endpoint[]> DiscoverAsync(CancellationToken cancel)
    {
        var url = new Uri(Access.Url);
        try
        {
            // open62541 would block while it looks the name up, and not say that the name is at fault.
            if (url.HostNameType == UriHostNameType.Dns)
            {
                await Dns.GetHostAddressesAsync(url.IdnHost, cancel);
            }

            return await Endpoint.DiscoverAsync(Access.Url, Access.Timeout, cancel);
        }
        catch (SocketException)
        {
            throw ConnectionException.Refusal(
                $"the host '{url.Host}' is not known",
                "Check its spelling, or give its IP address."
            );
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

    private static bool IsAboutLink(uint status) =>
        status
            is StatusCodes.BadConnectionRejected
                or StatusCodes.BadConnectionClosed
                or StatusCodes.BadSecureChannelClosed
                or StatusCodes.BadNotConnected
                or StatusCodes.BadTimeout;

    // A link that fails just now must not cost the session, and a server that hangs up on every attempt must not keep
    // us out.
    private async Task<Session?> TryResumeAsync(
        Handshake handshake,
        byte[] ticket,
        bool isResumed,
        CancellationToken cancel
    )
    {
        try
        {
            if (ticket.Length == 0)
            {
                return null;
            }

            return await OpenAsync(handshake, SessionTicket.Decode(ticket), isResumed, cancel);
        }
        catch (ConnectionException error) when (IsAboutLink(error.Status))
        {
            unclearResumptions++;
            if (unclearResumptions <= MaxUnclearResumptions)
            {
                throw;
            }

            return null;
        }
        catch (ConnectionException)
        {
            return null;
        }
    }

    private async Task<Session> OpenAsync(
        Handshake handshake,
        SessionTicket? earlier,
        bool isResumed,
        CancellationToken cancel
    )
    {
        Connection connection = await Connection.OpenAsync(handshake.Channel, cancel);
        try
        {
            return new Session(connection, await handshake.RunAsync(connection, earlier), sizes, isResumed);
        }
        catch
        {
            connection.Dispose();
            throw;
        }
    }

    private Handshake Prepare(Endpoint endpoint)
    {
        try
        {
            Identity? identity = null;
            if (endpoint.Mode != SecurityMode.None || endpoint.PolicyOf(endpoint.Logins[0]) != Endpoint.NoPolicy)
            {
                identity = Identity.Keep(BridgeFolders.Certificates(dataFolder), "client");
                ServerCertificate leaf = CertificateOf(endpoint);
                RequireTrust(leaf);
                endpoint = endpoint with { Certificate = leaf.Encoded };
            }

            return new Handshake(Access, endpoint, identity);
        }
        catch (InputException error)
        {
            throw ConnectionException.Refusal(error.Problem.TrimEnd('.'), error.Remedy);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw ConnectionException.Refusal(
                error.Message.TrimEnd('.'),
                "Check that folder's permissions and its free space."
            );
        }
    }

    private void RequireTrust(ServerCertificate certificate)
    {
        if (!trusted.Has(certificate))
        {
            bool hasChanged = trusted.All.Any(known => known.Certificate.Subject == certificate.Subject);
            string verdict = hasChanged ? "has CHANGED, and is not trusted" : "is not trusted";
            throw ConnectionException.Refusal(
                $"the server's certificate {verdict}: {certificate}",
                "Compare it with the one that the server shows, and then run: "
                    + $"{trusted.CommandFor(Access.Url, certificate)}"
            );
        }
    }

    private ConnectionException Explain(ConnectionException error, Endpoint endpoint, Identity? identity)
    {
        if (error.Remedy.Length > 0)
        {
            return error;
        }

        string status = StatusCodes.NameOf(error.Status);
        bool isAboutCertificate =
            error.Status
            is (>= StatusCodes.BadCertificateInvalid and <= StatusCodes.BadCertificateIssuerRevoked)
                or StatusCodes.BadConnectionClosed
                or StatusCodes.BadSecureChannelClosed;
        string ofUser = Access.User is null ? "" : $" of '{Access.User}'";
        (string problem, string remedy) = error.Status switch
        {
            _ when IsAboutLogin(error.Status) => (
                $"the server refuses the login{ofUser} ({status})",
                "Check the user and the password or certificate, and that the server knows them."
            ),
            StatusCodes.BadTooManySessions => (
                $"the server has no session left ({status})",
                "Close another client, or wait until an abandoned session has timed out."
            ),
            _ when isAboutCertificate && endpoint.Mode != SecurityMode.None => (
                $"the server refuses our certificate, or the secure channel ({status})",
                $"Have the server trust {identity!.CertificateFile}, whose SHA-1 is "
                    + $"{ServerCertificate.Read(identity.Keys.Certificate).Thumbprint}, and check its clock."
            ),
            _ => ($"no session can be opened: {Printable.Escape(error.Message)}", "Look in the server's log."),
        };
        return new ConnectionException(error.Status, problem, remedy);
    }
}
