using System.Buffers;
using System.Runtime.CompilerServices;

namespace SciTS.Core.Buffers;

/// <summary>
/// A growing buffer whose memory comes from a pool. The pool keeps no very large arrays, so that one large request
/// does not hold memory for good.
/// </summary>
public sealed class PooledBytes : IBufferWriter<byte>, IDisposable
{
    private const int MaxPooledBytes = 4 << 20;
    private const int MinGrowth = 256;
    private static readonly ArrayPool<byte> Pool = ArrayPool<byte>.Create(MaxPooledBytes, maxArraysPerBucket: 8);

    private byte[] bytes = [];
    private int count;

    public ArraySegment<byte> Written => new(bytes, 0, count);

    public void Advance(int count) => this.count += count;

    public Span<byte> GetSpan(int sizeHint = 0)
    {
        Reserve(sizeHint);
        return bytes.AsSpan(count);
    }

    public Memory<byte> GetMemory(int sizeHint = 0)
    {
        Reserve(sizeHint);
        return bytes.AsMemory(count);
    }

    /// <summary>Makes room for this many more bytes, and for at least one.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Reserve(int length)
    {
        if (count + Math.Max(length, 1) > bytes.Length)
        {
            Grow(length);
        }
    }

    public void Dispose()
    {
        Pool.Return(bytes);
        bytes = [];
        count = 0;
    }

    private void Grow(int length)
    {
        byte[] larger = Pool.Rent(Math.Max(count + Math.Max(length, MinGrowth), 2 * bytes.Length));
        Written.CopyTo(larger);
        Pool.Return(bytes);
        bytes = larger;
    }
}
