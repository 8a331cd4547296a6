using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>
/// Works out the gaps that a time without <c>scits serve</c> leaves in held sensors. A sample from within that time
/// shows that its writer has kept what it could not send, and heals the sensor's gap.
/// </summary>
public sealed class DowntimeGaps(ClickHouseSession reader, string storeName)
{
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
        HashSet<Gap> healed = [.. await WithSampleAsync(gaps, cancel)];
        return gaps.ConvertAll(gap => healed.Contains(gap) ? gap.Healed() : gap);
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
        return [.. (await WithSampleAsync(gaps, cancel)).Select(gap => gap.Healed())];
    }

    private async Task<IEnumerable<Gap>> WithSampleAsync(List<Gap> gaps, CancellationToken cancel)
    {
        if (gaps.Count == 0)
        {
            return [];
        }

        List<(long Start, long End)> downtimes = [.. gaps.Select(gap => (gap.Start, gap.End)).Distinct()];
        IEnumerable<string> within = downtimes.Select(downtime =>
            $"time >= {SqlText.Time(downtime.Start)} AND time < {SqlText.Time(downtime.End)}"
        );
        string starts =
            $"CAST('[{string.Join(',', downtimes.Select(downtime => downtime.Start).Order())}]', 'Array(Int64)')";
        string select =
            $"SELECT DISTINCT sensor_id, roundDown(toUnixTimestamp64Nano(time), {starts}) FROM samples "
            + $"WHERE sensor_id IN {SqlText.Chosen} AND ({string.Join(" OR ", within)})";
        HashSet<(ulong Sensor, long Start)> reached =
        [
            .. await reader.RowsAsync(
                SqlText.WithChosen(gaps.Select(gap => gap.Sensor).Distinct(), select),
                row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)),
                cancel
            ),
        ];
        return gaps.Where(gap => reached.Contains((SensorNames.IdOf(gap.Sensor), gap.Start)));
    }
}
