using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Backup;

/// <summary>
/// The spool's files as of one moment. It holds them open, so they can still be read once the spool has freed them.
/// </summary>
internal sealed class FrozenSpool : IDisposable
{
    private readonly List<(string Name, IDiskFile File, long Length)> open = [];
    private readonly List<(string Name, IEnumerable<ReadOnlyMemory<byte>> Bytes)> made = [];

    /// <summary>Each piece is valid until the next is asked for.</summary>
    public IEnumerable<(string Name, IEnumerable<ReadOnlyMemory<byte>> Bytes)> Files =>
        made.Concat(open.Select(one => (one.Name, Read(one.File, one.Length))));

    /// <summary>It fits the tables only if no block is sent until those are frozen too.</summary>
    public void Freeze(IDisk disk, SpoolWriter spool, BlockQueues queues) =>
        queues.KeepingFiles(() => Open(disk, spool, queues));

    public void Dispose()
    {
        foreach ((string Name, IDiskFile File, long Length) one in open)
        {
            one.File.Dispose();
        }
    }

    private void Open(IDisk disk, SpoolWriter spool, BlockQueues queues)
    {
        // Before the end, so that no ledger is ahead of it.
        Ledger[] saved = [.. queues.All.Select(queue => queue.Ledger)];
        (ReadOnlyMemory<byte> registry, Place end) = spool.Snapshot();
        Ledger[] ledgers = [.. saved.Select(ledger => ledger with { Acknowledged = end })];
        made.Add((Registry.FileName, WholeFiles.Twofold(registry)));
        made.AddRange(
            ledgers.Select(
                (ledger, shard) => (Ledger.FileOf(shard), WholeFiles.Twofold(ledger.ToBytes()).AsEnumerable())
            )
        );

        IReadOnlyList<string> present = disk.List();
        long first = spool.Segments.Around(Ledger.FirstUnsent(ledgers, end).Position).Start ?? 0;
        IEnumerable<(string Name, long Most)> wanted = disk.SetAsideFiles()
            .Concat([SpoolFolder.FormatFile, Layouts.FileName])
            .Select(name => (name, long.MaxValue))
            .Concat(
                spool
                    .Segments.Starts.Where(start => start >= first && start < end.Position)
                    .Select(start => (Segments.NameOf(start), end.Position - start))
            );
        foreach ((string name, long most) in wanted.Where(file => present.Contains(file.Name)))
        {
            IDiskFile file = disk.Open(name, FileMode.Open);
            open.Add((name, file, Math.Min(most, file.Length)));
        }
    }

    private static IEnumerable<ReadOnlyMemory<byte>> Read(IDiskFile file, long length)
    {
        byte[] buffer = new byte[1 << 16];
        for (long offset = 0; offset < length; offset += buffer.Length)
        {
            yield return buffer.AsMemory(
                0,
                file.Read(buffer.AsSpan(0, (int)Math.Min(buffer.Length, length - offset)), offset)
            );
        }
    }
}
