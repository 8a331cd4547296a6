using System.Buffers;
using Microsoft.AspNetCore.Http;
using SciTS.Core.Buffers;

namespace SciTS.Server.Http;

/// <summary>
/// The body of an answer. A small one is held back until it is whole, so that its client's pace keeps nobody waiting.
/// A larger one becomes a download, and is passed on as it comes.
/// </summary>
/// <param name="beginDownload">Is called before a download's first byte is sent, and may still refuse it.</param>
internal sealed class AnswerBody(HttpResponse response, Action beginDownload) : Stream
{
    private const int MaxSmallBytes = 1 << 20;

    private readonly PooledBytes held = new();
    private bool isDownload;

    public override bool CanRead => false;

    public override bool CanSeek => false;

    public override bool CanWrite => true;

    public override long Length => throw new NotSupportedException();

    public override long Position
    {
        get => throw new NotSupportedException();
        set => throw new NotSupportedException();
    }

    public override async ValueTask WriteAsync(
        ReadOnlyMemory<byte> buffer,
        CancellationToken cancellationToken = default
    )
    {
        if (!isDownload)
        {
            if (held.Written.Count + buffer.Length <= MaxSmallBytes)
            {
                held.Write(buffer.Span);
                return;
            }

            beginDownload();
            isDownload = true;
            await response.Body.WriteAsync(held.Written, cancellationToken);
            held.Dispose();
        }

        await response.Body.WriteAsync(buffer, cancellationToken);
    }

    public override Task WriteAsync(byte[] buffer, int offset, int count, CancellationToken cancellationToken) =>
        WriteAsync(buffer.AsMemory(offset, count), cancellationToken).AsTask();

    /// <summary>Sends a small answer, once it is whole.</summary>
    public async Task EndAsync(CancellationToken cancel)
    {
        if (held.Written.Count > 0)
        {
            response.ContentLength = held.Written.Count;
            await response.Body.WriteAsync(held.Written, cancel);
        }
    }

    public override void Flush() { }

    public override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();

    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

    public override void SetLength(long value) => throw new NotSupportedException();

    public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();

    protected override void Dispose(bool disposing)
    {
        held.Dispose();
        base.Dispose(disposing);
    }
}
