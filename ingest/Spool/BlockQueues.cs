namespace SciTS.Ingest.Spool;

/// <summary>
/// The spool's queues, one for each shard, and what they must not do each for itself. Each goes through all records at
/// its own pace.
/// </summary>
internal sealed class BlockQueues
{
    private readonly IDisk disk;
    private readonly SpoolWriter spool;
    private readonly Ballast ballast;
    private readonly HashSet<string> setAside = [];
    private readonly Dictionary<int, long?> anew = [];
    private readonly Lock sharing = new();

    /// <param name="mostSamples">In a block, before it is cut down to one shard's.</param>
    public BlockQueues(
        IDisk disk,
        SpoolWriter spool,
        SpoolFolder folder,
        int mostSamples,
        Counters counters,
        Action<string> log
    )
    {
        this.disk = disk;
        this.spool = spool;
        ballast = new Ballast(disk);
        Layouts = folder.Layouts;
        All =
        [
            .. folder.Ledgers.Select(
                (ledger, shard) => new BlockQueue(disk, spool, this, shard, ledger, mostSamples, counters, log)
            ),
        ];
    }

    public IReadOnlyList<BlockQueue> All { get; }

    public Layouts Layouts { get; }

    public Place FirstUnsent => Ledger.FirstUnsent(All.Select(queue => queue.Ledger), spool.End);

    /// <summary>Those of the records that the slowest shard has yet to go through.</summary>
    public long UnsentSamples => All.Max(queue => queue.UnsentSamples);

    public long? OldestUnsent => All.Min(queue => queue.OldestUnsent);

    public long UnsentBytes(long to = long.MaxValue) => All.Max(queue => queue.UnsentBytes(to: to));

    /// <summary>Deletes the segments that every shard has all of.</summary>
    public void Free()
    {
        lock (sharing)
        {
            spool.Segments.FreeBefore(FirstUnsent.Position);
            ballast.Restore();
        }
    }

    /// <summary>No segment is deleted, and no file set aside, while the action runs.</summary>
    public void KeepingFiles(Action action)
    {
        lock (sharing)
        {
            action();
        }
    }

    public void Save(Ledger ledger, int shard)
    {
        lock (sharing)
        {
            ballast.Spending(() => ledger.Save(disk, shard));
        }
    }

    /// <summary>
    /// Requests and imports are forgotten only once no shard has them, because any other would take its part twice.
    /// </summary>
    /// <param name="sent">Until when the shard's earlier database was written, if it had one.</param>
    /// <returns>Whether they were.</returns>
    public bool BeginsAnew(int shard, long? sent)
    {
        lock (sharing)
        {
            anew[shard] = sent;
            if (sent is not null)
            {
                spool.Sensors.AskForNewAnnouncements();
            }

            if (anew.Count < All.Count || anew.Values.Min() is not { } until)
            {
                return false;
            }

            spool.Forget(registry =>
            {
                registry.ForgetReceipts(long.MinValue, until);
                registry.ForgetCheckpoints(long.MinValue, until);
            });
            anew.Clear();
            return true;
        }
    }

    /// <returns>Whether this damage is news.</returns>
    public bool SetAside(string name, IEnumerable<ReadOnlyMemory<byte>> bytes)
    {
        lock (sharing)
        {
            disk.Replace(name, bytes);
            return setAside.Add(name);
        }
    }
}
