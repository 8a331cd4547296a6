using System.Security.Cryptography;
using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// Cuts the spool into one shard's blocks, one at a time. They have that shard's samples, and all names and gaps. Live
/// records and the backlog take turns. Any thread may read the figures; only one takes blocks.
/// </summary>
/// <param name="mostSamples">No block has more, unless a single record does.</param>
internal sealed class BlockQueue(
    IDisk disk,
    SpoolWriter spool,
    BlockQueues all,
    int shard,
    Ledger recovered,
    int mostSamples,
    Counters counters,
    Action<string> log
)
{
    public const string GapSource = "spool";

    private const int BlockBytes = 48 << 20;
    private const int BlockCatalogChanges = 200_000;

    // Room for the marks, so that they do not make the arrays grow.
    private readonly BlockContent content = new((mostSamples / all.Layouts.Current.Shards) + 1024);
    private readonly int mostSamples = mostSamples;
    private readonly RecordReader reader = new(disk, spool.Segments);
    private readonly uint writer = (uint)RandomNumberGenerator.GetInt32(1, int.MaxValue);
    private volatile Ledger ledger = recovered;
    private bool isBacklogsTurn;

    public Ledger Ledger => ledger;

    public bool IsOneOfSeveral => all.All.Count > 1;

    /// <summary>
    /// What makes a block full. Live records beyond it still go along, for they would otherwise wait for one more
    /// block.
    /// </summary>
    public int BlockSamples { get; set; } = mostSamples;

    public bool HasWorkBesidesLive => ledger is { Sending: not null } or { Backlog.Count: > 0 };

    /// <summary>The part of a block that the live records, which are in none yet, would fill.</summary>
    public double LiveShare
    {
        get
        {
            Place from = ledger.Live;
            Place to = spool.End;
            return Math.Max(
                (double)(to.Samples - from.Samples) / BlockSamples,
                (double)(to.Position - from.Position) / BlockBytes
            );
        }
    }

    public long UnsentSamples => ledger.Unsent(spool.End).Sum(stretch => stretch.To.Samples - stretch.From.Samples);

    /// <summary>When the oldest unsent record was accepted.</summary>
    public long? OldestUnsent
    {
        get
        {
            if (ledger.Unsent(spool.End).FirstOrDefault() is not { } oldest)
            {
                return null;
            }

            return new RecordReader(disk, spool.Segments).FirstAcceptedAt(oldest.From.Position, oldest.To.Position)
                ?? oldest.To.Time;
        }
    }

    public long UnsentBytes(long from = 0, long to = long.MaxValue) =>
        ledger
            .Unsent(spool.End)
            .Sum(stretch => Math.Max(0, Math.Min(to, stretch.To.Position) - Math.Max(from, stretch.From.Position)));

    /// <summary>The block that was being sent, or else a new one. It is valid until the next call.</summary>
    public BlockContent? Take()
    {
        content.IsResumed = ledger.Sending is not null;
        if (ledger.Sending is { } resumed)
        {
            content.Block = resumed;
            _ = Read(resumed.Records, limit: null);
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
        Stretch records = fromBacklog
            ? Read(ledger.Backlog[0], BlockSamples)
            : Read(new Stretch(ledger.Live, end), mostSamples);
        content.Block = new Block(records, writer, Math.Max(ledger.LastNumber + 1, Timestamps.Now / 1000));
        Save(ledger.Starting(content.Block));
        isBacklogsTurn = !fromBacklog;
        return content;
    }

    /// <summary>To be called when the store has the block on disk.</summary>
    public void Finish() => Save(ledger with { Sending = null });

    public void Free() => all.Free();

    /// <summary>For when no block goes out, which would note it too.</summary>
    public void NoteEnd()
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
            // It only helps to count a loss. The next write reports the disk.
        }
    }

    /// <summary>
    /// What went to another database is not in this one, and must not be taken for a repeat if it is sent again.
    /// </summary>
    /// <param name="database">Every id that it goes by.</param>
    /// <returns>The loss, if this is one of several shards and has lost its past.</returns>
    public Gap? SendTo(IReadOnlyList<Guid> database)
    {
        if (ledger.Database is { } known && database.Contains(known))
        {
            return null;
        }

        long? sent = ledger.Database is null
            ? null
            : ledger.Unsent(spool.End).FirstOrDefault()?.From.Time ?? spool.End.Time;
        Gap? loss = null;
        if (sent is { } until && IsOneOfSeveral)
        {
            string cause =
                $"shard {shard + 1} is another database than before, "
                + $"and lacks its samples from before {Timestamps.Format(until)}";
            _ = all.SetAside(
                $"{WholeFiles.SetAside}shard{shard + 1}-{until}.lost",
                [Encoding.UTF8.GetBytes($"{cause}\n")]
            );
            loss = new Gap($"shard {shard + 1}", "", 0, Math.Max(until, 1), cause);
            log($"LOSS: {cause}.");
        }

        if (all.BeginsAnew(shard, sent))
        {
            log(
                "This is another database than before. What was sent to the other is not in it, "
                    + "and can now be imported or sent again."
            );
        }

        Save(ledger with { Database = database[0] });
        return loss;
    }

    private void Save(Ledger changed)
    {
        changed = changed with { Acknowledged = spool.End };
        all.Save(changed, shard);
        ledger = changed;
        spool.Changed.Send();
    }

    /// <param name="limit">Of samples. Without one, all records are read.</param>
    private Stretch Read(Stretch records, int? limit)
    {
        Delivery delivery = content.Delivery;
        delivery.Clear();
        content.CatalogTimes.Clear();
        content.GapTimes.Clear();
        content.Damage.Clear();
        Place reached = records.From;
        List<(Stretch Records, long Until)> damaged = [];
        bool isFull = false;
        foreach (Record record in reader.Read(records.From.Position, records.To.Position))
        {
            RecordHeader header = record.Header;
            isFull =
                limit is not null
                && reached != records.From
                && (
                    Math.Max(Limits.WeightOf(delivery.Samples), reached.Samples - records.From.Samples) + header.Samples
                        > limit
                    || record.After.Position - records.From.Position > BlockBytes
                    || delivery.Catalog.Count > BlockCatalogChanges
                );
            if (isFull)
            {
                break;
            }

            if (record.Position > reached.Position)
            {
                damaged.Add(
                    (
                        new Stretch(reached, new Place(record.Position, header.SamplesBefore, header.AcceptedAt)),
                        header.AcceptedAt - 1
                    )
                );
            }

            int before = delivery.Samples.Count;
            DeliveryCodec.Decode(record.Content, delivery);
            if (IsOneOfSeveral)
            {
                int shards = all.Layouts.ShardsAt(record.Position);
                delivery.Samples.Keep(before, sensor => Layouts.ShardOf(sensor, shards) == shard);
            }

            content.CatalogTimes.AddRange(
                Enumerable.Repeat(header.AcceptedAt, delivery.Catalog.Count - content.CatalogTimes.Count)
            );
            content.GapTimes.AddRange(
                Enumerable.Repeat(header.AcceptedAt, delivery.Gaps.Count - content.GapTimes.Count)
            );
            reached = record.After;
        }

        if (!isFull && reached.Position < records.To.Position)
        {
            damaged.Add((records with { From = reached }, records.To.Time));
        }

        foreach ((Stretch Records, long Until) damage in damaged)
        {
            SetAside(damage.Records, damage.Until);
        }

        return isFull ? records with { To = reached } : records;
    }

    /// <param name="until">When the last of its records was accepted, at the latest.</param>
    private void SetAside(Stretch damage, long until)
    {
        string name = $"{WholeFiles.SetAside}{damage.From.Position:x16}.damaged";
        bool isNews = all.SetAside(name, reader.Bytes(damage.From.Position, damage.To.Position));
        long samples = Math.Max(0, damage.To.Samples - damage.From.Samples);
        long start = damage.From.Time > 0 ? damage.From.Time : damage.To.Time;
        string cause =
            $"{samples} samples that arrived in this time were damaged in the spool, "
            + $"perhaps with names and properties; what is left of them is in {name}";
        content.AddDamage(new Gap(GapSource, "", start, damage.To.Time, cause));
        spool.Forget(registry => registry.ForgetReceipts(damage.From.Time, until));
        if (!isNews)
        {
            return;
        }

        counters.DamagedPlaces.Add();
        counters.SamplesSetAside.Add(samples);
        spool.Sensors.AskForNewAnnouncements();
        log(
            $"LOSS from {Timestamps.Format(start)} to {Timestamps.Format(damage.To.Time)}: {cause}. "
                + $"Check the disk of {disk.Folder}."
        );
    }
}
