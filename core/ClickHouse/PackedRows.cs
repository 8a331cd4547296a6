using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace SciTS.Core.ClickHouse;

/// <summary>Reads RowBinary whose rows are structs without padding.</summary>
internal static class PackedRows
{
    private const int ChunkBytes = 1 << 16;

    public static async Task ReadAsync<TRow>(Stream answer, Action<TRow> onRow, CancellationToken cancel)
        where TRow : unmanaged
    {
        int rowBytes = Unsafe.SizeOf<TRow>();
        using IMemoryOwner<byte> buffer = MemoryPool<byte>.Shared.Rent(ChunkBytes);
        Memory<byte> chunk = buffer.Memory[..(ChunkBytes / rowBytes * rowBytes)];
        int length;
        do
        {
            length = await answer.ReadAtLeastAsync(chunk, chunk.Length, throwOnEndOfStream: false, cancel);
            if (length % rowBytes != 0)
            {
                throw new IOException("Its rows broke off.");
            }

            foreach (TRow row in MemoryMarshal.Cast<byte, TRow>(chunk.Span[..length]))
            {
                onRow(row);
            }
        } while (length == chunk.Length);
    }
}
