using System.Text.Json;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>A range that goes to the store as one. The writer and the number make its commit markers.</summary>
/// <param name="Number">Rises from block to block.</param>
internal sealed record LedgerBlock(SpoolRange Records, uint Writer, long Number)
{
    /// <summary>Null if the block has all samples of its records.</summary>
    public TimeSlice? Slice { get; init; }
}

/// <summary>Records that go in slices, and the periods whose samples the store has.</summary>
internal sealed record PartlySent(SpoolRange Records, Periods Sent);

/// <summary>
/// What one shard of the store still lacks. A block is entered before it is sent, so that a restart sends exactly the
/// same one. The properties are the keys of its file.
/// </summary>
/// <param name="Live">Everything from here on is unsent, and takes turns with the backlog.</param>
/// <param name="Backlog">Older ranges that are unsent, oldest first.</param>
internal sealed record Ledger(
    SpoolPosition Live,
    IReadOnlyList<SpoolRange> Backlog,
    LedgerBlock? Sending,
    long LastNumber
)
{
    private static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
    };

    /// <summary>Ranges of which further slices are to be sent, oldest first. They take the backlog's turns.</summary>
    public IReadOnlyList<PartlySent> Sliced { get; init; } = [];

    /// <summary>The spool has come at least this far, so that a lost end is noticed.</summary>
    public SpoolPosition Acknowledged { get; init; }

    /// <summary>The id of the database that the sent records went to.</summary>
    public Guid? Database { get; init; }

    /// <param name="shard">Counted from 0.</param>
    public static string FileOf(int shard) => shard == 0 ? "ledger" : $"ledger-{shard + 1}";

    public static Ledger StartingAt(SpoolPosition first) => new(first, Backlog: [], Sending: null, LastNumber: 0);

    public static Ledger Load(IDisk disk, int shard)
    {
        string file = FileOf(shard);
        if (!disk.Has(file) || disk.ReadMirrored(file) is not { } saved)
        {
            throw new InputException(
                $"{Path.Combine(disk.Folder, file)} is missing or damaged, "
                    + "so it is not known which of the spool's records ClickHouse has.",
                $"Restore it. Or delete the file '{SpoolFormat.FileName}' beside it: "
                    + "then all records are sent again, and the store leaves out the samples that it has."
            );
        }

        return JsonSerializer.Deserialize<Ledger>(saved, Json)!;
    }

    /// <summary>Loads the ledger of each shard that the spool writes to.</summary>
    public static List<Ledger> LoadAll(IDisk disk) =>
        [.. Enumerable.Range(0, Layouts.Load(disk).Current.Shards).Select(shard => Load(disk, shard))];

    /// <summary>Finds the first record that any of the shards still needs.</summary>
    public static SpoolPosition FirstUnsentOfAny(IEnumerable<Ledger> ledgers, SpoolPosition end) =>
        ledgers.Select(ledger => ledger.FirstUnsent(end)).MinBy(position => position.Offset);

    public byte[] ToBytes() => JsonSerializer.SerializeToUtf8Bytes(this, Json);

    public void Save(IDisk disk, int shard) => disk.ReplaceMirrored(FileOf(shard), ToBytes());

    /// <summary>Gives the unsent ranges in the order of their offsets.</summary>
    public IEnumerable<SpoolRange> Unsent(SpoolPosition end)
    {
        IEnumerable<SpoolRange> ranges =
        [
            .. Backlog,
            .. Sliced.Select(part => part.Records),
            new SpoolRange(Live, end),
        ];
        if (Sending is not null)
        {
            ranges = ranges.Append(Sending.Records);
        }

        return ranges.Where(range => range.From.Offset < range.To.Offset).OrderBy(range => range.From.Offset);
    }

    public SpoolPosition FirstUnsent(SpoolPosition end) => Unsent(end).FirstOrDefault()?.From ?? end;

    /// <summary>Gives the offset at which the records end that live ones may overtake, or 0.</summary>
    public long BacklogEnd() =>
        Backlog.Concat(Sliced.Select(part => part.Records)).Select(range => range.To.Offset).DefaultIfEmpty().Max();

    public Ledger WithLiveMovedToBacklog(SpoolPosition end)
    {
        List<SpoolRange> backlog = [.. Backlog];
        if (backlog.Count > 0 && backlog[^1].To == Live)
        {
            backlog[^1] = backlog[^1] with { To = end };
        }
        else
        {
            backlog.Add(new SpoolRange(Live, end));
        }

        return this with
        {
            Live = end,
            Backlog = backlog,
        };
    }

    /// <param name="block">It must start where the live records, the backlog or the sliced records do.</param>
    public Ledger WithBlockStarted(LedgerBlock block)
    {
        Ledger started = this with { Sending = block, LastNumber = block.Number };
        if (block.Records.From == Live)
        {
            return started with { Live = block.Records.To };
        }

        if (block.Slice?.Before is not null)
        {
            PartlySent rest = Sliced[0] with { Records = Sliced[0].Records with { From = block.Records.To } };
            return started with
            {
                Sliced = block.Records.To == rest.Records.To ? [.. Sliced.Skip(1)] : [rest, .. Sliced.Skip(1)],
            };
        }

        List<SpoolRange> backlog = [.. Backlog];
        if (block.Records.To == backlog[0].To)
        {
            backlog.RemoveAt(0);
        }
        else
        {
            backlog[0] = backlog[0] with { From = block.Records.To };
        }

        return started with
        {
            Backlog = backlog,
        };
    }

    public Ledger WithBlockFinished()
    {
        if (Sending is not { Slice: { IsLast: false } slice, Records: var records })
        {
            return this with { Sending = null };
        }

        // Neighbours are joined, so that a backfill of many requests does not insert each month once for each of them.
        PartlySent? neighbour = Sliced.FirstOrDefault(part =>
            part.Records.To == records.From && part.Sent == slice.After
        );
        var joined = new PartlySent(records with { From = (neighbour?.Records ?? records).From }, slice.After);
        return this with
        {
            Sending = null,
            Sliced =
            [
                .. Sliced.Where(part => part != neighbour).Append(joined).OrderBy(part => part.Records.From.Offset),
            ],
        };
    }

    /// <summary>For tables that may lack the slices that were sent. They leave out the samples that they have.</summary>
    public Ledger WithSlicesUnsent()
    {
        List<SpoolRange> backlog = [.. Backlog, .. Sliced.Select(part => part.Records)];
        if (Sending?.Slice is not null)
        {
            backlog.Add(Sending.Records);
        }

        return this with
        {
            Sending = Sending?.Slice is null ? Sending : null,
            Sliced = [],
            Backlog = [.. backlog.OrderBy(range => range.From.Offset)],
        };
    }
}
