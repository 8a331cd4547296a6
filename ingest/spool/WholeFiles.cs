using System.IO.Hashing;
using SciTS.Core.Files;

namespace SciTS.Ingest.Spool;

/// <summary>
/// Reads and writes the spool's files that are replaced whole. A crash leaves the old content or the new.
/// </summary>
internal static class WholeFiles
{
    private const string TemporarySuffix = ".new";
    private const int HashBytes = 8;

    public static bool Has(this IDisk disk, string name) => disk.List().Contains(name);

    /// <summary>
    /// Does what <see cref="DurableFile"/> does, but on a disk whose crashes the tests can play through.
    /// </summary>
    public static void Replace(this IDisk disk, string name, IEnumerable<ReadOnlyMemory<byte>> chunks)
    {
        using (IDiskFile file = disk.Open(name + TemporarySuffix, FileMode.Create))
        {
            long offset = 0;
            foreach (ReadOnlyMemory<byte> chunk in chunks)
            {
                file.Write(chunk.Span, offset);
                offset += chunk.Length;
            }

            file.Sync();
        }

        disk.Rename(name + TemporarySuffix, name);
        disk.SyncFolder();
    }

    /// <summary>Writes a file that may be done without. A failed attempt leaves nothing behind.</summary>
    public static bool TryReplace(this IDisk disk, string name, IEnumerable<ReadOnlyMemory<byte>> chunks)
    {
        try
        {
            disk.Replace(name, chunks);
            return true;
        }
        catch (IOException)
        {
            disk.Delete(name + TemporarySuffix);
            return false;
        }
    }

    public static byte[] ReadAll(this IDisk disk, string name)
    {
        using IDiskFile file = disk.Open(name, FileMode.Open);
        byte[] bytes = new byte[file.Length];
        if (file.Read(bytes, 0) != bytes.Length)
        {
            throw new IOException($"{name} changed while it was read.");
        }

        return bytes;
    }

    /// <summary>Gives the content and its checksum twice, so that damage to one copy loses nothing.</summary>
    public static ReadOnlyMemory<byte>[] Mirrored(ReadOnlyMemory<byte> content)
    {
        byte[] hash = XxHash3.Hash(content.Span);
        return [content, hash, content, hash];
    }

    public static void ReplaceMirrored(this IDisk disk, string name, ReadOnlyMemory<byte> content) =>
        disk.Replace(name, Mirrored(content));

    /// <returns>Null if both copies are damaged.</returns>
    public static ArraySegment<byte>? ReadMirrored(this IDisk disk, string name)
    {
        byte[] bytes = disk.ReadAll(name);
        int half = bytes.Length / 2;
        return ContentIfIntact(new(bytes, 0, half)) ?? ContentIfIntact(new(bytes, half, half));
    }

    private static ArraySegment<byte>? ContentIfIntact(ArraySegment<byte> copy)
    {
        if (copy.Count < HashBytes)
        {
            return null;
        }

        ArraySegment<byte> content = copy[..^HashBytes];
        if (!copy.AsSpan(content.Count).SequenceEqual(XxHash3.Hash(content)))
        {
            return null;
        }

        return content;
    }
}
