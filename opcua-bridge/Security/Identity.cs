using System.Formats.Asn1;
using System.Net;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Core.Settings;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Security;

/// <summary>
/// An OPC UA application's own certificate. It is made once and kept, because servers have to be told to trust it.
/// </summary>
/// <param name="Uri">The application's name in the certificate, which servers compare with the one it gives.</param>
/// <param name="CertificateFile">DER, without the key, to be handed to a server.</param>
internal sealed record Identity(KeyPair Keys, string Uri, string CertificateFile)
{
    private const string AlternativeNames = "2.5.29.17";

    private static readonly Asn1Tag UriTag = new(TagClass.ContextSpecific, 6);

    /// <param name="role">Names the files: ROLE.pem has the key and the certificate.</param>
    public static Identity Keep(string folder, string role)
    {
        string both = Path.Combine(folder, $"{role}.pem");
        string certificateFile = Path.Combine(folder, $"{role}.der");
        if (!File.Exists(both))
        {
            Directory.CreateDirectory(folder);
            string draft = $"{both}.{Guid.NewGuid():N}";
            DurableFile.Write(draft, Make(role), secret: true);
            try
            {
                File.Move(draft, both, overwrite: false);
            }
            catch (IOException) when (File.Exists(both))
            {
                // Another server's thread, or another command, was first.
                File.Delete(draft);
            }
        }

        KeyPair keys = ReadKeys(both, both);
        if (!File.Exists(certificateFile) || !File.ReadAllBytes(certificateFile).SequenceEqual(keys.Certificate))
        {
            File.WriteAllBytes(certificateFile, keys.Certificate);
        }

        return new Identity(
            keys,
            UriIn(keys.Certificate)
                ?? throw new InputException(
                    $"The certificate in {both} has no application URI.",
                    "Give it one as a subject alternative name."
                ),
            certificateFile
        );
    }

    /// <summary>Reads PEM or DER. The key must be RSA, and not be encrypted.</summary>
    public static KeyPair ReadKeys(string certificateFile, string keyFile)
    {
        try
        {
            using X509Certificate2 certificate = ReadCertificate(certificateFile);
            using var key = RSA.Create();
            byte[] bytes = File.ReadAllBytes(keyFile);
            key.ImportFromPem(IsDer(bytes) ? KeyAsPem(bytes) : SettingsFile.Read(keyFile));

            // This throws unless the two belong together.
            certificate.CopyWithPrivateKey(key).Dispose();
            return new KeyPair(certificate.RawData, key.ExportRSAPrivateKey());
        }
        catch (Exception error)
            when (error
                    is CryptographicException
                        or ArgumentException
                        or IOException
                        or UnauthorizedAccessException
                        or AsnContentException
            )
        {
            string files = certificateFile == keyFile ? keyFile : $"{certificateFile} with {keyFile}";
            throw new InputException(
                $"{files} cannot be used: {error.Message}",
                "Give a certificate and its RSA key, as PEM or DER, with no passphrase."
            );
        }
    }

    public static X509Certificate2 ReadCertificate(string file)
    {
        byte[] bytes = File.ReadAllBytes(file);
        if (IsDer(bytes))
        {
            return X509CertificateLoader.LoadCertificate(bytes);
        }

        return X509Certificate2.CreateFromPem(SettingsFile.Read(file));
    }

    private static bool IsDer(byte[] bytes) => bytes is [0x30, 0x82, ..];

    private static string KeyAsPem(byte[] der) =>
        PemEncoding.WriteString(IsPkcs8(der) ? "PRIVATE KEY" : "RSA PRIVATE KEY", der);

    // After the version, PKCS #8 names its algorithm, where PKCS #1 has the modulus.
    private static bool IsPkcs8(byte[] key) => key is [_, _, _, _, 2, 1, 0, 0x30, ..];

    private static string Make(string role)
    {
        string host = Dns.GetHostName();
        using var key = RSA.Create(2048);
        var subject = new X500DistinguishedNameBuilder();
        subject.AddCommonName($"SciTS {role} on {host[..Math.Min(host.Length, 40)]}");
        var request = new CertificateRequest(subject.Build(), key, HashAlgorithmName.SHA256, RSASignaturePadding.Pkcs1);
        var names = new SubjectAlternativeNameBuilder();
        names.AddUri(new Uri($"urn:{System.Uri.EscapeDataString(host)}:scits:{role}"));
        names.AddDnsName(System.Uri.CheckHostName(host) == UriHostNameType.Dns ? host : "localhost");
        var keyId = new X509SubjectKeyIdentifierExtension(request.PublicKey, critical: false);
        const X509KeyUsageFlags Uses =
            X509KeyUsageFlags.DigitalSignature
            | X509KeyUsageFlags.NonRepudiation
            | X509KeyUsageFlags.KeyEncipherment
            | X509KeyUsageFlags.DataEncipherment
            | X509KeyUsageFlags.KeyCertSign;
        X509Extension[] extensions =
        [
            names.Build(),
            keyId,
            X509AuthorityKeyIdentifierExtension.CreateFromSubjectKeyIdentifier(keyId),
            X509BasicConstraintsExtension.CreateForEndEntity(critical: true),
            new X509KeyUsageExtension(Uses, critical: true),
            new X509EnhancedKeyUsageExtension(
                [new Oid("1.3.6.1.5.5.7.3.1"), new Oid("1.3.6.1.5.5.7.3.2")],
                critical: false
            ),
        ];
        foreach (X509Extension extension in extensions)
        {
            request.CertificateExtensions.Add(extension);
        }

        // It is valid from a year ago, because PLCs' clocks are often behind.
        using X509Certificate2 made = request.CreateSelfSigned(
            DateTimeOffset.UtcNow.AddYears(-1),
            DateTimeOffset.UtcNow.AddYears(20)
        );
        return $"{made.ExportCertificatePem()}\n{key.ExportPkcs8PrivateKeyPem()}\n";
    }

    private static string? UriIn(byte[] encoded)
    {
        using X509Certificate2 certificate = X509CertificateLoader.LoadCertificate(encoded);
        if (certificate.Extensions[AlternativeNames] is not { } extension)
        {
            return null;
        }

        AsnReader names = new AsnReader(extension.RawData, AsnEncodingRules.DER).ReadSequence();
        while (names.HasData)
        {
            if (names.PeekTag() == UriTag)
            {
                return names.ReadCharacterString(UniversalTagNumber.IA5String, UriTag);
            }

            _ = names.ReadEncodedValue();
        }

        return null;
    }
}
