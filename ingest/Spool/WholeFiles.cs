using System.IO.Hashing;

namespace SciTS.Ingest.Spool;

/// <summary>Files that are written at once. A crash leaves the old content or the new.</summary>
internal static class WholeFiles
{
    public const string DraftSuffix = ".new";

    /// <summary>
    /// Starts the name of every file that holds what could not be sent. The spool never removes these.
    /// </summary>
    public const string SetAside = "set-aside-";

    private const int HashBytes = 8;

    public static void Replace(this IDisk disk, string name, IEnumerable<ReadOnlyMemory<byte>> parts)
    {
        using (IDiskFile file = disk.Open(name + DraftSuffix, FileMode.Create))
        {
            long offset = 0;
            foreach (ReadOnlyMemory<byte> part in parts)
            {
                file.Write(part.Span, offset);
                offset += part.Length;
            }

            file.Sync();
        }

        disk.Rename(name + DraftSuffix, name);
        disk.SyncFolder();
    }

    /// <summary>
    /// Those that hold acknowledged samples. They stay over restarts, until somebody has dealt with them.
    /// </summary>
    public static List<string> SetAsideFiles(this IDisk disk) =>
        [
            .. disk.List()
                .Where(name =>
                    name.StartsWith(SetAside, StringComparison.Ordinal)
                    && !name.EndsWith(SpoolFolder.TornSuffix, StringComparison.Ordinal)
                ),
        ];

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

    /// <summary>The content and its checksum twice, so that damage to one copy loses nothing.</summary>
    public static ReadOnlyMemory<byte>[] Twofold(ReadOnlyMemory<byte> content)
    {
        byte[] hash = XxHash3.Hash(content.Span);
        return [content, hash, content, hash];
    }

    public static void ReplaceTwofold(this IDisk disk, string name, ReadOnlyMemory<byte> content) =>
        disk.Replace(name, Twofold(content));

    /// <returns>Null if both copies are damaged.</returns>
    public static ArraySegment<byte>? ReadTwofold(this IDisk disk, string name)
    {
        byte[] bytes = disk.ReadAll(name);
        int half = bytes.Length / 2;
        foreach (ArraySegment<byte> copy in (ArraySegment<byte>[])[new(bytes, 0, half), new(bytes, half, half)])
        {
            if (half >= HashBytes && copy.AsSpan(half - HashBytes).SequenceEqual(XxHash3.Hash(copy[..^HashBytes])))
            {
                return copy[..^HashBytes];
            }
        }

        return null;
    }
}
