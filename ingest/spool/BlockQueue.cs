using System.Security.Cryptography;
using System.Text;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// Cuts the spool into one shard's blocks, one at a time. A block has that shard's samples, and all names and gaps.
/// Live records and the backlog take turns. Any thread may read the figures, but only one takes blocks.
/// </summary>
/// <param name="maxSamples">No block has more, unless a single record does.</param>
internal sealed class BlockQueue(
    IDisk disk,
    SpoolWriter spool,
    BlockQueues all,
    int shard,
    Ledger recovered,
    int maxSamples,
    SpoolMetrics metrics,
    ILogger logger
)
{
    public const string GapSource = "spool";

    // When this many blocks of live records wait, they become the backlog, so that newer records can go first.
    private const int MaxLiveBlocks = 3;

    private readonly BlockReader reader = new(disk, spool.Segments, all.Layouts, shard, maxSamples);
    private readonly int maxSamples = maxSamples;
    private readonly uint writerId = (uint)RandomNumberGenerator.GetInt32(1, int.MaxValue);
    private readonly List<Gap> damageGaps = [];
    private volatile Ledger ledger = recovered;
    private bool isBacklogsTurn;

    public Ledger Ledger => ledger;

    public bool IsOneOfSeveral => all.All.Count > 1;

    /// <summary>
    /// The size at which a block counts as full. Live records beyond it still go along, because they would otherwise
    /// wait for one more block.
    /// </summary>
    public int TargetBlockSamples { get; set; } = maxSamples;

    public bool HasBacklogOrUnfinishedBlock =>
        ledger is { Sending: not null } or { Backlog.Count: > 0 } or { Sliced.Count: > 0 };

    /// <summary>The gaps of the last block that stand for records which could not be read.</summary>
    public IReadOnlyList<Gap> DamageGaps => damageGaps;

    /// <summary>How much of a block the live records would fill that are in none yet.</summary>
    public double LiveFraction
    {
        get
        {
            SpoolPosition from = ledger.Live;
            SpoolPosition to = spool.End;
            double bySamples = (double)(to.Samples - from.Samples) / TargetBlockSamples;
            double byBytes = (double)(to.Offset - from.Offset) / BlockReader.MaxBlockBytes;
            return Math.Max(bySamples, byBytes);
        }
    }

    public long UnsentSamples => ledger.Unsent(spool.End).Sum(range => range.Samples());

    /// <summary>When the oldest unsent record was accepted.</summary>
    public long? OldestUnsentTime
    {
        get
        {
            if (ledger.Unsent(spool.End).FirstOrDefault() is not { } oldest)
            {
                return null;
            }

            return new RecordReader(disk, spool.Segments).FirstAcceptedAt(oldest.From.Offset, oldest.To.Offset)
                ?? oldest.To.Time;
        }
    }

    public long UnsentBytes(long from = 0, long to = long.MaxValue) =>
        ledger.Unsent(spool.End).Sum(range => range.BytesWithin(from, to));

    /// <summary>Gives the block that was being sent, or else a new one. It is valid until the next call.</summary>
    /// <returns>Null if nothing is unsent.</returns>
    public Block? Take()
    {
        if (ledger.Sending is { } unfinished)
        {
            Read(unfinished.Records, sampleLimit: null, unfinished.Slice);
            return Label(unfinished, isResumed: true);
        }

        SpoolPosition end = spool.End;
        if (LiveFraction > MaxLiveBlocks)
        {
            // The names of live samples must not wait in the backlog.
            spool.Sensors.AskForNewAnnouncements();
            Save(ledger.WithLiveMovedToBacklog(end));
        }

        bool hasLive = ledger.Live.Offset < end.Offset;
        bool hasOlder = ledger.Backlog.Count > 0 || ledger.Sliced.Count > 0;
        if (!hasLive && !hasOlder)
        {
            return null;
        }

        bool takesOlder = hasOlder && (isBacklogsTurn || !hasLive);
        isBacklogsTurn = !takesOlder;
        (SpoolRange records, TimeSlice? slice) = takesOlder
            ? ReadOlder()
            : ReadFirst(new SpoolRange(ledger.Live, end), maxSamples);

        // Blocks are numbered by the clock, so that a spool which is restored from a copy uses no number again.
        long number = Math.Max(ledger.LastNumber + 1, Timestamps.Now / 1000);
        var entry = new LedgerBlock(records, writerId, number) { Slice = slice };
        Save(ledger.WithBlockStarted(entry));
        return Label(entry, isResumed: false);
    }

    /// <summary>Is to be called when the store has the block on its disk.</summary>
    public void Finish() => Save(ledger.WithBlockFinished());

    public void FreeSentSegments() => all.FreeSentSegments();

    /// <summary>Saves how far the spool has come, for when no block goes out, which would save it too.</summary>
    public void RecordSpoolEnd()
    {
        try
        {
            if (ledger.Acknowledged != spool.End)
            {
                Save(ledger);
            }
        }
        catch (IOException)
        {
            // This only helps to count a loss. The next write reports the disk.
        }
    }

    /// <summary>
    /// Notes which database the blocks go to. What went to another database is not in this one, and must not be taken
    /// for a repeat if it is sent again.
    /// </summary>
    /// <param name="databaseIds">Every id that the database goes by.</param>
    /// <returns>The loss, if this is one of several shards and has lost its past.</returns>
    public Gap? UseDatabase(IReadOnlyList<Guid> databaseIds)
    {
        if (ledger.Database is { } known && databaseIds.Contains(known))
        {
            return null;
        }

        long? sentUntil = null;
        Gap? loss = null;
        if (ledger.Database is not null)
        {
            sentUntil = ledger.FirstUnsent(spool.End).Time;
            if (IsOneOfSeveral)
            {
                loss = ReportLostShard(sentUntil.Value);
            }
        }

        if (all.NoteNewDatabase(shard, sentUntil))
        {
            logger.DatabaseChanged();
        }

        Save(ledger with { Database = databaseIds[0] });
        return loss;
    }

    private Gap ReportLostShard(long sentUntil)
    {
        string cause =
            $"shard {shard + 1} is another database than before, "
            + $"and lacks its samples from before {Timestamps.Format(sentUntil)}";
        all.SaveSetAside($"{SetAside.Prefix}shard{shard + 1}-{sentUntil}.lost", [Encoding.UTF8.GetBytes($"{cause}\n")]);
        logger.ShardLost(cause);
        return new Gap($"shard {shard + 1}", "", 0, Math.Max(sentUntil, 1), cause);
    }

    private void Save(Ledger changed)
    {
        changed = changed with { Acknowledged = spool.End };
        all.Save(changed, shard);
        ledger = changed;
        spool.Changed.Set();
    }

    private Block Label(LedgerBlock entry, bool isResumed)
    {
        string shardLabel = IsOneOfSeveral ? $"shard{shard + 1}-" : "";
        Block block = reader.Block;
        block.WriterId = entry.Writer;
        block.Number = entry.Number;
        block.IsResumed = isResumed;
        block.SetAsidePrefix = $"{SetAside.Prefix}{shardLabel}{entry.Number}";
        return block;
    }

    private (SpoolRange Records, TimeSlice? Slice) ReadOlder()
    {
        if (ledger.Sliced is not [var oldest, ..])
        {
            return ReadFirst(ledger.Backlog[0], TargetBlockSamples);
        }

        SpoolRange records = reader.Read(oldest.Records, maxSamples, slice: null);
        var slice = TimeSlice.Next(oldest.Sent, reader.Block.Delivery.Samples.Times);
        return (Read(records, sampleLimit: null, slice), slice);
    }

    /// <summary>Reads records of which nothing has been sent.</summary>
    private (SpoolRange Records, TimeSlice? Slice) ReadFirst(SpoolRange unsent, int sampleLimit)
    {
        // While any records go in slices, so do all, or an old sample would overtake one that came before it.
        SpoolRange records = Read(unsent, sampleLimit, slice: null);
        if (ledger.Sliced.Count == 0 && !TimeSlice.AreTooSpread(reader.Block.Delivery.Samples.Times))
        {
            return (records, null);
        }

        var slice = TimeSlice.First(Timestamps.Now);
        return (Read(records, sampleLimit: null, slice), slice);
    }

    private SpoolRange Read(SpoolRange records, int? sampleLimit, TimeSlice? slice)
    {
        SpoolRange read = reader.Read(records, sampleLimit, slice);
        reader.Block.IsDamaged = reader.Damage.Count > 0;
        damageGaps.Clear();
        foreach (Damage damage in reader.Damage)
        {
            Gap gap = SetAsideDamage(damage);
            damageGaps.Add(gap);
            reader.Block.Delivery.Gaps.Add(gap);
            reader.Block.GapTimes.Add(gap.End);
        }

        return read;
    }

    private Gap SetAsideDamage(Damage damage)
    {
        (SpoolPosition from, SpoolPosition to) = damage.Records;
        string file = $"{SetAside.Prefix}{from.Offset:x16}.damaged";
        bool isFirstToFindIt = all.SaveSetAside(
            file,
            new RecordReader(disk, spool.Segments).Bytes(from.Offset, to.Offset)
        );

        long samples = Math.Max(0, damage.Records.Samples());
        long start = from.Time > 0 ? from.Time : to.Time;
        string cause =
            $"{samples} samples that arrived in this time were damaged in the spool, "
            + $"perhaps with names and properties; what is left of them is in {file}";
        if (isFirstToFindIt)
        {
            metrics.DamagedPlaces.Add();
            metrics.SamplesSetAside.Add(samples);
            spool.Sensors.AskForNewAnnouncements();
            logger.RecordsDamaged(Timestamps.Format(start), Timestamps.Format(to.Time), cause, disk.Folder);
        }

        return new Gap(GapSource, "", start, to.Time, cause);
    }
}
