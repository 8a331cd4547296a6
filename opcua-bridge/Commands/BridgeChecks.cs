using System.Security.Cryptography.X509Certificates;
using SciTS.Core.Checking;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Commands;

/// <summary>
/// The bridge's part of <c>scits doctor</c>. It contacts no server: <c>scits opcua check</c> does that.
/// </summary>
public static class BridgeChecks
{
    public static IEnumerable<Diagnosis> Settings(IReadOnlyList<ServerSettings> servers) =>
        [
            .. servers.Select(server =>
                Diagnosis.Catching(() =>
                {
                    _ = server.Access.ReadPassword();
                    return Diagnosis.Ok($"The OPC UA server '{server.Name}' is set up. 'scits opcua check' tries it.");
                })
            ),
            .. Diagnosis.OfSecrets(
                servers.SelectMany(server => new[] { server.Access.PasswordFile, server.Access.UserKey })
            ),
        ];

    public static IEnumerable<Diagnosis> Certificates(IReadOnlyList<ServerSettings> servers, string dataFolder)
    {
        string folder = BridgeFolders.Certificates(dataFolder);
        foreach (string own in Directory.Exists(folder) ? Directory.GetFiles(folder, "*.pem") : [])
        {
            yield return OfKeys(
                own,
                own,
                "Delete it, so that the next start makes a new one, and have each server trust that."
            );
        }

        foreach (
            ServerAccess access in servers
                .Select(server => server.Access)
                .Where(access => access.UserCertificate is not null)
        )
        {
            yield return OfKeys(
                access.UserCertificate!,
                access.UserKey!,
                "Get a new one from the server's administrator."
            );
        }

        var trusted = new TrustList(dataFolder);
        foreach ((string file, ServerCertificate server) in trusted.All)
        {
            yield return Diagnosis.OfCertificate(
                $"The trusted certificate of {server.Subject}",
                DateTime.UnixEpoch,
                server.ValidUntil,
                $"Renew it on that server, trust the new one with 'scits opcua trust', and delete {file}."
            );
        }

        if (
            servers.FirstOrDefault(server => server.Access.Mode != SecurityMode.None) is { } secure
            && !trusted.All.Any()
        )
        {
            yield return Diagnosis.Problem(
                $"No certificate is trusted, so '{secure.Name}' cannot be recorded.",
                $"Run 'scits opcua trust {secure.Name}'."
            );
        }
    }

    private static Diagnosis OfKeys(string certificateFile, string keyFile, string renewal) =>
        Diagnosis.Catching(() =>
        {
            using X509Certificate2 certificate = X509CertificateLoader.LoadCertificate(
                Identity.ReadKeys(certificateFile, keyFile).Certificate
            );
            return Diagnosis.OfCertificate(certificateFile, certificate.NotBefore, certificate.NotAfter, renewal);
        });
}
