using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Queries;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Serving;

/// <summary>The parts that data goes through, from the spool to ClickHouse, put together.</summary>
internal sealed class Pipeline : IReadableStore, IDisposable
{
    // A query does not wait for a backlog that is larger.
    private const long AwaitedBacklogBytes = 100 << 20;

    private static readonly TimeSpan FreshWait = TimeSpan.FromSeconds(5);

    private readonly ServeSettings settings;
    private readonly IDisk disk;

    public Pipeline(ServeSettings settings, IDisk disk, Func<ServerAddress> address, Counters counters, Action<string> log)
    {
        (this.settings, this.disk, Counters) = (settings, disk, counters);
        SpoolFolder folder = SpoolFolder.Recover(disk, counters, log);
        Spool = new SpoolWriter(disk, folder, new SpoolLimits(settings.SpoolBytes, settings.MaxSensors), counters, TimeProvider.System);
        Queue = new BlockQueue(disk, Spool, folder.Ledger, Drain.MostSamples, counters, log);
        Store = new StoreConnection(address, settings, Spool.Sensors, log);
        Drain = new Drain(Spool, Queue, new BlockSender(disk, counters, log), Store, counters);
    }

    public Counters Counters { get; }

    public SpoolWriter Spool { get; }

    public BlockQueue Queue { get; }

    public StoreConnection Store { get; }

    public Drain Drain { get; }

    /// <summary>Whether ClickHouse has been tried. Writes are taken before that too.</summary>
    public bool HasStarted { get; set; }

    /// <summary>They stay over restarts, until somebody has dealt with them.</summary>
    public int SetAsideFiles =>
        disk.List()
            .Count(name =>
                name.StartsWith(WholeFiles.SetAside, StringComparison.Ordinal) && !name.EndsWith(SpoolFolder.TornSuffix, StringComparison.Ordinal)
            );

    public long DiskFreeBytes => disk.Space().Free;

    public IReadOnlyDictionary<Tier, TimeSpan> Retention => settings.Retention;

    public TimeSpan QueryTime => settings.QueryTime;

    public long ResultRows => settings.ResultRows;

    public bool Knows(string name) => SensorPrint.Of(name) is var sensor && Spool.Sensors.Has(sensor.Id) && !Spool.Sensors.Collides(sensor);

    public async Task<ClickHouseSession> OpenAsync(bool fresh, ICollection<string> notes, CancellationToken cancel)
    {
        long acknowledged = Spool.End.Position;
        IReadOnlyList<Stretch> backlog = Queue.Ledger.Backlog;
        long afterBacklog = backlog.Count > 0 ? backlog[^1].To.Position : 0;
        long awaitedFrom = Queue.UnsentBytes(to: afterBacklog) > AwaitedBacklogBytes ? afterBacklog : 0;
        bool flows = fresh ? await Drain.FlushAsync(awaitedFrom, acknowledged, FreshWait, cancel) : Store.Trouble is null;
        if (Queue.UnsentBytes(to: fresh || Store.Trouble is not null ? acknowledged : afterBacklog) > 0)
        {
            notes.Add($"Acknowledged writes still wait in the spool ({Queue.UnsentSamples} samples), and may be missing from this answer.");
        }

        // A query to a ClickHouse that hangs would wait until its time is up.
        if (Store.Reader is not { } reader || !(flows || await Store.AnswersAsync(cancel)))
        {
            throw new RefusedException(Refusal.StoreAway, $"ClickHouse is away. {Store.Trouble}", "Ask again later. Writes are kept meanwhile.");
        }

        return reader;
    }

    public void Dispose()
    {
        Spool.Dispose();
        Queue.NoteEnd();
        Store.Dispose();
    }
}
