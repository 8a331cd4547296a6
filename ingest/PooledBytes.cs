using System.Buffers;

namespace SciTS.Ingest;

/// <summary>
/// A growing buffer whose memory is used again. Very large ones are not kept, so that one large request costs memory
/// only once.
/// </summary>
internal sealed class PooledBytes : IBufferWriter<byte>, IDisposable
{
    private const int LargestKept = 4 << 20;

    private static readonly ArrayPool<byte> Pool = ArrayPool<byte>.Create(LargestKept, maxArraysPerBucket: 8);

    private byte[] bytes = [];
    private int count;

    public ArraySegment<byte> Written => new(bytes, 0, count);

    public void Advance(int count) => this.count += count;

    public Span<byte> GetSpan(int sizeHint = 0) => WithRoom(sizeHint).AsSpan(count);

    public Memory<byte> GetMemory(int sizeHint = 0) => WithRoom(sizeHint).AsMemory(count);

    public void Dispose()
    {
        Pool.Return(bytes);
        bytes = [];
        count = 0;
    }

    private byte[] WithRoom(int sizeHint) => count + Math.Max(sizeHint, 1) <= bytes.Length ? bytes : Grow(sizeHint);

    private byte[] Grow(int sizeHint)
    {
        byte[] larger = Pool.Rent(Math.Max(count + Math.Max(sizeHint, 256), 2 * bytes.Length));
        Written.CopyTo(larger);
        Pool.Return(bytes);
        return bytes = larger;
    }
}
