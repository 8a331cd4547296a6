using System.Buffers;
using Microsoft.AspNetCore.Connections;

namespace SciTS.Server.Http;

/// <summary>
/// Gives Kestrel larger blocks to read its sockets into. With its own, of 4 KB, reading took an eighth of the server's
/// time.
/// </summary>
internal sealed class LargeBlockPool : MemoryPool<byte>, IMemoryPoolFactory<byte>
{
    public const int BlockBytes = 32 << 10;

    public override int MaxBufferSize => BlockBytes;

    public MemoryPool<byte> Create(MemoryPoolOptions? options = null) => this;

    public override IMemoryOwner<byte> Rent(int minBufferSize = -1) => Shared.Rent(BlockBytes);

    protected override void Dispose(bool disposing) { }
}
