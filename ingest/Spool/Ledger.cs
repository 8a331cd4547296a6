using System.Text.Json;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>The records in [From, To).</summary>
internal sealed record Stretch(Place From, Place To);

/// <summary>
/// A stretch that goes to the store as one. Writer and number make its deduplication tokens and its marks.
/// </summary>
/// <param name="Number">Rises from block to block.</param>
internal sealed record Block(Stretch Records, uint Writer, long Number);

/// <summary>
/// What is not yet in one shard of the store. A block is entered before it is sent, so that a restart sends exactly the
/// same one.
/// </summary>
/// <param name="Live">Everything from here on is unsent, and goes before the backlog.</param>
/// <param name="Backlog">Oldest first.</param>
internal sealed record Ledger(Place Live, IReadOnlyList<Stretch> Backlog, Block? Sending, long LastNumber)
{
    /// <summary>The spool has come at least this far, so that a lost end is noticed.</summary>
    public Place Acknowledged { get; init; }

    /// <summary>The id of the database that the sent records went to.</summary>
    public Guid? Database { get; init; }

    private static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
    };

    /// <param name="shard">Counted from 0.</param>
    public static string FileOf(int shard) => shard == 0 ? "ledger" : $"ledger-{shard + 1}";

    public static Ledger StartingAt(Place first) => new(first, [], null, 0);

    public static Ledger Load(IDisk disk, int shard)
    {
        if (disk.List().Contains(FileOf(shard)) && disk.ReadTwofold(FileOf(shard)) is { } saved)
        {
            return JsonSerializer.Deserialize<Ledger>(saved, Json)!;
        }

        throw new InputException(
            $"{Path.Combine(disk.Folder, FileOf(shard))} is missing or damaged, "
                + "so it is not known which of the spool's records ClickHouse has.",
            $"Restore it. Or delete the file '{SpoolFolder.FormatFile}' beside it: then all records are sent, "
                + "and some may be stored twice."
        );
    }

    /// <summary>Where the first record lies that any of them still needs.</summary>
    public static Place FirstUnsent(IEnumerable<Ledger> ledgers, Place end) =>
        ledgers.Select(ledger => ledger.Unsent(end).FirstOrDefault()?.From ?? end).MinBy(place => place.Position);

    public byte[] ToBytes() => JsonSerializer.SerializeToUtf8Bytes(this, Json);

    public void Save(IDisk disk, int shard) => disk.ReplaceTwofold(FileOf(shard), ToBytes());

    /// <summary>In the order of their positions.</summary>
    public IEnumerable<Stretch> Unsent(Place end) =>
        Backlog
            .Append(new Stretch(Live, end))
            .Concat(Sending is null ? [] : [Sending.Records])
            .Where(stretch => stretch.From.Position < stretch.To.Position)
            .OrderBy(stretch => stretch.From.Position);

    /// <summary>Moves what is live to the backlog, so that newer records can go first.</summary>
    public Ledger Deferring(Place end) =>
        this with
        {
            Live = end,
            Backlog =
                Backlog is [.., var last] && last.To == Live
                    ? [.. Backlog.SkipLast(1), last with { To = end }]
                    : [.. Backlog, new Stretch(Live, end)],
        };

    /// <param name="block">It starts where the live records or the backlog do.</param>
    public Ledger Starting(Block block) =>
        (
            block.Records.From == Live ? this with { Live = block.Records.To }
            : block.Records.To == Backlog[0].To ? this with { Backlog = [.. Backlog.Skip(1)] }
            : this with { Backlog = [Backlog[0] with { From = block.Records.To }, .. Backlog.Skip(1)] }
        ) with
        {
            Sending = block,
            LastNumber = block.Number,
        };
}
