using System.IO.Compression;
using System.Runtime.InteropServices;
using System.Text;

namespace SciTS.Store.Writing;

/// <summary>
/// For each sorted row of a month: the ordinal with which it is stored, or why it is not. The month's commit marker
/// keeps it as its text. After a kill, that is the only way to tell the block's own rows from earlier ones.
/// </summary>
internal static class Verdict
{
    public const int Repeat = -1;
    public const int Unchecked = -2;

    public static byte[] ToText(ReadOnlySpan<int> verdict)
    {
        var packed = new MemoryStream();
        using (var packer = new BrotliStream(packed, CompressionLevel.Optimal))
        {
            packer.Write(MemoryMarshal.AsBytes(verdict));
        }

        return Encoding.ASCII.GetBytes(Convert.ToBase64String(packed.ToArray()));
    }

    public static int[] FromText(string text)
    {
        var unpacked = new MemoryStream();
        using (
            var unpacker = new BrotliStream(
                new MemoryStream(Convert.FromBase64String(text)),
                CompressionMode.Decompress
            )
        )
        {
            unpacker.CopyTo(unpacked);
        }

        return MemoryMarshal.Cast<byte, int>(unpacked.ToArray()).ToArray();
    }
}
