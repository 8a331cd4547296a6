using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// Takes the samples that the store has already out of a block, and numbers the others after those with their time.
/// Each month is judged once, before any is inserted, so that a retry sends the same rows.
/// </summary>
internal sealed class RepeatFilter(SortedSamples sorted, ILogger logger)
{
    private readonly NewestTimes newestTimes = new();
    private readonly RawComparison rawComparison = new(sorted);
    private readonly Dictionary<ulong, Range> suspects = [];
    private Block block = null!;
    private int judgedMonths;

    public long Repeats { get; private set; }

    public long Unchecked { get; private set; }

    public List<ImportCountsRow> ImportCounts { get; } = [];

    /// <summary>Any thread may call it.</summary>
    public void ForgetNewestTimes() => newestTimes.Forget();

    public void Load(Block next)
    {
        block = next;
        judgedMonths = 0;
        Repeats = 0;
        Unchecked = 0;
        ImportCounts.Clear();
    }

    /// <summary>After an exception it is to be called again.</summary>
    public async Task FilterAsync(StoredTables tables, CancellationToken cancel)
    {
        if (judgedMonths == sorted.Months.Count)
        {
            return;
        }

        using (CancellationTokenSource timeout = cancel.OrAfter(Insert.Timeout))
        {
            await newestTimes.RefreshAsync(tables, block.WriterId, sorted.Months[judgedMonths].Oldest, timeout.Token);
        }

        for (; judgedMonths < sorted.Months.Count; judgedMonths++)
        {
            using CancellationTokenSource timeout = cancel.OrAfter(Insert.Timeout);
            await FilterMonthAsync(tables, sorted.Months[judgedMonths], timeout.Token);
        }
    }

    private async Task FilterMonthAsync(StoredTables tables, Month month, CancellationToken cancel)
    {
        await newestTimes.LookAtAsync(month, tables, cancel);
        var markers = new CommitMarkers(tables.Session, block);
        FindSuspects(month);
        Memory<int> verdict = Memory<int>.Empty;
        List<int> differingRows = [];
        if (suspects.Count > 0 || sorted.HasOrdinals)
        {
            verdict = await rawComparison.CompareAsync(tables, month, suspects, cancel);
            differingRows = rawComparison.DifferingRows;
            List<Tier> rollups = await RollupsWithoutBlockAsync(markers, month, cancel);
            await new RollupComparison(tables, sorted, month, verdict).CompareAsync(suspects.Values, rollups, cancel);
        }

        // This is asked last, because the insert of a killed run may have arrived during the comparison.
        if (block.IsResumed && await markers.VerdictAsync(month, cancel) is { } text)
        {
            int[] earlier = text.Length == 0 ? [] : Verdict.FromText(text);

            // The rows are others if the spool was damaged between the attempts.
            Apply(month, earlier.Length == month.End - month.First ? earlier : []);
            return;
        }

        CountImports(month, verdict.Span, differingRows);
        Apply(month, verdict.Span);
    }

    /// <summary>Finds each sensor's rows that are no later than all that the store may have of it.</summary>
    private void FindSuspects(Month month)
    {
        suspects.Clear();
        long newestOfAny = newestTimes.OfMonth(month);
        ReadOnlySpan<ulong> sensors = sorted.Batch.Sensors[..month.End];
        ReadOnlySpan<long> times = sorted.Batch.Times;
        int first = month.First;
        while (first < month.End)
        {
            ulong sensor = sensors[first];
            int length = sensors[first..].IndexOfAnyExcept(sensor);
            int end = length < 0 ? month.End : first + length;
            long newest = Math.Max(newestOfAny, newestTimes.Raise(sensor, times[end - 1]));
            if (times[first] <= newest && sensor != block.WriterId)
            {
                int firstLater = end;
                while (times[firstLater - 1] > newest)
                {
                    firstLater--;
                }

                suspects[sensor] = first..firstLater;
            }

            first = end;
        }
    }

    // Raw samples may expire, with their marker, before a killed run is taken up. Its rollups are then no witness.
    private async Task<List<Tier>> RollupsWithoutBlockAsync(
        CommitMarkers markers,
        Month month,
        CancellationToken cancel
    )
    {
        List<Tier> rollups = [];
        foreach (Tier tier in Tier.Rollups)
        {
            if (!block.IsResumed || !await markers.ExistsAsync(tier, month, cancel))
            {
                rollups.Add(tier);
            }
        }

        return rollups;
    }

    /// <param name="verdict">Empty if all rows are stored as they are.</param>
    private void CountImports(Month month, ReadOnlySpan<int> verdict, List<int> differingRows)
    {
        if (!sorted.HasImports)
        {
            return;
        }

        HashSet<int> differing = [.. differingRows];
        Dictionary<long, Tally> tallies = [];
        for (int row = month.First; row < month.End; row++)
        {
            int ordinal = verdict.IsEmpty ? 0 : verdict[row - month.First];
            if (ordinal == Verdict.Repeat || sorted.ImportAt(row) is not { } import)
            {
                continue;
            }

            if (!tallies.TryGetValue(import.Run, out Tally? tally))
            {
                tally = tallies[import.Run] = new Tally(import);
            }

            if (ordinal == Verdict.Unchecked)
            {
                tally.Unchecked++;
                continue;
            }

            tally.Stored++;
            if (differing.Contains(row))
            {
                tally.Differing++;
            }
        }

        foreach (Tally tally in tallies.Values)
        {
            var counts = new ImportCounts(tally.Stored, tally.Differing, tally.Unchecked);
            ImportCounts.Add(new ImportCountsRow(tally.Import, month.Number, counts));
        }
    }

    private void Apply(Month month, ReadOnlySpan<int> verdict)
    {
        Repeats += verdict.Count(Verdict.Repeat);
        int uncheckedRows = verdict.Count(Verdict.Unchecked);
        if (uncheckedRows > 0)
        {
            Unchecked += uncheckedRows;
            LogUnchecked(month, verdict, uncheckedRows);
        }

        sorted.Apply(month, verdict);
    }

    private void LogUnchecked(Month month, ReadOnlySpan<int> verdict, int count)
    {
        long oldest = long.MaxValue;
        long newest = long.MinValue;
        for (int index = 0; index < verdict.Length; index++)
        {
            if (verdict[index] == Verdict.Unchecked)
            {
                oldest = Math.Min(oldest, sorted.Batch.Times[month.First + index]);
                newest = Math.Max(newest, sorted.Batch.Times[month.First + index]);
            }
        }

        ulong sensor = sorted.Batch.Sensors[month.First + verdict.IndexOf(Verdict.Unchecked)];
        logger.SamplesUnchecked(count, Timestamps.Format(oldest), Timestamps.Format(newest), sensor);
    }

    private sealed class Tally(ImportId import)
    {
        public ImportId Import => import;

        public long Stored { get; set; }

        public long Differing { get; set; }

        public long Unchecked { get; set; }
    }
}
