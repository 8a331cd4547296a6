namespace SciTS.Ingest.Spool;

/// <summary>
/// The spool's files as of one moment, for a backup. It holds them open, so they can still be read once the spool has
/// freed them.
/// </summary>
public sealed class SpoolSnapshot : IDisposable
{
    private const int ChunkBytes = 1 << 16;

    private readonly List<(string Name, IEnumerable<ReadOnlyMemory<byte>> Chunks)> files = [];
    private readonly List<IDiskFile> openFiles = [];

    private SpoolSnapshot() { }

    /// <summary>Each chunk is valid until the next one is read.</summary>
    public IReadOnlyList<(string Name, IEnumerable<ReadOnlyMemory<byte>> Chunks)> Files => files;

    public void Dispose()
    {
        foreach (IDiskFile file in openFiles)
        {
            file.Dispose();
        }
    }

    internal static SpoolSnapshot Take(IDisk disk, SpoolWriter spool, BlockQueues queues)
    {
        var snapshot = new SpoolSnapshot();
        try
        {
            using (queues.HoldFiles())
            {
                snapshot.AddAll(disk, spool, queues);
            }

            return snapshot;
        }
        catch
        {
            snapshot.Dispose();
            throw;
        }
    }

    private void AddAll(IDisk disk, SpoolWriter spool, BlockQueues queues)
    {
        // The ledgers are read before the end, so that none is ahead of it.
        Ledger[] ledgers = [.. queues.All.Select(queue => queue.Ledger)];
        (ReadOnlyMemory<byte> registry, SpoolPosition end) = spool.Snapshot();
        files.Add((Registry.FileName, WholeFiles.Mirrored(registry)));
        foreach ((int shard, Ledger ledger) in ledgers.Index())
        {
            files.Add((Ledger.FileOf(shard), WholeFiles.Mirrored((ledger with { Acknowledged = end }).ToBytes())));
        }

        HashSet<string> present = [.. disk.List()];
        foreach (
            string name in SetAside
                .FilesOn(disk)
                .Concat([SpoolFormat.FileName, Layouts.FileName])
                .Where(present.Contains)
        )
        {
            AddFile(disk, name, long.MaxValue);
        }

        long firstNeeded = spool.Segments.Around(Ledger.FirstUnsentOfAny(ledgers, end).Offset).Start ?? 0;
        foreach (long start in spool.Segments.Starts)
        {
            if (start >= firstNeeded && start < end.Offset && present.Contains(Segments.NameOf(start)))
            {
                AddFile(disk, Segments.NameOf(start), end.Offset - start);
            }
        }
    }

    private void AddFile(IDisk disk, string name, long maxBytes)
    {
        IDiskFile file = disk.Open(name, FileMode.Open);
        openFiles.Add(file);
        files.Add((name, ReadChunks(file, Math.Min(maxBytes, file.Length))));
    }

    private static IEnumerable<ReadOnlyMemory<byte>> ReadChunks(IDiskFile file, long length)
    {
        byte[] buffer = new byte[ChunkBytes];
        for (long offset = 0; offset < length; offset += ChunkBytes)
        {
            int read = file.Read(buffer.AsSpan(0, (int)Math.Min(ChunkBytes, length - offset)), offset);
            yield return buffer.AsMemory(0, read);
        }
    }
}
