using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace SciTS.OpcUa.Protocol;

/// <summary>The RSA algorithms of one of OPC UA's security policies, with which a session is proved.</summary>
/// <param name="Name">The end of the policy's URI.</param>
internal sealed record SecurityPolicy(string Name, SignatureAlgorithm Signature, EncryptionAlgorithm Encryption)
{
    /// <summary>The strongest first.</summary>
    public static IReadOnlyList<SecurityPolicy> All { get; } =
    [
        new("Aes256_Sha256_RsaPss", SignatureAlgorithm.PssSha256, EncryptionAlgorithm.OaepSha256),
        new("Basic256Sha256", SignatureAlgorithm.Sha256, EncryptionAlgorithm.OaepSha1),
        new("Aes128_Sha256_RsaOaep", SignatureAlgorithm.Sha256, EncryptionAlgorithm.OaepSha1),
        new("Basic256", SignatureAlgorithm.Sha1, EncryptionAlgorithm.OaepSha1),
        new("Basic128Rsa15", SignatureAlgorithm.Sha1, EncryptionAlgorithm.Pkcs1),
    ];

    public bool HasStrongSignature => Signature != SignatureAlgorithm.Sha1;

    public bool HasStrongEncryption => Encryption != EncryptionAlgorithm.Pkcs1;

    /// <returns>Null for the policy None, and for one that is not known.</returns>
    public static SecurityPolicy? Named(string name) => All.FirstOrDefault(policy => policy.Name == name);
}

internal sealed record SignatureAlgorithm(string Uri, HashAlgorithmName Hash, RSASignaturePadding Padding)
{
    public static readonly SignatureAlgorithm PssSha256 = new(
        "http://opcfoundation.org/UA/security/rsa-pss-sha2-256",
        HashAlgorithmName.SHA256,
        RSASignaturePadding.Pss
    );

    public static readonly SignatureAlgorithm Sha256 = new(
        "http://www.w3.org/2001/04/xmldsig-more#rsa-sha256",
        HashAlgorithmName.SHA256,
        RSASignaturePadding.Pkcs1
    );

    public static readonly SignatureAlgorithm Sha1 = new(
        "http://www.w3.org/2000/09/xmldsig#rsa-sha1",
        HashAlgorithmName.SHA1,
        RSASignaturePadding.Pkcs1
    );

    public byte[] Sign(byte[] data, KeyPair signer)
    {
        using var key = RSA.Create();
        key.ImportRSAPrivateKey(signer.Key, out _);
        return key.SignData(data, Hash, Padding);
    }

    public bool Verify(byte[] data, ReadOnlySpan<byte> signature, byte[] signersCertificate)
    {
        using X509Certificate2 signer = X509CertificateLoader.LoadCertificate(signersCertificate);
        using RSA? key = signer.GetRSAPublicKey();
        return key is not null && key.VerifyData(data, signature, Hash, Padding);
    }
}

/// <param name="PaddingLength">The bytes of each block that the padding takes.</param>
internal sealed record EncryptionAlgorithm(string Uri, RSAEncryptionPadding Padding, int PaddingLength)
{
    public static readonly EncryptionAlgorithm OaepSha256 = new(
        "http://opcfoundation.org/UA/security/rsa-oaep-sha2-256",
        RSAEncryptionPadding.OaepSHA256,
        66
    );

    public static readonly EncryptionAlgorithm OaepSha1 = new(
        "http://www.w3.org/2001/04/xmlenc#rsa-oaep",
        RSAEncryptionPadding.OaepSHA1,
        42
    );

    public static readonly EncryptionAlgorithm Pkcs1 = new(
        "http://www.w3.org/2001/04/xmlenc#rsa-1_5",
        RSAEncryptionPadding.Pkcs1,
        11
    );

    public byte[] Encrypt(byte[] data, byte[] receiversCertificate)
    {
        using X509Certificate2 receiver = X509CertificateLoader.LoadCertificate(receiversCertificate);
        using RSA key = receiver.GetRSAPublicKey()
            ?? throw new CryptographicException("The certificate has no RSA key.");
        int blockLength = (key.KeySize / 8) - PaddingLength;
        return [.. data.Chunk(blockLength).SelectMany(block => key.Encrypt(block, Padding))];
    }
}
