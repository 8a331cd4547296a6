using System.Security.Cryptography;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>The records of a block, read into one.</summary>
internal sealed class BlockContent(int capacity)
{
    public Block Block { get; set; } = null!;

    /// <summary>Whether an earlier run may have sent some of it.</summary>
    public bool IsResumed { get; set; }

    public Delivery Delivery { get; } = new(capacity);

    /// <summary>When each of the delivery's catalog changes was accepted. The later one wins, whichever reaches the store first.</summary>
    public List<long> CatalogTimes { get; } = [];

    public List<long> GapTimes { get; } = [];

    public void Add(Gap gap, long time)
    {
        Delivery.Gaps.Add(gap);
        GapTimes.Add(time);
    }
}

/// <summary>
/// Cuts the spool into blocks, one at a time, and frees what is stored. Live records and the backlog take turns. Any thread may
/// read the figures; only one takes blocks.
/// </summary>
/// <param name="mostSamples">The largest <see cref="BlockSamples"/>.</param>
internal sealed class BlockQueue(IDisk disk, SpoolWriter spool, Ledger recovered, int mostSamples, Counters counters, Action<string> log)
{
    public const string GapSource = "spool";

    private const int BlockBytes = 48 << 20;
    private const int BlockCatalogChanges = 200_000;

    // Room for the marks, so that they do not make the arrays grow.
    private readonly BlockContent content = new(mostSamples + 1024);
    private readonly RecordReader reader = new(disk, spool.Segments);
    private readonly uint writer = (uint)RandomNumberGenerator.GetInt32(1, int.MaxValue);
    private volatile Ledger ledger = recovered;
    private bool isBacklogsTurn;

    public Ledger Ledger => ledger;

    /// <summary>A new block has no more, unless a single record does.</summary>
    public int BlockSamples { get; set; } = mostSamples;

    public bool HasWorkBesidesLive => ledger is { Sending: not null } or { Backlog.Count: > 0 };

    /// <summary>The part of a block that the live records, which are in none yet, would fill.</summary>
    public double LiveShare
    {
        get
        {
            (Place from, Place to) = (ledger.Live, spool.End);
            return Math.Max((double)(to.Samples - from.Samples) / BlockSamples, (double)(to.Position - from.Position) / BlockBytes);
        }
    }

    public long UnsentSamples => ledger.Unsent(spool.End).Sum(stretch => stretch.To.Samples - stretch.From.Samples);

    /// <summary>When the oldest unsent record was accepted.</summary>
    public long? OldestUnsent =>
        ledger.Unsent(spool.End).FirstOrDefault() is { } oldest
            ? new RecordReader(disk, spool.Segments).FirstAcceptedAt(oldest.From.Position, oldest.To.Position) ?? oldest.To.Time
            : null;

    public long UnsentBytes(long from = 0, long to = long.MaxValue) =>
        ledger.Unsent(spool.End).Sum(stretch => Math.Max(0, Math.Min(to, stretch.To.Position) - Math.Max(from, stretch.From.Position)));

    /// <summary>The block that was being sent, or else a new one. It is valid until the next call.</summary>
    public BlockContent? Take()
    {
        content.IsResumed = ledger.Sending is not null;
        if (ledger.Sending is { } resumed)
        {
            content.Block = resumed;
            _ = Read(resumed.Records, whole: true);
            return content;
        }

        Place end = spool.End;
        if (LiveShare > 3)
        {
            // The names of live samples must not wait in the backlog.
            spool.Sensors.AskForNewAnnouncements();
            Save(ledger.Deferring(end));
        }

        bool hasLive = ledger.Live.Position < end.Position;
        bool fromBacklog = ledger.Backlog.Count > 0 && (isBacklogsTurn || !hasLive);
        if (!hasLive && !fromBacklog)
        {
            return null;
        }

        // Numbered by the clock, so that a spool restored from a copy does not use a number again.
        Stretch records = Read(fromBacklog ? ledger.Backlog[0] : new Stretch(ledger.Live, end), whole: false);
        content.Block = new Block(records, writer, Math.Max(ledger.LastNumber + 1, Timestamps.Now / 1000));
        Save(ledger.Starting(content.Block));
        isBacklogsTurn = !fromBacklog;
        return content;
    }

    /// <summary>To be called when the store has the block on disk.</summary>
    public void Finish()
    {
        Save(ledger with { Sending = null });
        Free();
    }

    public void Free()
    {
        Place end = spool.End;
        spool.Segments.FreeBefore(ledger.Unsent(end).FirstOrDefault()?.From.Position ?? end.Position);
    }

    private void Save(Ledger changed)
    {
        changed.Save(disk);
        ledger = changed;
        spool.Changed.Send();
    }

    private Stretch Read(Stretch records, bool whole)
    {
        Delivery delivery = content.Delivery;
        delivery.Clear();
        content.CatalogTimes.Clear();
        content.GapTimes.Clear();
        Place reached = records.From;
        List<Stretch> damaged = [];
        bool isFull = false;
        foreach (Record record in reader.Read(records.From.Position, records.To.Position))
        {
            RecordHeader header = record.Header;
            isFull =
                !whole
                && reached != records.From
                && (
                    delivery.Samples.Count + header.Samples > BlockSamples
                    || record.After.Position - records.From.Position > BlockBytes
                    || delivery.Catalog.Count > BlockCatalogChanges
                );
            if (isFull)
            {
                break;
            }

            if (record.Position > reached.Position)
            {
                damaged.Add(new Stretch(reached, new Place(record.Position, header.SamplesBefore, header.AcceptedAt)));
            }

            DeliveryCodec.Decode(record.Content, delivery);
            content.CatalogTimes.AddRange(Enumerable.Repeat(header.AcceptedAt, delivery.Catalog.Count - content.CatalogTimes.Count));
            content.GapTimes.AddRange(Enumerable.Repeat(header.AcceptedAt, delivery.Gaps.Count - content.GapTimes.Count));
            reached = record.After;
        }

        if (!isFull && reached.Position < records.To.Position)
        {
            damaged.Add(records with { From = reached });
        }

        damaged.ForEach(SetAside);
        return isFull ? records with { To = reached } : records;
    }

    private void SetAside(Stretch damage)
    {
        string name = $"{WholeFiles.SetAside}{damage.From.Position:x16}.damaged";
        disk.Replace(name, reader.Bytes(damage.From.Position, damage.To.Position));
        long samples = Math.Max(0, damage.To.Samples - damage.From.Samples);
        long start = damage.From.Time > 0 ? damage.From.Time : damage.To.Time;
        string cause = $"{samples} samples that arrived in this time were damaged in the spool; what is left of them is in {name}";
        content.Add(new Gap(GapSource, "", start, damage.To.Time, cause), damage.To.Time);
        counters.DamagedPlaces.Add();
        counters.SamplesSetAside.Add(samples);
        spool.Sensors.AskForNewAnnouncements();
        log($"LOSS from {Timestamps.Format(start)} to {Timestamps.Format(damage.To.Time)}: {cause}. Check the disk of {disk.Folder}.");
    }
}
