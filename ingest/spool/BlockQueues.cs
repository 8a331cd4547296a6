using Microsoft.Extensions.Logging;

namespace SciTS.Ingest.Spool;

/// <summary>
/// The spool's queues, one for each shard, and what they must decide together. Each goes through all records at its
/// own pace.
/// </summary>
internal sealed class BlockQueues
{
    private readonly IDisk disk;
    private readonly SpoolWriter spool;
    private readonly ReservedSpace reservedSpace;
    private readonly HashSet<string> setAsideFiles = [];

    // For each shard that has a new database: until when its earlier one was written, if it had one.
    private readonly Dictionary<int, long?> newDatabases = [];
    private readonly Lock files = new();

    /// <param name="maxSamples">The size of a block before it is cut down to one shard's samples.</param>
    public BlockQueues(
        IDisk disk,
        SpoolWriter spool,
        RecoveredSpool recovered,
        int maxSamples,
        SpoolMetrics metrics,
        ILogger logger
    )
    {
        this.disk = disk;
        this.spool = spool;
        reservedSpace = new ReservedSpace(disk);
        Layouts = recovered.Layouts;
        All =
        [
            .. recovered.Ledgers.Select(
                (ledger, shard) => new BlockQueue(disk, spool, this, shard, ledger, maxSamples, metrics, logger)
            ),
        ];
    }

    public IReadOnlyList<BlockQueue> All { get; }

    public Layouts Layouts { get; }

    public SpoolPosition FirstUnsent => Ledger.FirstUnsentOfAny(All.Select(queue => queue.Ledger), spool.End);

    /// <summary>Deletes the segments that every shard has all of.</summary>
    public void FreeSentSegments()
    {
        lock (files)
        {
            spool.Segments.FreeBefore(FirstUnsent.Offset);
            reservedSpace.Restore();
        }
    }

    /// <summary>No segment is deleted, and no file is set aside, until the result is disposed.</summary>
    public Lock.Scope HoldFiles() => files.EnterScope();

    public void Save(Ledger ledger, int shard)
    {
        lock (files)
        {
            reservedSpace.WriteEvenIfFull(() => ledger.Save(disk, shard));
        }
    }

    /// <summary>
    /// Checkpoints are forgotten only once every shard has a new database, because they still hold for any other shard.
    /// </summary>
    /// <param name="sentUntil">Until when the shard's earlier database was written, if it had one.</param>
    /// <returns>Whether they were forgotten.</returns>
    public bool NoteNewDatabase(int shard, long? sentUntil)
    {
        lock (files)
        {
            newDatabases[shard] = sentUntil;
            if (sentUntil is not null)
            {
                spool.Sensors.AskForNewAnnouncements();
            }

            if (newDatabases.Count < All.Count || newDatabases.Values.Min() is not { } lostUntil)
            {
                return false;
            }

            spool.ChangeRegistry(registry => registry.ForgetCheckpoints(long.MinValue, lostUntil));
            newDatabases.Clear();
            return true;
        }
    }

    /// <returns>False if another shard has already set the same thing aside.</returns>
    public bool SaveSetAside(string name, IEnumerable<ReadOnlyMemory<byte>> bytes)
    {
        lock (files)
        {
            disk.Replace(name, bytes);
            return setAsideFiles.Add(name);
        }
    }
}
