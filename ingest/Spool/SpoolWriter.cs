using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <param name="MaxBytes">Of all segments together.</param>
internal sealed record SpoolLimits(long MaxBytes, long MaxSensors)
{
    /// <summary>Space comes back a segment at a time.</summary>
    public long SegmentBytes => Math.Min(64 << 20, MaxBytes / 8);
}

/// <summary>
/// Appends deliveries to the spool. One thread writes all that are waiting, syncs once, and only then answers them,
/// enters them in the registry and lets the drain see them. After a failed write, nothing more is written until its
/// bytes are gone for good.
/// </summary>
internal sealed class SpoolWriter : ILocalSink, IDisposable
{
    // Left free, because ClickHouse and the ledger need room to take the spool's records off the same disk.
    private const long ReservedBytes = 512 << 20;

    private readonly IDisk disk;
    private readonly Registry registry;
    private readonly SpoolLimits limits;
    private readonly Counters counters;
    private readonly TimeProvider clock;
    private readonly BlockingCollection<Entry> waiting = [];
    private readonly Lock writing = new();
    private readonly Thread thread;
    private IDiskFile? segment;
    private bool hasFailedWrite;
    private volatile StrongBox<Place> end;
    private volatile RefusedException? blockage;

    public SpoolWriter(IDisk disk, SpoolFolder folder, SpoolLimits limits, Counters counters, TimeProvider clock)
    {
        this.disk = disk;
        this.limits = limits;
        this.counters = counters;
        this.clock = clock;
        Segments = folder.Segments;
        registry = folder.Registry;
        end = new(folder.End);
        thread = new Thread(Run) { Name = "spool", IsBackground = true };
        thread.Start();
    }

    public Segments Segments { get; }

    public KnownSensors Sensors => registry.Sensors;

    public int NamingRound => Sensors.Round;

    /// <summary>Everything before it is on disk.</summary>
    public Place End => end.Value;

    /// <summary>Sent when <see cref="End"/> moves, and by the drain when it does.</summary>
    public Pulse Changed { get; } = new();

    public long Bytes
    {
        get
        {
            if (Segments.Starts is not { Count: > 0 } starts)
            {
                return 0;
            }

            return Math.Max(0, End.Position - starts[0]);
        }
    }

    /// <summary>Why the last write was refused for want of a working disk or of room, unless that has passed.</summary>
    public RefusedException? Blockage
    {
        get
        {
            if (blockage is { Cause: Refusal.SpoolFull } && Bytes < limits.MaxBytes / 2)
            {
                return null;
            }

            return blockage;
        }
    }

    /// <summary>What it leaves free on a disk of this size.</summary>
    public static long ReserveOn(long diskBytes) => Math.Min(ReservedBytes, diskBytes / 10);

    public async Task WriteAsync(Delivery delivery, CancellationToken cancel)
    {
        using Entry entry = Prepare(delivery);
        cancel.ThrowIfCancellationRequested();
        await AppendAsync(entry);
    }

    public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        Task.FromResult(registry.CheckpointOf(source));

    /// <returns>False for a repeat, which is not stored again.</returns>
    /// <exception cref="RefusedException">It was not stored.</exception>
    public Task<bool> AppendAsync(Entry entry)
    {
        try
        {
            waiting.Add(entry);
            return entry.Stored.Task;
        }
        catch (InvalidOperationException)
        {
            throw new RefusedException(Refusal.Busy, "The store is shutting down.", "Send it again later.");
        }
    }

    /// <summary>
    /// Changes the registry for good. It begins a segment, because a start would enter the last one's records again.
    /// </summary>
    public void Forget(Action<Registry> forget)
    {
        lock (writing)
        {
            forget(registry);
            UndoFailedWrite();
            segment?.Dispose();
            segment = null;
            segment = BeginSegment();
        }
    }

    /// <summary>The registry's bytes as of one moment, and the spool's end then.</summary>
    public (ReadOnlyMemory<byte> Registry, Place End) Snapshot()
    {
        lock (writing)
        {
            return (registry.Save(End), End);
        }
    }

    /// <summary>Answers those that are waiting first.</summary>
    public void Dispose()
    {
        waiting.CompleteAdding();
        thread.Join();
        segment?.Dispose();
        waiting.Dispose();
    }

    /// <summary>For a delivery whose sender may have left out a sensor's name.</summary>
    public Entry Prepare(Delivery delivery)
    {
        HashSet<ulong> announced = [.. delivery.Catalog.Select(sensor => SensorNames.IdOf(sensor.Name))];
        foreach (ulong id in delivery.Samples.Sensors)
        {
            if (!Sensors.Has(id) && !announced.Contains(id))
            {
                throw new RefusedException(
                    Refusal.Invalid,
                    $"The sensor with the id {id} has not been announced.",
                    "Send its name with its first samples."
                );
            }
        }

        return new Entry(delivery, receipt: 0);
    }

    private void Run()
    {
        var group = new Group();
        foreach (Entry entry in waiting.GetConsumingEnumerable())
        {
            lock (writing)
            {
                Admit(entry, group);
                if (waiting.Count == 0 || group.Bytes >= limits.SegmentBytes)
                {
                    Commit(group);
                }
            }
        }
    }

    private void Admit(Entry entry, Group group)
    {
        // Each is judged by the registry, which knows only what is synced.
        int newSensors = entry.Sensors.Where(sensor => !Sensors.Has(sensor.Id)).Distinct().Count();
        if (group.Touches(entry, newSensors > 0))
        {
            Commit(group);
            newSensors = entry.Sensors.Where(sensor => !Sensors.Has(sensor.Id)).Distinct().Count();
        }

        if (IsRepeat(entry))
        {
            counters.WritesRepeated.Add();
            entry.Stored.SetResult(false);
        }
        else if (
            (
                RefuseCheckpoint(entry) ?? RefuseSensors(entry, newSensors) ?? RefuseForSize(group.Bytes + entry.Length)
            ) is
            { } refusal
        )
        {
            entry.Stored.SetException(refusal);
        }
        else
        {
            group.Add(entry, newSensors > 0);
        }
    }

    private bool IsRepeat(Entry entry) =>
        registry.HasSeen(entry.Header.Receipt, Timestamps.From(clock.GetUtcNow()))
        || (
            entry.Checkpoint is { } checkpoint
            && checkpoint.Value != checkpoint.Previous
            && checkpoint.Value == registry.CheckpointOf(checkpoint.Source)
        );

    private RefusedException? RefuseCheckpoint(Entry entry) =>
        entry.Checkpoint switch
        {
            { } checkpoint when checkpoint.Previous != registry.CheckpointOf(checkpoint.Source) => new(
                Refusal.CheckpointMoved,
                "Another writer has moved this source's checkpoint.",
                "Read the checkpoint again, and go on from there."
            ),
            { Previous: null } when registry.CheckpointCharacters > Limits.AllCheckpointCharacters => new(
                Refusal.TooLarge,
                $"The sources' checkpoints have reached their limit of {Limits.AllCheckpointCharacters} characters.",
                "Import through another 'scits serve', with a --data-dir of its own."
            ),
            _ => null,
        };

    private RefusedException? RefuseSensors(Entry entry, int newSensors)
    {
        Dictionary<ulong, uint> checks = [];
        foreach ((SensorPrint sensor, string name) in entry.Sensors.Zip(entry.Names))
        {
            if (
                Sensors.Collides(sensor)
                || (!checks.TryAdd(sensor.Id, sensor.Check) && checks[sensor.Id] != sensor.Check)
            )
            {
                return new(
                    Refusal.Collision,
                    $"The name '{name}' has the same id as another sensor's ({sensor.Id}).",
                    "Change the name in any way."
                );
            }
        }

        if (newSensors == 0 || Sensors.Count + newSensors <= limits.MaxSensors)
        {
            return null;
        }

        return new(
            Refusal.TooManySensors,
            $"{newSensors} new sensors, such as "
                + $"'{entry.Names[Array.FindIndex(entry.Sensors, sensor => !Sensors.Has(sensor.Id))]}', "
                + $"would take the store past its limit of {limits.MaxSensors}.",
            "Check that no tag holds a value that keeps changing, or raise 'limits.sensors'."
        );
    }

    private RefusedException? RefuseForSize(long more)
    {
        // An all but empty spool takes a record of any size, or it never could.
        if (Bytes + more <= limits.MaxBytes || Bytes < limits.SegmentBytes)
        {
            return null;
        }

        // The last segment of an earlier run may be all that fills the spool.
        Try(() => segment ??= BeginSegment());
        return blockage = new(
            Refusal.SpoolFull,
            $"The spool is full: it holds {Bytes} bytes that wait for ClickHouse.",
            "Send it again later. Bring ClickHouse back, or raise 'spool.max_size'."
        );
    }

    private void Commit(Group group)
    {
        if (group.Entries.Count == 0)
        {
            return;
        }

        try
        {
            Place after = Write(group);
            foreach (Entry entry in group.Entries)
            {
                registry.Add(entry.Header, entry.Sensors, entry.Checkpoint, announced: true);
                counters.SamplesAccepted.Add(entry.Header.Samples);
            }

            end = new(after);
            blockage = null;
            counters.WritesAccepted.Add(group.Entries.Count);
            Changed.Send();
            SealAbove(limits.SegmentBytes - 1);
            foreach (Entry entry in group.Entries)
            {
                entry.Stored.SetResult(true);
            }
        }
        catch (IOException error)
        {
            RefusedException refusal = blockage = error.HResult is Disk.NoSpace or Disk.OverQuota
                ? new(
                    Refusal.DiskFull,
                    $"The disk of {disk.Folder} is full: {error.Message}",
                    "Send it again later. Free some space there."
                )
                : new(
                    Refusal.DiskFailed,
                    $"The spool in {disk.Folder} cannot be written: {error.Message}",
                    "Send it again later. Check that disk."
                );
            Try(UndoFailedWrite);
            foreach (Entry entry in group.Entries)
            {
                entry.Stored.SetException(refusal);
            }
        }

        group.Clear();
    }

    private Place Write(Group group)
    {
        UndoFailedWrite();
        (long free, long total) = disk.Space();
        long reserved = ReserveOn(total);
        if (free - group.Bytes < reserved)
        {
            // The segment in use may be what fills a small disk.
            SealAbove(0);
            throw new IOException(
                $"this write would leave less than the {reserved} bytes that ClickHouse needs to drain the spool.",
                Disk.NoSpace
            );
        }

        segment ??= BeginSegment();
        Place place = End;
        long start = Segments.Starts[^1];
        long now = Timestamps.From(clock.GetUtcNow());
        hasFailedWrite = true;
        foreach (Entry entry in group.Entries)
        {
            segment.Write(entry.Seal(place, now), place.Position - start);
            place = entry.Header.After(place.Position);
        }

        segment.Sync();
        hasFailedWrite = false;
        counters.Syncs.Add();
        return place;
    }

    private void UndoFailedWrite()
    {
        if (hasFailedWrite)
        {
            segment!.Truncate(End.Position - Segments.Starts[^1]);
            segment.Sync();
            hasFailedWrite = false;
        }
    }

    // The next is begun at once, because a segment can be freed only when it is not the last.
    private void SealAbove(long bytes)
    {
        if (Segments.Starts is [.., long start] && End.Position - start > bytes)
        {
            segment?.Dispose();
            segment = null;
            Try(() => segment = BeginSegment());
        }
    }

    private IDiskFile BeginSegment()
    {
        disk.ReplaceTwofold(Registry.FileName, registry.Save(End));
        return Segments.Create(End.Position);
    }

    // For a step that the next write repeats, and reports if it fails again.
    private static void Try(Action step)
    {
        try
        {
            step();
        }
        catch (IOException) { }
    }

    /// <summary>The entries that share one sync.</summary>
    private sealed class Group
    {
        private readonly HashSet<UInt128> receipts = [];
        private readonly HashSet<string> sources = [];
        private bool hasNewSensors;

        public List<Entry> Entries { get; } = [];

        public long Bytes { get; private set; }

        public bool Touches(Entry entry, bool newSensors) =>
            (newSensors && hasNewSensors)
            || (entry.Header.Receipt != 0 && receipts.Contains(entry.Header.Receipt))
            || (entry.Checkpoint is { } checkpoint && sources.Contains(checkpoint.Source));

        public void Add(Entry entry, bool newSensors)
        {
            Entries.Add(entry);
            receipts.Add(entry.Header.Receipt);
            sources.Add(entry.Checkpoint?.Source ?? "");
            Bytes = Bytes + entry.Length;
            hasNewSensors = hasNewSensors || newSensors;
        }

        public void Clear()
        {
            Entries.Clear();
            receipts.Clear();
            sources.Clear();
            Bytes = 0;
            hasNewSensors = false;
        }
    }
}
