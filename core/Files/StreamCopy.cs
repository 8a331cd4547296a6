using System.Runtime.CompilerServices;
using System.Security.Cryptography;

namespace SciTS.Core.Files;

/// <summary>Copies streams in chunks, with a checksum of what was copied.</summary>
public static class StreamCopy
{
    private const int ChunkBytes = 1 << 16;

    /// <summary>Reads a stream up to a limit. Each chunk is valid until the next one is read.</summary>
    public static async IAsyncEnumerable<ReadOnlyMemory<byte>> ReadChunksAsync(
        this Stream stream,
        long maxBytes,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        byte[] buffer = new byte[ChunkBytes];
        long remaining = maxBytes;
        while (remaining > 0)
        {
            int read = await stream.ReadAsync(buffer.AsMemory(0, (int)Math.Min(buffer.Length, remaining)), cancel);
            if (read == 0)
            {
                yield break;
            }

            remaining -= read;
            yield return buffer.AsMemory(0, read);
        }
    }

    /// <param name="progress">Is called with the length of each chunk.</param>
    public static async Task<(long Bytes, string Sha256)> CopyToAsync(
        this IAsyncEnumerable<ReadOnlyMemory<byte>> chunks,
        Stream destination,
        Action<int>? progress,
        CancellationToken cancel
    )
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        long bytes = 0;
        await foreach (ReadOnlyMemory<byte> chunk in chunks)
        {
            await destination.WriteAsync(chunk, cancel);
            hash.AppendData(chunk.Span);
            bytes += chunk.Length;
            progress?.Invoke(chunk.Length);
        }

        return (bytes, Convert.ToHexStringLower(hash.GetHashAndReset()));
    }
}
