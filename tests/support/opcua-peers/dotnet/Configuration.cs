using System.Security.Cryptography.X509Certificates;
using Opc.Ua;

namespace SciTS.OpcUaPeer;

internal static class Configuration
{
    private const string ApplicationUri = "urn:peer:dotnet";
    private const string Subject = "CN=Peer";

    private static readonly string[] Policies =
    [
        SecurityPolicies.Basic256Sha256,
        SecurityPolicies.Aes128_Sha256_RsaOaep,
        SecurityPolicies.Aes256_Sha256_RsaPss,
    ];

    public static async Task<ApplicationConfiguration> MakeAsync(
        string port,
        string folder,
        ITelemetryContext telemetry
    )
    {
        var configuration = new ApplicationConfiguration(telemetry)
        {
            ApplicationName = "Peer",
            ApplicationUri = ApplicationUri,
            ApplicationType = ApplicationType.Server,
            TransportQuotas = new TransportQuotas(),
            SecurityConfiguration = new SecurityConfiguration
            {
                ApplicationCertificate = new CertificateIdentifier(KeepCertificate(folder)),
                TrustedIssuerCertificates = StoreIn(folder, "issuers"),
                TrustedPeerCertificates = StoreIn(folder, "trusted"),
                SendCertificateChain = true,
            },
            ServerConfiguration = new ServerConfiguration
            {
                BaseAddresses = [$"opc.tcp://127.0.0.1:{port}/peer"],
                SecurityPolicies = [.. EveryModeAndPolicy()],
                UserTokenPolicies =
                [
                    new UserTokenPolicy(UserTokenType.Anonymous),
                    new UserTokenPolicy(UserTokenType.UserName) { SecurityPolicyUri = SecurityPolicies.Basic256 },
                    new UserTokenPolicy(UserTokenType.Certificate)
                    {
                        SecurityPolicyUri = SecurityPolicies.Basic256Sha256,
                    },
                ],
                MaxRegistrationInterval = 0,
                MinPublishingInterval = 10,
                PublishingResolution = 10,
                MaxNotificationQueueSize = 1000,
            },
        };
        await configuration.ValidateAsync(ApplicationType.Server);
        configuration.CertificateValidator.CertificateValidation += (_, finding) => finding.Accept = true;
        return configuration;
    }

    private static IEnumerable<ServerSecurityPolicy> EveryModeAndPolicy()
    {
        yield return new() { SecurityMode = MessageSecurityMode.None, SecurityPolicyUri = SecurityPolicies.None };
        foreach (string policy in Policies)
        {
            yield return new() { SecurityMode = MessageSecurityMode.Sign, SecurityPolicyUri = policy };
            yield return new() { SecurityMode = MessageSecurityMode.SignAndEncrypt, SecurityPolicyUri = policy };
        }
    }

    private static CertificateTrustList StoreIn(string folder, string name) =>
        new() { StoreType = CertificateStoreType.Directory, StorePath = Path.Combine(folder, name) };

    // The server finds the issuer's certificate in its store, and sends it after its own.
    private static X509Certificate2 KeepCertificate(string folder)
    {
        string file = Path.Combine(folder, "own.pfx");
        if (!File.Exists(file))
        {
            using X509Certificate2 issuer = CertificateFactory
                .CreateCertificate("CN=Issuer")
                .SetCAConstraint()
                .CreateForRSA();
            using X509Certificate2 own = CertificateFactory
                .CreateCertificate(ApplicationUri, "Peer", Subject, ["127.0.0.1"])
                .SetIssuer(issuer)
                .CreateForRSA();
            string issuers = Directory.CreateDirectory(Path.Combine(folder, "issuers", "certs")).FullName;
            File.WriteAllBytes(Path.Combine(issuers, "issuer.der"), issuer.RawData);
            File.WriteAllBytes(file, own.Export(X509ContentType.Pkcs12));
        }

        return X509CertificateLoader.LoadPkcs12FromFile(file, password: null);
    }
}
