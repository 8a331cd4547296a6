using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// Puts a block into ClickHouse exactly once, with one insert for each month and tier. Each such insert is all or
/// nothing.
/// <para>
/// Deduplication tokens are not proof enough, because ClickHouse notes a token before it commits the rows, and does not
/// sync the note. So each insert also holds a commit marker: a row with the writer's id as its sensor, and the block's
/// number as its value. After a failure, the marker tells whether the rows are there.
/// </para>
/// </summary>
internal sealed class BlockWriter
{
    private const string GapSource = "spool";

    // These errors depend on the rows themselves, as a violated constraint does. Any other can be repaired on the
    // server, so the block waits for that.
    private static readonly HashSet<int> PermanentErrors = [69, 117, 131, 153, 321, 395, 407, 469, 691];

    private readonly SortedSamples sorted = new();
    private readonly RepeatFilter repeatFilter;
    private readonly SampleEncoder sampleEncoder;
    private readonly Dictionary<Tier, RollupEncoder> rollupEncoders;
    private readonly ConcurrentQueue<RefusedRows> refusedRows = [];
    private readonly ConcurrentQueue<Gap> refusalGaps = [];

    private Block block = null!;
    private bool hasBeenAttempted;
    private bool isRetry;

    public BlockWriter(ILogger logger)
    {
        repeatFilter = new RepeatFilter(sorted, logger);

        // The rollups are sent at the same time, so each needs its own buffers.
        sampleEncoder = new SampleEncoder(sorted);
        rollupEncoders = Tier.Rollups.ToDictionary(tier => tier, tier => new RollupEncoder(sorted, tier));
    }

    /// <summary>From the oldest to the newest sample of each month of the block.</summary>
    public IEnumerable<(int Month, Window Times)> WrittenTimes =>
        sorted
            .Months.Where(month => month.Samples > 0)
            .Select(month => (month.Number, new Window(month.Oldest, month.Newest)));

    public void Load(Block next)
    {
        block = next;
        hasBeenAttempted = next.IsResumed;
        sorted.Load(next);
        repeatFilter.Load(next);
    }

    /// <summary>Any thread may call it.</summary>
    public void ForgetNewestTimes() => repeatFilter.ForgetNewestTimes();

    /// <summary>After an exception it is to be called again.</summary>
    public async Task<BlockResult> WriteAsync(
        StoredTables tables,
        Action<RefusedRows> setAside,
        CancellationToken cancel
    )
    {
        ClickHouseSession session = tables.Session;
        isRetry = hasBeenAttempted;
        hasBeenAttempted = true;
        refusedRows.Clear();
        refusalGaps.Clear();

        foreach (Insert insert in CatalogEncoder.EncodeCatalog(block))
        {
            await WriteReplacingAsync(session, insert, "catalog", cancel);
        }

        await repeatFilter.FilterAsync(tables, cancel);
        if (repeatFilter.ImportCounts.Count > 0)
        {
            Insert counts = ImportCountsTable.Encode(block, repeatFilter.ImportCounts);
            await WriteReplacingAsync(session, counts, "catalog", cancel);
        }

        int refusedInserts = 0;
        void SetRefusedRowsAside()
        {
            while (refusedRows.TryDequeue(out RefusedRows? rows))
            {
                setAside(rows);
                refusedInserts++;
            }
        }

        long stored = 0;
        long refused = 0;
        foreach (Month month in sorted.Months.Where(month => month.Samples > 0))
        {
            if (await WriteMonthAsync(session, month, cancel))
            {
                stored += month.Samples;
            }
            else
            {
                refused += month.Samples;
            }
        }

        SetRefusedRowsAside();
        await WriteGapsAsync(session, cancel);
        SetRefusedRowsAside();
        return new BlockResult(stored, refused, refusedInserts, [.. refusalGaps])
        {
            SamplesRepeated = repeatFilter.Repeats,
            SamplesUnchecked = repeatFilter.Unchecked,
        };
    }

    /// <returns>Whether the month's raw samples were taken.</returns>
    private async Task<bool> WriteMonthAsync(ClickHouseSession session, Month month, CancellationToken cancel)
    {
        // Rollups must not count samples that were refused, so they wait for the samples, and are set aside with them.
        if (!await WriteTierAsync(session, Tier.Raw, month, cancel))
        {
            return false;
        }

        List<Task> writes = [WriteReplacingAsync(session, LatestOf(month), $"{month.Number}", cancel)];
        foreach (Tier tier in Tier.Rollups)
        {
            writes.Add(WriteTierAsync(session, tier, month, cancel));
        }

        await Task.WhenAll(writes);
        return true;
    }

    /// <returns>Whether the rows were taken.</returns>
    private async Task<bool> WriteTierAsync(ClickHouseSession session, Tier tier, Month month, CancellationToken cancel)
    {
        try
        {
            await InsertOnceAsync(session, tier, month, cancel);
            return true;
        }
        catch (Exception error) when (IsPermanent(error))
        {
            Insert[] affected =
                tier == Tier.Raw
                    ? [.. Tier.All.Select(one => InsertOf(one, month)), LatestOf(month)]
                    : [InsertOf(tier, month)];
            string cause = Refuse(affected, $"{month.Number}", error);
            long end = long.CreateSaturating((Int128)month.Newest + 1);
            refusalGaps.Enqueue(new Gap($"{GapSource} {tier.Name} {block.Number}", "", month.Oldest, end, cause));
            return false;
        }
    }

    private async Task InsertOnceAsync(ClickHouseSession session, Tier tier, Month month, CancellationToken cancel)
    {
        if (isRetry && await HasMarkerAsync(session, tier, month, cancel))
        {
            return;
        }

        // A retry has the same token and query id, because the earlier attempt may still be on its way. ClickHouse
        // refuses a query id while a statement with it is running.
        Insert insert = InsertOf(tier, month);
        string token = $"{block.WriterId}-{block.Number}-{month.Number}";
        string options = $"&query_id=scits-{token}-{tier.Table}&insert_deduplication_token={token}";
        await insert.SendAsync(session, options, cancel);

        // ClickHouse may have kept the token of rows that it lost. A new token gets them in.
        if (isRetry && !await HasMarkerAsync(session, tier, month, cancel))
        {
            await insert.SendAsync(session, $"{options}-{Guid.NewGuid():N}", cancel);
        }
    }

    private async Task<bool> HasMarkerAsync(ClickHouseSession session, Tier tier, Month month, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(Insert.Timeout);
        return await new CommitMarkers(session, block).ExistsAsync(tier, month, timeout.Token);
    }

    private async Task WriteGapsAsync(ClickHouseSession session, CancellationToken cancel)
    {
        List<Gap> gaps = [.. block.Delivery.Gaps, .. refusalGaps];
        List<long> times = [.. block.GapTimes, .. refusalGaps.Select(_ => Timestamps.Now)];
        int first = 0;
        while (first < gaps.Count)
        {
            if (gaps[first].IsForgotten)
            {
                using CancellationTokenSource timeout = cancel.OrAfter(Insert.Timeout);
                await session.ExecuteAsync(ForgottenGaps.Close(gaps[first], times[first]), timeout.Token);
                first++;
                continue;
            }

            int end = first + gaps.Skip(first).TakeWhile(gap => !gap.IsForgotten).Count();
            Insert reports = CatalogEncoder.EncodeGaps(gaps[first..end], times[first..end]);
            await WriteReplacingAsync(session, reports, "catalog", cancel);
            first = end;
        }
    }

    /// <summary>Writes to a table that replaces equal rows, and so needs no commit marker.</summary>
    private async Task WriteReplacingAsync(
        ClickHouseSession session,
        Insert insert,
        string label,
        CancellationToken cancel
    )
    {
        try
        {
            await insert.SendAsync(session, options: "", cancel);
        }
        catch (Exception error) when (IsPermanent(error))
        {
            Refuse([insert], label, error);
        }
    }

    /// <param name="label">Goes into the names of the files.</param>
    /// <returns>The cause, for the user.</returns>
    private string Refuse(Insert[] inserts, string label, Exception error)
    {
        string name = $"{block.SetAsidePrefix}-{label}";
        string cause =
            $"ClickHouse will not take a block's rows for {inserts[0].Table}, "
            + $"so they were set aside in {name}.*: {error.Message}";
        refusedRows.Enqueue(
            new RefusedRows(cause, [.. inserts.Select(insert => ($"{name}.{insert.Table}.native", insert.Chunks))])
        );
        return cause;
    }

    private Insert LatestOf(Month month) =>
        new("latest_samples", sampleEncoder.EncodeLatest(month, markerSensor: block.WriterId));

    private Insert InsertOf(Tier tier, Month month)
    {
        if (tier == Tier.Raw)
        {
            return new Insert(tier.Table, sampleEncoder.EncodeSamples(month));
        }

        return new Insert(tier.Table, rollupEncoders[tier].Encode(month));
    }

    private static bool IsPermanent(Exception error) =>
        ClickHouseErrors.CodeOf(error) is { } code && PermanentErrors.Contains(code);
}
