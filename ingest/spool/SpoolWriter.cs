using System.Collections.Concurrent;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// Appends deliveries to the spool. One thread writes all that are waiting, and syncs once. Only then does it enter
/// them in the registry, let the drains see them, and answer their senders. After a failed write, nothing more is
/// written until its bytes are gone for good.
/// </summary>
internal sealed class SpoolWriter : IDisposable
{
    private readonly IDisk disk;
    private readonly Registry registry;
    private readonly Admission admission;
    private readonly SpoolLimits limits;
    private readonly SpoolMetrics metrics;
    private readonly TimeProvider clock;
    private readonly BlockingCollection<SpoolEntry> waiting = [];
    private readonly CommitGroup group = new();
    private readonly Lock writing = new();
    private readonly Thread thread;
    private IDiskFile? segment;
    private bool hasFailedWrite;
    private volatile StrongBox<SpoolPosition> end;
    private volatile RefusedException? blockage;

    public SpoolWriter(
        IDisk disk,
        RecoveredSpool recovered,
        SpoolLimits limits,
        SpoolMetrics metrics,
        TimeProvider clock
    )
    {
        this.disk = disk;
        this.limits = limits;
        this.metrics = metrics;
        this.clock = clock;
        Segments = recovered.Segments;
        registry = recovered.Registry;
        admission = new Admission(registry, limits.MaxSensors);
        end = new StrongBox<SpoolPosition>(recovered.End);
        thread = new Thread(Run) { Name = "spool", IsBackground = true };
        thread.Start();
    }

    public Segments Segments { get; }

    public CommitFeed Feed { get; } = new();

    public KnownSensors Sensors => registry.Sensors;

    /// <summary>Everything before it is on disk.</summary>
    public SpoolPosition End => end.Value;

    /// <summary>Is set when <see cref="End"/> moves, and by a drain when that does.</summary>
    public AsyncSignal Changed { get; } = new();

    public long Bytes => Math.Max(0, End.Offset - Segments.Starts.FirstOrDefault(End.Offset));

    /// <summary>Why the last write was refused for want of room or of a working disk, unless that has passed.</summary>
    public RefusedException? Blockage
    {
        get
        {
            RefusedException? last = blockage;
            bool hasDrained = last?.Cause == Refusal.SpoolFull && Bytes < limits.MaxBytes / 2;
            return hasDrained ? null : last;
        }
    }

    private long Now => Timestamps.From(clock.GetUtcNow());

    public async Task WriteAsync(Delivery delivery, CancellationToken cancel)
    {
        using SpoolEntry entry = Prepare(delivery);
        cancel.ThrowIfCancellationRequested();
        await AppendAsync(entry);
    }

    public string? CheckpointOf(string source) => registry.CheckpointOf(source);

    /// <summary>Makes the entry for a delivery whose sender may have left out a sensor's name.</summary>
    public SpoolEntry Prepare(Delivery delivery)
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

        return new SpoolEntry(delivery);
    }

    /// <summary>Completes when the entry is on disk.</summary>
    /// <returns>False if it repeats the delivery that set its checkpoint, and so is not stored again.</returns>
    /// <exception cref="RefusedException">It was not stored.</exception>
    public Task<bool> AppendAsync(SpoolEntry entry)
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
    /// Changes the registry for good. It begins a new segment, because a start would enter the last one's records
    /// again.
    /// </summary>
    public void ChangeRegistry(Action<Registry> change)
    {
        lock (writing)
        {
            change(registry);
            UndoFailedWrite();
            CloseSegment();
            EnsureSegment();
        }
    }

    /// <summary>Gives the registry's bytes and the spool's end as of one moment.</summary>
    public (ReadOnlyMemory<byte> Registry, SpoolPosition End) Snapshot()
    {
        lock (writing)
        {
            return (registry.Save(End), End);
        }
    }

    /// <summary>Answers the entries that are waiting first.</summary>
    public void Dispose()
    {
        waiting.CompleteAdding();
        thread.Join();
        CloseSegment();
        waiting.Dispose();
    }

    private void Run()
    {
        foreach (SpoolEntry entry in waiting.GetConsumingEnumerable())
        {
            lock (writing)
            {
                Admit(entry);
                if (waiting.Count == 0 || group.Bytes >= limits.SegmentBytes)
                {
                    Commit();
                }
            }
        }
    }

    private void Admit(SpoolEntry entry)
    {
        int newSensors = admission.CountNewSensors(entry);
        if (group.Affects(entry, bringsNewSensors: newSensors > 0))
        {
            Commit();
            newSensors = admission.CountNewSensors(entry);
        }

        if (admission.IsRepeat(entry))
        {
            metrics.WritesRepeated.Add();
            entry.Stored.SetResult(false);
            return;
        }

        RefusedException? refusal = admission.FindRefusal(entry, newSensors) ?? CheckRoom(group.Bytes + entry.Length);
        if (refusal is not null)
        {
            entry.Stored.SetException(refusal);
            return;
        }

        group.Add(entry, bringsNewSensors: newSensors > 0);
    }

    private RefusedException? CheckRoom(long moreBytes)
    {
        // An all but empty spool takes a record of any size, or it never could.
        if (Bytes + moreBytes <= limits.MaxBytes || Bytes < limits.SegmentBytes)
        {
            return null;
        }

        // The last segment of an earlier run may be all that fills the spool, and can be freed only behind a new one.
        LeaveFailureToNextWrite(EnsureSegment);
        blockage = new RefusedException(
            Refusal.SpoolFull,
            $"The spool is full: it holds {Bytes} bytes that wait for ClickHouse.",
            "Send it again later. Bring ClickHouse back, or raise 'spool.max_size'."
        );
        return blockage;
    }

    private void Commit()
    {
        if (group.Entries.Count == 0)
        {
            return;
        }

        try
        {
            Acknowledge(WriteAndSync());
        }
        catch (IOException error)
        {
            Refuse(error);
        }

        group.Clear();
    }

    /// <returns>The new end.</returns>
    private SpoolPosition WriteAndSync()
    {
        UndoFailedWrite();
        RequireFreeSpace();
        EnsureSegment();

        SpoolPosition position = End;
        long segmentStart = Segments.Starts[^1];
        long now = Now;

        // The write counts as failed until the sync has returned.
        hasFailedWrite = true;
        foreach (SpoolEntry entry in group.Entries)
        {
            segment.Write(entry.Seal(position, now), position.Offset - segmentStart);
            position = entry.Header.EndFrom(position.Offset);
        }

        segment.Sync();
        hasFailedWrite = false;
        metrics.Syncs.Add();
        return position;
    }

    private void Acknowledge(SpoolPosition newEnd)
    {
        long offset = End.Offset;
        foreach (SpoolEntry entry in group.Entries)
        {
            offset += entry.Length;
            Feed.Publish(entry, offset);
            registry.Add(entry.Header, entry.Sensors, entry.Checkpoint, announced: true);
            metrics.SamplesAccepted.Add(entry.Header.Samples);
        }

        end = new StrongBox<SpoolPosition>(newEnd);
        blockage = null;
        metrics.WritesAccepted.Add(group.Entries.Count);
        Changed.Set();
        RotateSegmentAt(limits.SegmentBytes);
        foreach (SpoolEntry entry in group.Entries)
        {
            entry.Stored.SetResult(true);
        }
    }

    private void Refuse(IOException error)
    {
        RefusedException refusal = RefusalFor(error);
        blockage = refusal;
        LeaveFailureToNextWrite(UndoFailedWrite);
        foreach (SpoolEntry entry in group.Entries)
        {
            entry.Stored.SetException(refusal);
        }
    }

    private RefusedException RefusalFor(IOException error)
    {
        if (Disk.IsFull(error))
        {
            return new RefusedException(
                Refusal.DiskFull,
                $"The disk of {disk.Folder} is full: {error.Message}",
                "Send it again later. Free some space there."
            );
        }

        return new RefusedException(
            Refusal.DiskFailed,
            $"The spool in {disk.Folder} cannot be written: {error.Message}",
            "Send it again later. Check that disk."
        );
    }

    private void RequireFreeSpace()
    {
        (long free, long total) = disk.Space();
        long reserved = SpoolLimits.ReservedOn(total);
        if (free - group.Bytes < reserved)
        {
            // The segment in use may be what fills a small disk.
            RotateSegmentAt(minBytes: 1);
            throw new IOException(
                $"this write would leave less than the {reserved} bytes that ClickHouse needs to drain the spool.",
                Disk.NoSpace
            );
        }
    }

    private void UndoFailedWrite()
    {
        if (hasFailedWrite)
        {
            segment!.Truncate(End.Offset - Segments.Starts[^1]);
            segment.Sync();
            hasFailedWrite = false;
        }
    }

    // The next segment is begun at once, because a segment can be freed only when it is not the last.
    private void RotateSegmentAt(long minBytes)
    {
        if (Segments.Starts is [.., long start] && End.Offset - start >= minBytes)
        {
            CloseSegment();
            LeaveFailureToNextWrite(EnsureSegment);
        }
    }

    [MemberNotNull(nameof(segment))]
    private void EnsureSegment()
    {
        if (segment is null)
        {
            disk.ReplaceMirrored(Registry.FileName, registry.Save(End));
            segment = Segments.Create(End.Offset);
        }
    }

    private void CloseSegment()
    {
        segment?.Dispose();
        segment = null;
    }

    private static void LeaveFailureToNextWrite(Action step)
    {
        try
        {
            step();
        }
        catch (IOException)
        {
            // The next write repeats the step, and reports it if it fails again.
        }
    }
}
