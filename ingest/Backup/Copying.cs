using System.Runtime.CompilerServices;
using System.Security.Cryptography;

namespace SciTS.Ingest.Backup;

internal static class Copying
{
    /// <summary>The stream's bytes, up to a limit. Each piece is valid until the next is asked for.</summary>
    public static async IAsyncEnumerable<ReadOnlyMemory<byte>> PiecesAsync(
        this Stream stream,
        long most,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        byte[] buffer = new byte[1 << 16];
        for (
            int read;
            most > 0
                && (read = await stream.ReadAsync(buffer.AsMemory(0, (int)Math.Min(buffer.Length, most)), cancel)) > 0;
            most -= read
        )
        {
            yield return buffer.AsMemory(0, read);
        }
    }

    /// <param name="progress">Is told the length of each piece.</param>
    public static async Task<(long Bytes, string Sha256)> CopyAsync(
        this IAsyncEnumerable<ReadOnlyMemory<byte>> pieces,
        Stream to,
        Action<int>? progress,
        CancellationToken cancel
    )
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        long bytes = 0;
        await foreach (ReadOnlyMemory<byte> piece in pieces)
        {
            await to.WriteAsync(piece, cancel);
            hash.AppendData(piece.Span);
            bytes += piece.Length;
            progress?.Invoke(piece.Length);
        }

        return (bytes, Convert.ToHexStringLower(hash.GetHashAndReset()));
    }
}
