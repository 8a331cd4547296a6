using System.Buffers;
using Microsoft.AspNetCore.Connections;

namespace SciTS.Ingest.Http;

/// <summary>
/// Kestrel reads a socket one block at a time. With its own of 4 KB, that took an eighth of the server's time.
/// </summary>
internal sealed class LargerBlocks : MemoryPool<byte>, IMemoryPoolFactory<byte>
{
    public const int Bytes = 32 << 10;

    public override int MaxBufferSize => Bytes;

    public MemoryPool<byte> Create(MemoryPoolOptions? options = null) => this;

    public override IMemoryOwner<byte> Rent(int minBufferSize = -1) => Shared.Rent(Bytes);

    protected override void Dispose(bool disposing) { }
}
