using System.Collections.Concurrent;
using System.Net;
using ClickHouse.Driver;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Store;

/// <summary>
/// Puts a block into ClickHouse exactly once, with one insert for each month and tier; each such insert is all or
/// nothing. Deduplication tokens are not proof enough: ClickHouse notes a token before it commits the rows, and does
/// not sync the note. So each insert also holds a mark, a row with the writer as its sensor and the block's number as
/// its value. After a failure, the mark tells whether the rows are there.
/// </summary>
internal sealed class BlockSender
{
    private static readonly TimeSpan InsertLimit = TimeSpan.FromMinutes(2);

    // ClickHouse's codes for what depends on the rows themselves, such as a violated constraint. Any other error can be
    // repaired on the server, so the block waits for that.
    private static readonly HashSet<int> NeverTaken = [69, 117, 131, 153, 321, 395, 407, 469, 691];

    private readonly SortedSamples sorted = new();
    private readonly ConcurrentDictionary<string, bool> reported = [];
    private readonly Dictionary<Tier, SampleColumns> columns;
    private readonly SampleColumns latest;
    private readonly IDisk disk;
    private readonly string label;
    private readonly Counters counters;
    private readonly Action<string> log;
    private BlockContent content = null!;
    private bool mayBeThere;

    /// <param name="label">Goes into the names of the files that are set aside.</param>
    public BlockSender(IDisk disk, string label, Counters counters, Action<string> log)
    {
        this.disk = disk;
        this.label = label;
        this.counters = counters;
        this.log = log;

        // The two rollups and the newest samples are sent at once, so each needs its own buffers.
        latest = new SampleColumns(sorted);
        var shared = new SampleColumns(sorted);
        columns = Tier.All.ToDictionary(tier => tier, tier => tier == Tier.Hour ? new SampleColumns(sorted) : shared);
    }

    public int Samples => sorted.Batch.Count - sorted.Months.Count;

    public void Load(BlockContent block)
    {
        content = block;
        mayBeThere = block.IsResumed;
        reported.Clear();
        sorted.Load(block.Delivery.Samples, block.Block.Writer, block.Block.Number);
    }

    /// <summary>
    /// Returns when every row is on ClickHouse's disk, or set aside. After an exception it is to be called again.
    /// </summary>
    /// <returns>How many samples were set aside, and the gaps that only this shard knows of.</returns>
    public async Task<(long Samples, List<Gap> Gaps)> SendAsync(ClickHouseSession session, CancellationToken cancel)
    {
        bool check = mayBeThere;
        mayBeThere = true;
        List<Gap> refused = [];
        foreach (Insert insert in CatalogColumns.Encode(content))
        {
            await TryOrSetAsideAsync([insert], "catalog", () => InsertAsync(session, insert, options: "", cancel));
        }

        long samplesRefused = 0;
        foreach (Month month in sorted.Months)
        {
            if (!await SendMonthAsync(session, month, check, refused, cancel))
            {
                samplesRefused += month.End - month.First - 1;
            }
        }

        if (content.Delivery.Gaps.Count + refused.Count > 0)
        {
            Insert gaps = CatalogColumns.Encode(
                [.. content.Delivery.Gaps, .. refused],
                [.. content.GapTimes, .. refused.Select(_ => Timestamps.Now)]
            );
            await TryOrSetAsideAsync([gaps], "catalog", () => InsertAsync(session, gaps, options: "", cancel));
        }

        return (samplesRefused, [.. refused, .. content.Damage]);
    }

    /// <returns>Whether its raw samples were taken.</returns>
    private async Task<bool> SendMonthAsync(
        ClickHouseSession session,
        Month month,
        bool check,
        List<Gap> refused,
        CancellationToken cancel
    )
    {
        Dictionary<Tier, Insert> inserts = Tier.All.ToDictionary(
            tier => tier,
            tier => new Insert(tier.Table, columns[tier].Encode(tier, month))
        );
        async Task<Gap?> SendTierAsync(Tier tier, Insert[] affected)
        {
            string? cause = await TryOrSetAsideAsync(affected, $"{month.Number}", () =>
                InsertOnceAsync(session, inserts[tier], tier, month, check, cancel)
            );
            long end = month.Newest < long.MaxValue ? month.Newest + 1 : month.Newest;
            if (cause is null)
            {
                return null;
            }

            return new Gap($"{BlockQueue.GapSource} {tier.Name} {content.Block.Number}", "", Oldest(month), end, cause);
        }

        // Rollups must not count samples that were refused, so they wait for them, and are set aside with them.
        if (await SendTierAsync(Tier.Raw, [.. inserts.Values]) is { } gap)
        {
            refused.Add(gap);
            return false;
        }

        // The newest samples replace equal rows, and so need no mark.
        var newest = new Insert("latest_samples", latest.EncodeLatest(month, content.Block.Writer));
        Task<Gap?[]> rollups = Task.WhenAll(
            Tier.All.Except([Tier.Raw]).Select(tier => SendTierAsync(tier, [inserts[tier]]))
        );
        await Task.WhenAll(
            rollups,
            TryOrSetAsideAsync([newest], $"{month.Number}", () => InsertAsync(session, newest, options: "", cancel))
        );
        refused.AddRange((await rollups).OfType<Gap>());
        return true;
    }

    private long Oldest(Month month)
    {
        long oldest = month.Newest;
        foreach (long time in sorted.Batch.Times[month.First..month.End])
        {
            oldest = Math.Min(oldest, time);
        }

        return oldest;
    }

    private async Task InsertOnceAsync(
        ClickHouseSession session,
        Insert insert,
        Tier tier,
        Month month,
        bool check,
        CancellationToken cancel
    )
    {
        Block block = content.Block;
        string token = $"{block.Writer}-{block.Number}-{month.Number}";
        string mark =
            $"toYYYYMM(time) = {month.Number} AND {(tier == Tier.Raw ? "value" : "highest")} >= {block.Number}";
        async Task<bool> IsThereAsync()
        {
            using CancellationTokenSource limit = cancel.OrAfter(InsertLimit);
            return await session.NumberAsync(
                    $"SELECT count() FROM {tier.Table} WHERE sensor_id = {block.Writer} AND {mark}",
                    limit.Token
                ) > 0;
        }

        // ClickHouse refuses a query id while a statement with it is running.
        string Once(string deduplication) =>
            $"&insert_deduplication_token={deduplication}&query_id=scits-{token}-{insert.Table}";

        if (check && await IsThereAsync())
        {
            return;
        }

        // With the same token, because the earlier attempt may still be on its way.
        await InsertAsync(session, insert, Once(token), cancel);
        if (check && !await IsThereAsync())
        {
            await InsertAsync(session, insert, Once($"{token}-{Guid.NewGuid():N}"), cancel);
        }
    }

    private static async Task InsertAsync(
        ClickHouseSession session,
        Insert insert,
        string options,
        CancellationToken cancel
    )
    {
        using CancellationTokenSource limit = cancel.OrAfter(InsertLimit);
        using var body = new StreamedParts(insert.Bytes);
        await session.InsertAsync($"INSERT INTO {insert.Table}", body, options, limit.Token);
    }

    /// <returns>Null if it was stored, and otherwise why not.</returns>
    private async Task<string?> TryOrSetAsideAsync(Insert[] affected, string part, Func<Task> send)
    {
        try
        {
            await send();
            return null;
        }
        catch (ClickHouseServerException error) when (NeverTaken.Contains(error.ErrorCode))
        {
            string name = $"{WholeFiles.SetAside}{label}{content.Block.Number}-{part}";
            foreach (Insert insert in affected)
            {
                disk.Replace($"{name}.{insert.Table}.native", insert.Bytes);
            }

            string cause =
                $"ClickHouse will not take a block's rows for {affected[0].Table}, "
                + $"so they were set aside in {name}.*: {error.Message}";
            if (reported.TryAdd($"{name}.{affected[0].Table}", true))
            {
                counters.BlocksSetAside.Add();
                log($"LOSS in {disk.Folder}: {cause}");
            }

            return cause;
        }
    }

    private sealed class StreamedParts(IEnumerable<ReadOnlyMemory<byte>> parts) : HttpContent
    {
        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
            SerializeToStreamAsync(stream, context, default);

        protected override async Task SerializeToStreamAsync(
            Stream stream,
            TransportContext? context,
            CancellationToken cancellationToken
        )
        {
            foreach (ReadOnlyMemory<byte> part in parts)
            {
                await stream.WriteAsync(part, cancellationToken);
            }
        }

        protected override bool TryComputeLength(out long length)
        {
            length = 0;
            return false;
        }
    }
}
