using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>
/// Reads summaries for steps and counters, which depend on the order of the samples. A row of a rollup that does not
/// suffice is replaced by those of a finer tier. Only where that has expired, the row must do.
/// </summary>
/// <param name="seriesOf">The sensors by their ids.</param>
internal sealed class OrderedSummaries(
    ClickHouseSession clickHouse,
    Expiry expiry,
    Dictionary<ulong, Series> seriesOf,
    Buckets buckets,
    Needs needs
)
{
    // This bounds a statement's text, and the minutes that it gives.
    private const int RowsRefinedAtOnce = 2000;

    /// <summary>Gives each sensor's summaries, in no order among the tier's rows.</summary>
    /// <param name="condition">Selects rows of the tier's table.</param>
    public async Task<List<(ulong Sensor, Summary Summary)>> ReadAsync(
        Tier tier,
        string condition,
        CancellationToken cancel
    )
    {
        Dictionary<Place, Part> parts = await ReadPartsAsync(tier, condition, rowsOf: null, cancel);
        return [.. parts.SelectMany(part => part.Value.List.Summaries.Select(summary => (part.Key.Sensor, summary)))];
    }

    /// <summary>The condition for a tier's rows to lie in some rows of a rollup.</summary>
    /// <param name="rows">Each one's sensor, and its start in seconds.</param>
    public static string Within(Tier tier, Tier rollup, IReadOnlyCollection<(ulong Sensor, long Second)> rows)
    {
        long width = (long)rollup.Width.TotalSeconds;
        SqlInteger NanosecondsOf(long second) =>
            tier == Tier.Raw
                ? long.CreateSaturating((Int128)second * Timestamps.NanosecondsPerSecond)
                : SqlInteger.Known((Int128)second * Timestamps.NanosecondsPerSecond);

        var span = new SqlWindow(
            NanosecondsOf(rows.Min(row => row.Second)),
            NanosecondsOf(rows.Max(row => row.Second) + width)
        );
        string listed = string.Join(',', rows.Select(row => $"({row.Sensor},{row.Second / width})"));
        return $"sensor_id IN {SqlText.IdsOf(rows.Select(row => row.Sensor).Distinct())} "
            + $"AND {new TierPart(tier, span).TimeCondition} "
            + $"AND {Timeline.Within(tier, rollup, $"SELECT arrayJoin(CAST('[{listed}]', 'Array(Tuple(UInt64, Int64))'))")}";
    }

    /// <param name="rowsOf">The rollup by whose rows the parts are told apart, or null for one part a sensor.</param>
    private async Task<Dictionary<Place, Part>> ReadPartsAsync(
        Tier tier,
        string condition,
        Tier? rowsOf,
        CancellationToken cancel
    )
    {
        Dictionary<Place, Part> parts = [];
        (Place Place, Part? Part) last = default;
        Part PartAt(Series series, long time)
        {
            var place = new Place(series.Id, rowsOf is null ? 0 : NumberOf(rowsOf, time));
            if (last.Part is null || last.Place != place)
            {
                ref Part? part = ref CollectionsMarshal.GetValueRefOrAddDefault(parts, place, out _);
                last = (place, part ??= new Part(new SummaryList(buckets, series.Known)));
            }

            return last.Part;
        }

        if (tier == Tier.Raw)
        {
            // When ClickHouse fails in mid-answer, the error's text comes as rows before the exception does.
            await clickHouse.ReadPackedAsync<NumberRow>(
                NumberRow.Select(condition),
                row =>
                {
                    if (seriesOf.TryGetValue(row.Sensor, out Series? series))
                    {
                        Part part = PartAt(series, row.Time);
                        part.List.Add(row.ToSummary());
                        part.Size++;
                    }
                },
                cancel
            );
            return parts;
        }

        foreach (RollupRow[] rows in Batches(await ReadRowsAsync(tier, condition, cancel)))
        {
            Dictionary<Place, Part> refined = await RefineAsync(tier, rows, cancel);
            foreach (RollupRow row in rows)
            {
                Series series = seriesOf[row.Group.Sensor];
                Part part = PartAt(series, row.Start);
                part.Size += row.Group.Size;
                if (refined.TryGetValue(PlaceOf(tier, row), out Part? finer))
                {
                    part.List.Add(CollectionsMarshal.AsSpan(finer.List.Summaries));
                }
                else
                {
                    row.AddTo(part.List, series);
                }
            }
        }

        return parts;
    }

    private static long NumberOf(Tier rollup, long time) => Timestamps.FloorDivide(time, rollup.Width.Nanoseconds());

    private static Place PlaceOf(Tier tier, RollupRow row) => new(row.Group.Sensor, NumberOf(tier, row.Start));

    private IEnumerable<RollupRow[]> Batches(List<RollupRow> rows)
    {
        int first = 0;
        int open = 0;
        for (int index = 0; index < rows.Count; index++)
        {
            open += Suffices(rows[index]) ? 0 : 1;
            if (open == RowsRefinedAtOnce || index == rows.Count - 1)
            {
                yield return CollectionsMarshal.AsSpan(rows)[first..(index + 1)].ToArray();
                (first, open) = (index + 1, 0);
            }
        }
    }

    private bool Suffices(RollupRow row) => row.Suffices(seriesOf[row.Group.Sensor]);

    /// <returns>The rows in the order of their sensors and times.</returns>
    private async Task<List<RollupRow>> ReadRowsAsync(Tier tier, string condition, CancellationToken cancel)
    {
        List<GroupRow> groups = await clickHouse.PackedRowsAsync<GroupRow>(
            GroupRow.Select(tier, condition, group: "time", needs),
            cancel
        );
        groups.RemoveAll(group => group.Size == 0);
        groups.Sort((one, other) => (one.Sensor, one.Time).CompareTo((other.Sensor, other.Time)));

        // Of several summaries of one row, the one of the most samples is the newest.
        Dictionary<(ulong, long), StepsRow> steps = [];
        if (needs.HasFlag(Needs.Steps) && !groups.TrueForAll(group => RollupRow.IsPlain(group)))
        {
            List<StepsRow> all = await clickHouse.PackedRowsAsync<StepsRow>(StepsRow.Select(tier, condition), cancel);
            foreach (StepsRow row in all.OrderBy(row => row.Size))
            {
                steps[(row.Sensor, row.Second)] = row;
            }
        }

        return groups.ConvertAll(group =>
        {
            bool isSummarised =
                steps.TryGetValue((group.Sensor, group.Time), out StepsRow row) && row.Size == group.Size;
            return new RollupRow(tier, group, isSummarised ? row : null);
        });
    }

    /// <returns>What replaces each of the rows that does not suffice, unless its finer tiers have expired.</returns>
    private async Task<Dictionary<Place, Part>> RefineAsync(Tier tier, RollupRow[] rows, CancellationToken cancel)
    {
        Tier FinerTierOf(RollupRow row)
        {
            bool prefersMinutes =
                row.HasSummarisedMinutes(seriesOf[row.Group.Sensor]) || expiry.HasExpired(Tier.Raw, row.Start);
            return tier == Tier.Hour && prefersMinutes ? Tier.Minute : Tier.Raw;
        }

        Dictionary<Place, Part> refined = [];
        foreach (IGrouping<Tier, RollupRow> open in rows.Where(row => !Suffices(row)).GroupBy(FinerTierOf))
        {
            string condition = Within(open.Key, tier, [.. open.Select(row => (row.Group.Sensor, row.Group.Time))]);
            Dictionary<Place, Part> finer = await ReadPartsAsync(open.Key, condition, rowsOf: tier, cancel);
            foreach (RollupRow row in open)
            {
                // Fewer samples in a tier that has not expired are those of a block that is being stored just now.
                Place place = PlaceOf(tier, row);
                if (
                    finer.TryGetValue(place, out Part? part)
                    && (part.Size >= row.Group.Size || !expiry.HasExpired(open.Key, row.Start))
                )
                {
                    refined[place] = part;
                }
            }
        }

        return refined;
    }

    /// <param name="Row">The number of a rollup's row, counted from the Unix epoch.</param>
    private readonly record struct Place(ulong Sensor, long Row);

    private sealed record Part(SummaryList List)
    {
        /// <summary>The number of its samples, whatever their status.</summary>
        public ulong Size { get; set; }
    }
}
