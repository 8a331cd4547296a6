using System.IO.Compression;
using System.IO.Hashing;

namespace SciTS.Client.Formats.Plots;

/// <summary>OxyPlot's own encoder does not compress, which makes a plot a hundred times as large.</summary>
internal static class Png
{
    /// <param name="pixels">Red, green and blue, row by row.</param>
    public static byte[] Encode(byte[] pixels, int width)
    {
        const byte BitsPerColour = 8;
        const byte TrueColour = 2;
        const byte NoFilter = 0;
        using var packed = new MemoryStream();
        using (var zlib = new ZLibStream(packed, CompressionLevel.Optimal))
        {
            for (int row = 0; row < pixels.Length; row += 3 * width)
            {
                zlib.WriteByte(NoFilter);
                zlib.Write(pixels, row, 3 * width);
            }
        }

        byte[] header =
        [
            .. BigEndian((uint)width),
            .. BigEndian((uint)(pixels.Length / 3 / width)),
            BitsPerColour,
            TrueColour,
            0,
            0,
            0,
        ];
        return
        [
            0x89,
            .. "PNG\r\n\x1A\n"u8,
            .. Chunk("IHDR"u8, header),
            .. Chunk("IDAT"u8, packed.ToArray()),
            .. Chunk("IEND"u8, []),
        ];
    }

    private static byte[] Chunk(ReadOnlySpan<byte> type, byte[] content)
    {
        byte[] checkedPart = [.. type, .. content];
        return [.. BigEndian((uint)content.Length), .. checkedPart, .. BigEndian(Crc32.HashToUInt32(checkedPart))];
    }

    private static byte[] BigEndian(uint number) =>
        [(byte)(number >> 24), (byte)(number >> 16), (byte)(number >> 8), (byte)number];
}
