using System.IO.Compression;
using Microsoft.AspNetCore.Http;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Server.Http;

/// <summary>A request's whole body, decompressed. It holds its slots until it is disposed.</summary>
internal sealed class RequestBody(BodySlots slots) : IDisposable
{
    private static readonly TimeSpan SlotTimeout = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ReadTimeout = TimeSpan.FromMinutes(2);

    private readonly PooledBytes bytes = new();
    private int slotsHeld;

    public ArraySegment<byte> Bytes => bytes.Written;

    /// <exception cref="RefusedException">It is too large, too slow, or not the gzip that it claims to be.</exception>
    public async Task ReadAsync(HttpRequest request, CancellationToken cancel)
    {
        await using GZipStream? decompressed = request.Headers.ContentEncoding.ToString().ToLowerInvariant() switch
        {
            "gzip" or "x-gzip" => new GZipStream(request.Body, CompressionMode.Decompress, leaveOpen: true),
            "" or "identity" => null,
            _ => throw new RefusedException(
                Refusal.Invalid,
                "The body's Content-Encoding is not known.",
                "Use gzip, or none."
            ),
        };
        using CancellationTokenSource timeout = cancel.OrAfter(ReadTimeout);
        try
        {
            await ReadToEndAsync(decompressed ?? request.Body, request.ContentLength ?? 0, timeout.Token);
        }
        catch (InvalidDataException)
        {
            throw new RefusedException(
                Refusal.Invalid,
                "The body is not whole, valid gzip.",
                "Send it again, or leave out the Content-Encoding."
            );
        }
        catch (OperationCanceledException) when (!cancel.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.Busy,
                "The body did not arrive within two minutes.",
                "Send it again, in smaller parts."
            );
        }
    }

    /// <summary>Frees the bytes early, and keeps the slots for what has been made of them.</summary>
    public void ReleaseBytes() => bytes.Dispose();

    public void Dispose()
    {
        ReleaseBytes();
        while (slotsHeld > 0)
        {
            slotsHeld--;
            slots.Classes[slotsHeld].Free.Release();
        }
    }

    private async Task ReadToEndAsync(Stream body, long announcedLength, CancellationToken cancel)
    {
        await TakeSlotsAsync(announcedLength, cancel);

        // The last read, which finds the end, needs room for one more byte.
        bytes.Reserve((int)announcedLength + 1);
        while (true)
        {
            int read = await body.ReadAsync(bytes.GetMemory(), cancel);
            if (read == 0)
            {
                return;
            }

            bytes.Advance(read);
            await TakeSlotsAsync(Bytes.Count, cancel);
        }
    }

    private async ValueTask TakeSlotsAsync(long size, CancellationToken cancel)
    {
        if (size > WriteLimits.BodyBytes)
        {
            throw WriteLimits.BodyTooLarge();
        }

        while (slotsHeld < slots.Classes.Length && size > slots.Classes[slotsHeld].AboveBytes)
        {
            if (!await slots.Classes[slotsHeld].Free.WaitAsync(SlotTimeout, cancel))
            {
                throw new RefusedException(
                    Refusal.Busy,
                    "Too many large requests are under way.",
                    "Send it again later."
                );
            }

            slotsHeld++;
        }
    }
}
