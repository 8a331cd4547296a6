using System.Security.Cryptography;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Server.Settings;
using SciTS.Store.Backup;

namespace SciTS.Server.Backup;

/// <summary>
/// The OPC UA bridge's own certificate and those that it trusts, as parts of a backup. The read token is enough to
/// take a backup, and must not open the PLCs, so a private key is encrypted with the write token.
/// </summary>
internal static class CertificateBackup
{
    private const string EncryptedSuffix = ".encrypted";
    private const int SaltBytes = 16;
    private const int NonceBytes = 12;
    private const int TagBytes = 16;
    private const int HeaderBytes = SaltBytes + NonceBytes + TagBytes;
    private const int Iterations = 600_000;

    /// <param name="mayHavePlainKey">Whether a key that no token can encrypt goes in as it is.</param>
    /// <param name="notes">Is told of a key that is left out.</param>
    public static List<(string Name, byte[] Bytes)> Read(
        ServeSettings settings,
        bool mayHavePlainKey,
        List<string> notes
    )
    {
        string folder = Path.Combine(settings.DataFolder, BackupPart.CertificatesFolder);
        string[] files = Directory.Exists(folder) ? Directory.GetFiles(folder, "*", SearchOption.AllDirectories) : [];
        List<(string Name, byte[] Bytes)> parts = [];
        foreach (string file in files.Order(StringComparer.Ordinal))
        {
            string name = Path.GetRelativePath(settings.DataFolder, file);
            byte[] bytes = File.ReadAllBytes(file);
            bool isKey = bytes.AsSpan().IndexOf("PRIVATE KEY"u8) >= 0;
            if (isKey && settings.WriteToken is { } token)
            {
                parts.Add((name + EncryptedSuffix, Encrypt(bytes, token)));
            }
            else if (isKey && !mayHavePlainKey)
            {
                notes.Add(
                    $"It lacks the private key {name}, so each PLC would have to trust a restored store anew. "
                        + "To have the key, take the backup as root or as the store's user, or give the store tokens."
                );
            }
            else
            {
                parts.Add((name, bytes));
            }
        }

        return parts;
    }

    /// <summary>Changes nothing.</summary>
    /// <param name="withoutKey">Leaves out what is encrypted.</param>
    /// <returns>The files that the data folder lacks.</returns>
    /// <exception cref="InputException">A key cannot be decrypted, or the folder has another.</exception>
    public static async Task<List<(string Path, byte[] Bytes)>> UnpackAsync(
        BackupFile backup,
        ServeSettings settings,
        bool withoutKey,
        CancellationToken cancel
    )
    {
        List<(string Path, byte[] Bytes)> files = [];
        foreach (BackupPart part in backup.Manifest.Parts.Where(part => part.IsCertificate()))
        {
            bool isEncrypted = part.Name.EndsWith(EncryptedSuffix, StringComparison.Ordinal);
            if (isEncrypted && withoutKey)
            {
                continue;
            }

            string path = Path.Combine(settings.DataFolder, part.Name);
            byte[] bytes = new byte[part.Bytes];
            await using Stream entry = await backup.ReadAsync(part, cancel);
            await entry.ReadExactlyAsync(bytes, cancel);
            if (isEncrypted)
            {
                path = path[..^EncryptedSuffix.Length];
                bytes = Decrypt(bytes, settings.WriteToken);
            }

            if (!File.Exists(path))
            {
                files.Add((path, bytes));
            }
            else if (!(await File.ReadAllBytesAsync(path, cancel)).SequenceEqual(bytes))
            {
                throw new InputException(
                    $"{path} differs from the backup's.",
                    "Move that folder of certificates away, or restore into a new --data-dir."
                );
            }
        }

        return files;
    }

    public static void Write(string path, byte[] bytes)
    {
        string folder = Path.GetDirectoryName(Path.GetFullPath(path))!;
        FileSync.CreateFolder(folder);
        DurableFile.Write(path, bytes, secret: true);
    }

    private static AesGcm CipherOf(string token, ReadOnlySpan<byte> salt) =>
        new(Rfc2898DeriveBytes.Pbkdf2(token, salt, Iterations, HashAlgorithmName.SHA256, outputLength: 32), TagBytes);

    // The result is the salt, the nonce, the tag, and then the cipher text.
    private static byte[] Encrypt(byte[] plain, string token)
    {
        byte[] salt = RandomNumberGenerator.GetBytes(SaltBytes);
        byte[] nonce = RandomNumberGenerator.GetBytes(NonceBytes);
        byte[] tag = new byte[TagBytes];
        byte[] encrypted = new byte[plain.Length];
        using AesGcm cipher = CipherOf(token, salt);
        cipher.Encrypt(nonce, plain, encrypted, tag);
        return [.. salt, .. nonce, .. tag, .. encrypted];
    }

    private static byte[] Decrypt(ReadOnlySpan<byte> packed, string? token)
    {
        try
        {
            ReadOnlySpan<byte> nonce = packed.Slice(SaltBytes, NonceBytes);
            ReadOnlySpan<byte> tag = packed.Slice(SaltBytes + NonceBytes, TagBytes);
            byte[] plain = new byte[packed.Length - HeaderBytes];
            using AesGcm cipher = CipherOf(token ?? "", packed[..SaltBytes]);
            cipher.Decrypt(nonce, packed[HeaderBytes..], tag, plain);
            return plain;
        }
        catch (Exception error) when (error is CryptographicException or ArgumentOutOfRangeException)
        {
            throw new InputException(
                "The OPC UA key in the backup is encrypted with its store's write token, and these settings have "
                    + (token is null ? "none." : "another."),
                "Give that token in 'tokens.write_file' or SCITS_WRITE_TOKEN. If it is lost, add --new-key: "
                    + "each PLC must then trust a new certificate."
            );
        }
    }
}
