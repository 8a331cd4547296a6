using System.Security.Cryptography;
using System.Text;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Security;

/// <summary>Creates and activates a session on an open channel, as OPC UA Part 4 lays down.</summary>
/// <param name="endpoint">
/// With the one login to be used. Where its certificate is needed, that is a trusted leaf.
/// </param>
/// <param name="identity">Null where nothing is signed or encrypted.</param>
internal sealed class Handshake(ServerAccess access, Endpoint endpoint, Identity? identity)
{
    private const string ApplicationName = "SciTS";
    private const int ClientApplication = 1;
    private const int NonceLength = 32;
    private const uint AnonymousIdentityToken = 321;
    private const uint UserNameIdentityToken = 324;
    private const uint X509IdentityToken = 327;

    private readonly Login login = endpoint.Logins[0];
    private readonly SecurityPolicy? loginPolicy = SecurityPolicy.Named(endpoint.PolicyOf(endpoint.Logins[0]));
    private readonly SecurityPolicy? channelPolicy = SecurityPolicy.Named(endpoint.Policy);
    private readonly byte[] password = Encoding.UTF8.GetBytes(access.ReadPassword());

    private readonly KeyPair? userKeys = access.UserCertificate is null
        ? null
        : Identity.ReadKeys(access.UserCertificate, access.UserKey!);

    public Identity? Identity => identity;

    public ConnectionOptions Channel => new(access.Url, endpoint.Encode(), access.Timeout, identity?.Keys);

    /// <param name="earlier">The session to go on with, or null for a new one.</param>
    /// <exception cref="ConnectionException">
    /// The server refused, or did not prove that it is the trusted one.
    /// </exception>
    public async Task<SessionTicket> RunAsync(Connection connection, SessionTicket? earlier)
    {
        try
        {
            return await ActivateAsync(connection, earlier ?? await CreateAsync(connection));
        }
        catch (ServiceException refusal)
        {
            // A PLC has few sessions, and a refused login would hold one until it times out.
            if (earlier is null && connection.AuthenticationToken != NodeId.Standard(0))
            {
                await connection.CloseSessionAsync();
            }

            throw new ConnectionException(refusal.Status, refusal.Message);
        }
        catch (CryptographicException error)
        {
            throw new ConnectionException(
                StatusCodes.BadCertificateInvalid,
                $"the login cannot be protected: {error.Message.TrimEnd('.')}",
                "Give the server a certificate with an RSA key of 2048 bits or more."
            );
        }
    }

    private async Task<SessionTicket> CreateAsync(Connection connection)
    {
        byte[] nonce = RandomNumberGenerator.GetBytes(NonceLength);
        byte[] certificate = channelPolicy is null ? [] : identity!.Keys.Certificate;
        using Reply reply = await connection.CallAsync(Service.CreateSession, request =>
        {
            WriteApplicationDescription(request);
            request.Text("").Text(endpoint.Url).Text(ApplicationName).Bytes(nonce).Bytes(certificate);
            request.Write(access.SessionTimeout.TotalMilliseconds).Write(int.MaxValue);
        });

        var ticket = SessionTicket.Read(reply.Body);
        byte[] signature = ReadServerSignature(reply.Body);
        if (channelPolicy?.Signature.Verify([.. certificate, .. nonce], signature, endpoint.Certificate) == false)
        {
            throw new ConnectionException(
                StatusCodes.BadCertificateInvalid,
                "the server did not sign the session with the key of its trusted certificate",
                "Check that the address leads to the right server, and look in its log."
            );
        }

        return ticket;
    }

    private void WriteApplicationDescription(UaWriter request)
    {
        const byte HasText = 2;
        request.Text(identity?.Uri ?? "urn:scits:client").Text("urn:scits").Write(HasText).Text(ApplicationName);
        request.Write(ClientApplication).Text("").Text("").Write(0);
    }

    // The certificate in the response is passed over: it may be a chain, and the signature is what proves the key.
    private static byte[] ReadServerSignature(UaReader response)
    {
        response.Skip(BuiltIn.ByteString);
        response.Array(Endpoint.Read);
        response.Array(softwareCertificate => (softwareCertificate.Bytes(), softwareCertificate.Bytes()));
        response.Skip(BuiltIn.String);
        return [.. response.Bytes()];
    }

    private async Task<SessionTicket> ActivateAsync(Connection connection, SessionTicket ticket)
    {
        connection.AuthenticationToken = ticket.AuthenticationToken;
        byte[] challenge = [.. endpoint.Certificate, .. ticket.ServerNonce];
        using Reply reply = await connection.CallAsync(Service.ActivateSession, request =>
        {
            WriteSignature(request, challenge, channelPolicy, identity?.Keys);

            // There are no software certificates, and no preferred locales.
            request.Write(0).Write(0);
            WriteIdentityToken(request, ticket.ServerNonce);
            WriteSignature(request, challenge, loginPolicy, userKeys);
        });

        return ticket with
        {
            ServerNonce = [.. reply.Body.Bytes()],
        };
    }

    private static void WriteSignature(UaWriter request, byte[] data, SecurityPolicy? policy, KeyPair? signer)
    {
        if (policy is null || signer is null)
        {
            request.Text("").Bytes([]);
        }
        else
        {
            request.Text(policy.Signature.Uri).Bytes(policy.Signature.Sign(data, signer));
        }
    }

    private void WriteIdentityToken(UaWriter request, byte[] serverNonce)
    {
        UaWriter token = new UaWriter().Text(login.Id);
        switch (login.Kind)
        {
            case LoginKind.Certificate:
                request.Structure(X509IdentityToken, token.Bytes(userKeys!.Certificate));
                break;
            case LoginKind.Password:
                token.Text(access.User!).Bytes(ProtectPassword(serverNonce)).Text(loginPolicy?.Encryption.Uri ?? "");
                request.Structure(UserNameIdentityToken, token);
                break;
            default:
                request.Structure(AnonymousIdentityToken, token);
                break;
        }
    }

    private byte[] ProtectPassword(byte[] serverNonce)
    {
        if (loginPolicy is null)
        {
            return password;
        }

        UaWriter secret = new UaWriter().Write(password.Length + serverNonce.Length).Raw(password).Raw(serverNonce);
        return loginPolicy.Encryption.Encrypt([.. secret.Written], endpoint.Certificate);
    }
}
