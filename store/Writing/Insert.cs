using System.Net;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>Rows for one table, as a Native block.</summary>
/// <param name="Chunks">Can be enumerated again, for a retry. Each chunk is valid until the next one is read.</param>
internal sealed record Insert(string Table, IEnumerable<ReadOnlyMemory<byte>> Chunks)
{
    public static readonly TimeSpan Timeout = TimeSpan.FromMinutes(2);

    /// <param name="options">Further URL options, each beginning with an ampersand.</param>
    public async Task SendAsync(ClickHouseSession session, string options, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(Timeout);
        using var body = new ChunkedContent(Chunks);
        await session.InsertAsync($"INSERT INTO {Table}", body, options, timeout.Token);
    }

    private sealed class ChunkedContent(IEnumerable<ReadOnlyMemory<byte>> chunks) : HttpContent
    {
        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
            SerializeToStreamAsync(stream, context, CancellationToken.None);

        protected override async Task SerializeToStreamAsync(
            Stream stream,
            TransportContext? context,
            CancellationToken cancellationToken
        )
        {
            foreach (ReadOnlyMemory<byte> chunk in chunks)
            {
                await stream.WriteAsync(chunk, cancellationToken);
            }
        }

        protected override bool TryComputeLength(out long length)
        {
            length = 0;
            return false;
        }
    }
}
