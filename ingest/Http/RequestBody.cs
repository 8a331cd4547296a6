using System.IO.Compression;
using Microsoft.AspNetCore.Http;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Http;

/// <summary>
/// Bounds the memory of the bodies in hand: any number of small ones, some of middle size, and one large one.
/// </summary>
internal sealed class BodySlots : IDisposable
{
    public (int AboveBytes, SemaphoreSlim Free)[] Classes { get; } =
    [(64 << 10, new SemaphoreSlim(16)), (3 << 20, new SemaphoreSlim(1))];

    public void Dispose()
    {
        foreach ((int AboveBytes, SemaphoreSlim Free) size in Classes)
        {
            size.Free.Dispose();
        }
    }
}

/// <summary>A request's whole body, unpacked. It holds its slots until it is disposed.</summary>
internal sealed class RequestBody(BodySlots slots) : IDisposable
{
    private static readonly TimeSpan SlotWait = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ReadLimit = TimeSpan.FromMinutes(2);

    private readonly PooledBytes bytes = new();
    private int slotsHeld;

    public ArraySegment<byte> Bytes => bytes.Written;

    /// <exception cref="RefusedException">It is too large, too slow, or not the gzip that it claims to be.</exception>
    public async Task ReadAsync(HttpRequest request, CancellationToken cancel)
    {
        string encoding = $"{request.Headers.ContentEncoding}".ToLowerInvariant();
        await using GZipStream? unpacked = encoding switch
        {
            "gzip" or "x-gzip" => new GZipStream(request.Body, CompressionMode.Decompress, leaveOpen: true),
            "" or "identity" => null,
            _ => throw new RefusedException(
                Refusal.Invalid,
                "The body's Content-Encoding is not known.",
                "Use gzip, or none."
            ),
        };
        using CancellationTokenSource limit = cancel.OrAfter(ReadLimit);
        try
        {
            long announced = request.ContentLength ?? 0;
            await MakeRoomAsync(announced, limit.Token);
            _ = bytes.GetMemory((int)announced + 1);
            for (int read; (read = await (unpacked ?? request.Body).ReadAsync(bytes.GetMemory(), limit.Token)) > 0; )
            {
                bytes.Advance(read);
                await MakeRoomAsync(Bytes.Count, limit.Token);
            }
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

    /// <summary>Frees the bytes early, and keeps the slots for what was made of them.</summary>
    public void Drop() => bytes.Dispose();

    public void Dispose()
    {
        Drop();
        while (slotsHeld > 0)
        {
            slots.Classes[--slotsHeld].Free.Release();
        }
    }

    private async ValueTask MakeRoomAsync(long size, CancellationToken cancel)
    {
        if (size > Limits.BodyBytes)
        {
            throw Limits.BodyTooLarge();
        }

        for (; slotsHeld < slots.Classes.Length && size > slots.Classes[slotsHeld].AboveBytes; slotsHeld++)
        {
            if (!await slots.Classes[slotsHeld].Free.WaitAsync(SlotWait, cancel))
            {
                throw new RefusedException(
                    Refusal.Busy,
                    "Too many large requests are under way.",
                    "Send it again later."
                );
            }
        }
    }
}
