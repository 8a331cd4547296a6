using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>
/// Works out the gaps that a time without <c>scits serve</c> leaves in held sensors. A sample from within that time
/// shows that its writer has kept what it could not send, and heals the sensor's gap from that sample on.
/// </summary>
public sealed class DowntimeGaps(ClickHouseSession reader, string storeName)
{
    // A sample this early in a long gap may have been sent before the stop, by a clock that is fast.
    private static readonly long ClockError = TimeSpan.FromMinutes(1).Nanoseconds();

    private readonly string source = $"serve:{storeName}";

    /// <summary>Gives a gap for each held sensor, except those from OPC UA, for which the bridge knows better.</summary>
    public async Task<List<Gap>> CreateAsync(long start, long end, CancellationToken cancel)
    {
        List<Gap> gaps = await reader.RowsAsync(
            "SELECT name FROM held_sensors WHERE sensor_id IN (SELECT sensor_id FROM latest_samples) "
                + "AND substring(name, 1, position(name, '/')) NOT IN (SELECT prefix FROM opcua_servers)",
            row => new Gap(source, row.GetString(0), start, end, "scits serve was not running"),
            cancel
        );
        List<Gap> replacements = await ReplacementsAsync(gaps, cancel);
        return [.. replacements, .. gaps.ExceptBy(replacements.Select(gap => gap.Sensor), gap => gap.Sensor)];
    }

    /// <summary>Gives the replacements for the gaps that samples have reached since they were stored.</summary>
    /// <param name="oldestSample">No earlier one has come.</param>
    public async Task<List<Gap>> HealAsync(long oldestSample, CancellationToken cancel)
    {
        List<Gap> gaps = await reader.RowsAsync(
            new Statement(
                "SELECT sensor, toUnixTimestamp64Nano(start), toUnixTimestamp64Nano(end), cause FROM gaps "
                    + $"WHERE source = {{source:String}} AND end > {SqlText.Time(oldestSample)}",
                ("source", source)
            ),
            row => new Gap(source, row.GetString(0), row.GetInt64(1), row.GetInt64(2), row.GetString(3)),
            cancel
        );
        return await ReplacementsAsync(gaps, cancel);
    }

    private static Gap[] HealedFrom(long time, Gap gap)
    {
        Gap healed = (gap with { Start = time }).Healed();
        return time == gap.Start ? [healed] : [gap with { End = time }, healed];
    }

    private async Task<List<Gap>> ReplacementsAsync(List<Gap> gaps, CancellationToken cancel)
    {
        List<Gap> replacements = [];
        foreach (IGrouping<long, Gap> downtime in gaps.GroupBy(gap => gap.Start))
        {
            Dictionary<ulong, Gap> gapOf = downtime.ToDictionary(gap => SensorNames.IdOf(gap.Sensor));
            long end = downtime.Max(gap => gap.End);
            string select = $"""
                SELECT sensor_id, min(at), min(if(at >= {downtime.Key + ClockError}, at, toInt64({end})))
                FROM (
                  SELECT sensor_id, toUnixTimestamp64Nano(time) AS at FROM samples
                  WHERE sensor_id IN {SqlText.Chosen} AND time >= {SqlText.Time(downtime.Key)} AND time < {SqlText.Time(
                    end
                )})
                GROUP BY sensor_id
                """;
            List<(ulong Sensor, long First, long FirstSure)> reached = await reader.RowsAsync(
                SqlText.WithChosen(downtime.Select(gap => gap.Sensor), select),
                row => (row.GetFieldValue<ulong>(0), row.GetInt64(1), row.GetInt64(2)),
                cancel
            );
            foreach ((ulong sensor, long first, long firstSure) in reached)
            {
                Gap gap = gapOf[sensor];
                long knownFrom = gap.End - gap.Start > 2 * ClockError ? firstSure : first;
                if (knownFrom < gap.End)
                {
                    replacements.AddRange(HealedFrom(knownFrom, gap));
                }
            }
        }

        return replacements;
    }
}
