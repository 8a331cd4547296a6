using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Security;

/// <summary>A server's certificate, as a person compares it with the one that the PLC's own tool shows.</summary>
/// <param name="Fingerprint">SHA-256, in hex.</param>
/// <param name="Thumbprint">SHA-1, which most of those tools show.</param>
public sealed record ServerCertificate(
    byte[] Encoded,
    string Subject,
    DateTime ValidUntil,
    string Fingerprint,
    string Thumbprint
)
{
    /// <summary>Of a chain, it is the first.</summary>
    internal static ServerCertificate Read(byte[] encoded)
    {
        using X509Certificate2 certificate = X509CertificateLoader.LoadCertificate(encoded);
        return new ServerCertificate(
            certificate.RawData,
            Printable.Escape(certificate.Subject),
            certificate.NotAfter.ToUniversalTime(),
            certificate.GetCertHashString(HashAlgorithmName.SHA256).ToLowerInvariant(),
            certificate.Thumbprint.ToLowerInvariant()
        );
    }

    /// <summary>Takes either hash, in any case, with colons or spaces.</summary>
    public bool Matches(string typed)
    {
        string hex = string.Concat(typed.Where(char.IsAsciiLetterOrDigit)).ToLowerInvariant();
        return hex == Fingerprint || hex == Thumbprint;
    }

    public override string ToString() =>
        $"{Subject}, valid until {ValidUntil:yyyy-MM-dd}, SHA-256 fingerprint {Fingerprint}, SHA-1 {Thumbprint}";
}

/// <summary>
/// The servers' certificates that are trusted: the files of one folder. Each is trusted itself, whoever issued it.
/// </summary>
public sealed partial class TrustList(string dataFolder)
{
    public string Folder { get; } = Path.Combine(BridgeFolders.Certificates(dataFolder), "trusted");

    /// <summary>A file that holds no certificate trusts nothing.</summary>
    public IEnumerable<(string File, ServerCertificate Certificate)> All
    {
        get
        {
            if (!Directory.Exists(Folder))
            {
                yield break;
            }

            foreach (string file in Directory.GetFiles(Folder).Order(StringComparer.Ordinal))
            {
                if (TryRead(file) is { } certificate)
                {
                    yield return (file, certificate);
                }
            }
        }
    }

    public bool Has(ServerCertificate certificate) =>
        All.Any(trusted => trusted.Certificate.Fingerprint == certificate.Fingerprint);

    /// <returns>The file, which can be deleted to end the trust.</returns>
    public string Add(ServerCertificate certificate)
    {
        string file = Path.Combine(Directory.CreateDirectory(Folder).FullName, $"{certificate.Fingerprint}.pem");
        DurableFile.Write(file, PemEncoding.WriteString("CERTIFICATE", certificate.Encoded) + "\n");
        return file;
    }

    public string CommandFor(string url, ServerCertificate certificate) =>
        $"scits opcua trust {ForShell(url)} --fingerprint {certificate.Fingerprint} --data-dir {ForShell(dataFolder)}";

    internal static ServerCertificate? TryRead(string file)
    {
        try
        {
            using X509Certificate2 certificate = Identity.ReadCertificate(file);
            return ServerCertificate.Read(certificate.RawData);
        }
        catch (Exception error)
            when (error is CryptographicException or IOException or UnauthorizedAccessException or InputException)
        {
            return null;
        }
    }

    private static string ForShell(string word)
    {
        if (PlainWord().IsMatch(word))
        {
            return word;
        }

        return $"'{word.Replace("'", @"'\''", StringComparison.Ordinal)}'";
    }

    [GeneratedRegex(@"\A[A-Za-z0-9_./:@-]+\z")]
    private static partial Regex PlainWord();
}
