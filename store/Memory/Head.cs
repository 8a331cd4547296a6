using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Folding;
using SciTS.Store.Shards;

namespace SciTS.Store.Memory;

/// <summary>
/// The samples that arrived last, and each sensor's newest value. It is bounded by its size and not by their times.
/// <para>
/// It is anchored once it has learnt each sensor's newest sample from ClickHouse. While nobody else writes, it then has
/// every sample after a sensor's floor. Otherwise it only supplies those that ClickHouse does not have yet.
/// </para>
/// </summary>
/// <param name="sentOffset">Gives the offset up to which ClickHouse has all of the spool's records.</param>
internal sealed class Head(long maxBytes, Func<long> sentOffset)
{
    // Writers get their turn after this many sensors of a query.
    private const int SensorsInOneTurn = 1000;

    // The log has room for these beyond its size.
    private const int RowsBetweenEvictions = 1024;

    private const int UnsentRecordBytes = 32;

    private readonly Lock access = new();
    private readonly SampleLog log = new(maxBytes);
    private readonly Dictionary<ulong, int> indexOf = [];
    private readonly List<SensorState> sensors = [];

    // For each record that is in the log and not in ClickHouse: where it ends in the log, and in the spool.
    private readonly Queue<(long Position, long Offset)> unsentRecords = [];
    private long firstUnsent;
    private long sent;

    private long floorOfUnknown = Timestamps.Now;
    private int generation;

    public bool IsAnchored { get; private set; }

    public long Bytes => log.Bytes + (unsentRecords.Count * UnsentRecordBytes);

    public void Add(Commit commit)
    {
        SampleBatch samples = commit.Delivery.Samples;
        if (samples.Count == 0)
        {
            return;
        }

        // A file would push the live samples out, and only the store can count its equal rows.
        bool isKept = commit.Delivery.Import is null && !samples.HasOccurrences;
        lock (access)
        {
            NoteSent();
            if (isKept)
            {
                unsentRecords.Enqueue((log.End + samples.Count, commit.Offset));
            }

            AddRows(samples, commit.Offset, isKept);
        }
    }

    /// <summary>Gives what it has of each sensor in a window.</summary>
    /// <param name="maxEntries">How many of a sensor's entries may be looked at. ClickHouse must supply the rest.</param>
    public RecentSamples[] Read(IReadOnlyList<(ulong Sensor, Window Window)> wanted, int maxEntries, Reach reach) =>
        ReadEach(wanted, one => ViewOf(one.Sensor, reach).Read(one.Window, maxEntries));

    /// <summary>Gives what it knows of each sensor's last sample at or before a time.</summary>
    public LastSample[] LastUntil(IReadOnlyList<ulong> ids, long time, bool onlyCounted, Reach reach) =>
        ReadEach(ids, id => ViewOf(id, reach).LastUntil(time, onlyCounted));

    public Coverage[] CoverageOf(IReadOnlyList<ulong> ids, Reach reach) =>
        ReadEach(ids, id => ViewOf(id, reach).Coverage);

    /// <summary>Is called when another writer may have added samples.</summary>
    public void Unanchor()
    {
        lock (access)
        {
            IsAnchored = false;
            floorOfUnknown = Timestamps.Now;
            generation++;
        }
    }

    /// <summary>Is called when stored samples have changed. Only those that are still to be sent stay.</summary>
    public void Forget()
    {
        lock (access)
        {
            Unanchor();
            NoteSent();
            while (log.Start < firstUnsent)
            {
                log.RemoveOldest();
            }

            foreach (ref SensorState sensor in CollectionsMarshal.AsSpan(sensors))
            {
                sensor.Floor = Math.Max(sensor.Floor, floorOfUnknown);
                sensor.Newest = Math.Max(sensor.Newest, sensor.Floor);
                sensor.KnowsLatest = false;
            }
        }
    }

    /// <summary>Is called when only some sensors' stored samples have changed, and none after a time.</summary>
    public void Forget(IEnumerable<ulong> ids, long until)
    {
        lock (access)
        {
            generation++;
            foreach (ulong id in ids)
            {
                int index = IndexOf(id);
                ref SensorState sensor = ref CollectionsMarshal.AsSpan(sensors)[index];
                sensor.Floor = Math.Max(sensor.Floor, until);
                sensor.Newest = Math.Max(sensor.Newest, until);
                sensor.KnowsLatest = false;
            }
        }
    }

    /// <summary>Is called before the stored samples are read for <see cref="Anchor"/>.</summary>
    public AnchorPoint BeginAnchoring()
    {
        lock (access)
        {
            NoteSent();
            return new AnchorPoint(generation, sent, firstUnsent);
        }
    }

    /// <summary>Does nothing if the store has changed in another way since the point was taken.</summary>
    /// <param name="stored">Has every sensor of which ClickHouse has a sample.</param>
    public void Anchor(AnchorPoint point, Dictionary<ulong, StoredEnd> stored)
    {
        lock (access)
        {
            if (point.Generation != generation)
            {
                return;
            }

            while (log.Start < point.Position)
            {
                log.RemoveOldest();
            }

            foreach (ulong id in stored.Keys)
            {
                IndexOf(id);
            }

            Span<SensorState> states = CollectionsMarshal.AsSpan(sensors);
            foreach (ref SensorState sensor in states)
            {
                AnchorSensor(ref sensor, stored.GetValueOrDefault(sensor.Id, StoredEnd.None), point);
            }

            for (long position = log.Start; position < log.End; position++)
            {
                ref SensorState sensor = ref states[log[position].Sensor];
                sensor.Newest = Math.Max(sensor.Newest, log[position].Time);
            }

            IsAnchored = true;
        }
    }

    private static void AnchorSensor(ref SensorState sensor, StoredEnd stored, AnchorPoint point)
    {
        bool hasLeftSince = sensor.LeftOffset > point.Offset;
        sensor.Floor = hasLeftSince ? Math.Max(sensor.Floor, stored.Floor) : stored.Floor;
        sensor.Newest = sensor.Floor;
        sensor.KnowsLatest = stored.KnowsLatest && !hasLeftSince;
        sensor.Latest = stored.Latest;
    }

    private void AddRows(SampleBatch samples, long offset, bool isKept)
    {
        ReadOnlySpan<ulong> ids = samples.Sensors;
        ReadOnlySpan<long> times = samples.Times;
        ReadOnlySpan<double> numbers = samples.Values;
        ReadOnlySpan<ValueKind> kinds = samples.Kinds;
        bool mayHaveDetails =
            samples.HasStatuses || samples.TextCount > 0 || samples.Remainders.ContainsAnyExcept((short)0);
        int index = IndexOf(ids[0]);
        for (int row = 0; row < ids.Length; row++)
        {
            index = row == 0 ? index : IndexAfter(index, ids[row]);
            ref SensorState sensor = ref CollectionsMarshal.AsSpan(sensors)[index];
            var sample = new PackedSample(times[row], numbers[row], kinds[row]);
            SampleDetails? details = mayHaveDetails
                ? SampleDetails.Of(samples.ValueAt(row), samples.Statuses[row])
                : null;
            bool isInOrder = sensor.Arrive(sample.Time);
            if (!isKept)
            {
                sensor.Leave(sample, details, offset, sent);
                continue;
            }

            log.Append(index, sample, details, sensor.LastPosition, isInOrder);
            sensor.LastPosition = log.End - 1;
            if (row % RowsBetweenEvictions == 0)
            {
                Evict();
            }
        }

        Evict();
    }

    private void Evict()
    {
        Span<SensorState> states = CollectionsMarshal.AsSpan(sensors);
        while (Bytes > maxBytes && log.Start < log.End)
        {
            long position = log.Start;
            long offset = position < firstUnsent ? sent : unsentRecords.Peek().Offset;
            ref readonly SampleLog.Entry entry = ref log[position];
            states[entry.Sensor].Leave(entry.Sample, log.DetailsAt(position), offset, sent);
            log.RemoveOldest();
            if (position >= firstUnsent && unsentRecords.Peek().Position == log.Start)
            {
                firstUnsent = unsentRecords.Dequeue().Position;
            }
        }
    }

    private void NoteSent()
    {
        sent = sentOffset();
        while (unsentRecords.TryPeek(out (long Position, long Offset) record) && record.Offset <= sent)
        {
            firstUnsent = unsentRecords.Dequeue().Position;
        }
    }

    // Writers send their sensors in the same order each time. Looking each one up took half of the head's time.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private int IndexAfter(int previous, ulong id)
    {
        Span<SensorState> states = CollectionsMarshal.AsSpan(sensors);
        if (states[states[previous].Follower].Id == id)
        {
            return states[previous].Follower;
        }

        int index = IndexOf(id);
        CollectionsMarshal.AsSpan(sensors)[previous].Follower = index;
        return index;
    }

    private int IndexOf(ulong id)
    {
        ref int index = ref CollectionsMarshal.GetValueRefOrAddDefault(indexOf, id, out bool exists);
        if (!exists)
        {
            index = sensors.Count;
            sensors.Add(NewSensor(id));
        }

        return index;
    }

    private SensorState NewSensor(ulong id)
    {
        long floor = IsAnchored ? long.MinValue : floorOfUnknown;
        return new SensorState
        {
            Id = id,
            Floor = floor,
            Newest = floor,
            LastPosition = -1,
            KnowsLatest = IsAnchored,
        };
    }

    private TResult[] ReadEach<TWanted, TResult>(IReadOnlyList<TWanted> wanted, Func<TWanted, TResult> read)
    {
        var results = new TResult[wanted.Count];
        for (int first = 0; first < wanted.Count; first += SensorsInOneTurn)
        {
            lock (access)
            {
                NoteSent();
                for (int index = first; index < Math.Min(wanted.Count, first + SensorsInOneTurn); index++)
                {
                    results[index] = read(wanted[index]);
                }
            }
        }

        return results;
    }

    private SensorView ViewOf(ulong id, Reach reach)
    {
        SensorState sensor = indexOf.TryGetValue(id, out int index) ? sensors[index] : NewSensor(id);
        bool isComplete = IsAnchored && reach != Reach.Shared;

        // Without ClickHouse, what this process has written is better than no answer. A note says so.
        if (!isComplete && !(reach == Reach.Away && sensor.IsWritten))
        {
            sensor.Floor = long.MaxValue;
            sensor.KnowsLatest = false;
        }

        return new SensorView(log, sensor, firstUnsent, isComplete ? new Stamp(generation, sensor.LateSamples) : null);
    }
}

/// <summary>How far the spool had been sent when the anchoring began: as an offset, and as a position in the log.</summary>
internal readonly record struct AnchorPoint(int Generation, long Offset, long Position);

/// <summary>How one sensor's samples in ClickHouse end. See <see cref="SensorState"/> for the members.</summary>
internal readonly record struct StoredEnd(long Floor, bool KnowsLatest, Reading? Latest)
{
    public static readonly StoredEnd None = new(long.MinValue, KnowsLatest: true, Latest: null);
}
