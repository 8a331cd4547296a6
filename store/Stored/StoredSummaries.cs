using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>
/// Reads summaries of some sensors from ClickHouse, with one plain statement for each tier. Planning a statement that
/// joins them would take ClickHouse longer than running all of these.
/// </summary>
/// <param name="series">They all have the same needs.</param>
internal sealed class StoredSummaries(
    ClickHouseSession clickHouse,
    Expiry expiry,
    IReadOnlyList<Series> series,
    Buckets buckets
)
{
    private readonly Needs needs = series[0].Needs;
    private readonly string ofSensors = $"sensor_id IN {SqlText.IdsOf(series.Select(one => one.Id))}";

    private OrderedSummaries Ordered => new(clickHouse, expiry, series.ToDictionary(one => one.Id), buckets, needs);

    /// <summary>Gives each sensor's summaries in time order.</summary>
    public async Task<ILookup<ulong, Summary>> ReadAsync(Window window, CancellationToken cancel)
    {
        List<TierPart> plan = window.Length > 0 ? TierChoice.Plan(window, buckets, series.Count, expiry) : [];
        if ((needs & Needs.Order) == 0)
        {
            return InTimeOrder(await Task.WhenAll(plan.Select(part => ReadGroupsAsync(part, cancel))));
        }

        // The two ends that a tier answers are read apart, or their samples would be joined across the middle.
        OrderedSummaries ordered = Ordered;
        return InTimeOrder(
            await Task.WhenAll(
                plan.SelectMany(part => part.Ends)
                    .Select(end => ordered.ReadAsync(end.Tier, $"{ofSensors} AND {end.TimeCondition}", cancel))
            )
        );
    }

    /// <summary>Gives the summaries of one hour of each sensor.</summary>
    /// <param name="hours">Each one's sensor, and its start in seconds.</param>
    public async Task<ILookup<ulong, Summary>> ReadHoursAsync(
        IReadOnlyCollection<(ulong Sensor, long Second)> hours,
        CancellationToken cancel
    )
    {
        // The condition takes in all rows from before 1970, and so may give more hours than these.
        return InTimeOrder([
            await Ordered.ReadAsync(Tier.Hour, OrderedSummaries.Within(Tier.Hour, Tier.Hour, hours), cancel),
        ]);
    }

    private static ILookup<ulong, Summary> InTimeOrder(List<(ulong Sensor, Summary Summary)>[] parts) =>
        parts
            .SelectMany(rows => rows)
            .OrderBy(row => row.Summary.Start)
            .ToLookup(row => row.Sensor, row => row.Summary);

    private async Task<List<(ulong Sensor, Summary Summary)>> ReadGroupsAsync(TierPart part, CancellationToken cancel)
    {
        string select = GroupRow.Select(part.Tier, $"{ofSensors} AND {part.TimeCondition}", BucketIn(part.Tier), needs);
        if (buckets is ListedBuckets listed)
        {
            select = $"WITH {listed.Definition} {select}";
        }

        List<GroupRow> groups = await clickHouse.PackedRowsAsync<GroupRow>(select, cancel);
        return groups.ConvertAll(group =>
        {
            long start = group.StartIn(part.Tier);
            return (
                group.Sensor,
                new Summary
                {
                    Start = start,
                    End = start,
                    Level = double.NaN,
                    Values = group.Values,
                }
            );
        });
    }

    private string? BucketIn(Tier tier)
    {
        if (buckets.IsWholeWindow)
        {
            return null;
        }

        if (tier == Tier.Raw)
        {
            return buckets.NumberAt("toUnixTimestamp64Nano(time)");
        }

        return buckets.EvenWidth == tier.Width.Ticks * TimeSpan.NanosecondsPerTick
            ? "time"
            : buckets.NumberAtSecond("toUnixTimestamp64Second(time)");
    }
}
