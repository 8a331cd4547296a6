using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>
/// Finds the number that each sensor had at a time, however long ago it was written. It needs no raw samples where the
/// rollups and the steps tables know it. Each result has only its time and its <see cref="Reading.Level"/>.
/// </summary>
internal sealed class StoredLevels(ClickHouseSession clickHouse, Expiry expiry)
{
    private const int HoursAtOnce = 10_000;

    /// <summary>Finds each sensor's last sample at or before the time, whatever its status.</summary>
    public async Task<Dictionary<ulong, Reading>> LastAsync(
        IReadOnlyList<Series> sensors,
        long time,
        CancellationToken cancel
    )
    {
        Series[] open =
        [
            .. sensors.Select(one => new Series(one.Name, one.Index) { Needs = Needs.Steps | Needs.Ends }),
        ];
        var hour = new Window(Timestamps.BucketStart(time, Tier.Hour.Width), time + 1);
        Dictionary<ulong, Reading> found = [];
        void KeepLast(ILookup<ulong, Summary> summaries)
        {
            foreach (IGrouping<ulong, Summary> sensor in summaries)
            {
                Summary last = sensor.Last();
                found[sensor.Key] = ReadingOf(last.End, last.Level);
            }

            open = Array.FindAll(open, one => !found.ContainsKey(one.Id));
        }

        KeepLast(await SummariesOf(open).ReadAsync(hour, cancel));
        if (open.Length > 0)
        {
            // The newest sample is kept when its tiers have expired.
            string newest =
                "SELECT sensor_id, sample_time, ordinal, value, status FROM latest_samples FINAL "
                + $"WHERE {Among(open)} AND toUnixTimestamp64Nano(sample_time) <= {time}";
            List<NumberRow> rows = await clickHouse.PackedRowsAsync<NumberRow>(newest, cancel);
            KeepLast(rows.ToLookup(row => row.Sensor, row => row.ToSummary()));
        }

        if (open.Length > 0)
        {
            StoredSummaries summaries = SummariesOf(open);
            foreach ((ulong, long)[] hours in (await LastHoursAsync(open, hour.From, cancel)).Chunk(HoursAtOnce))
            {
                KeepLast(await summaries.ReadHoursAsync(hours, cancel));
            }
        }

        return found;
    }

    /// <summary>Finds each sensor's last Good, finite sample at or before the time.</summary>
    public async Task<Dictionary<ulong, Reading>> LastCountedAsync(
        IReadOnlyList<Series> sensors,
        long time,
        CancellationToken cancel
    )
    {
        List<(ulong Sensor, Reading Reading)> rows = await clickHouse.RowsAsync(
            EarlierSamples.Of(SqlText.IdsOf(sensors.Select(one => one.Id)), time + 1),
            row => (row.GetFieldValue<ulong>(0), ReadingOf(row.GetInt64(1), row.GetDouble(2))),
            cancel
        );
        return rows.ToDictionary();
    }

    private static Reading ReadingOf(long time, double level) => new(time, SampleValue.Of(level), Status.Good);

    private static string Among(Series[] series) => $"sensor_id IN {SqlText.IdsOf(series.Select(one => one.Id))}";

    private StoredSummaries SummariesOf(Series[] series) => new(clickHouse, expiry, series, Buckets.WholeWindow);

    private Task<List<(ulong, long)>> LastHoursAsync(Series[] series, long before, CancellationToken cancel) =>
        clickHouse.RowsAsync(
            $"SELECT sensor_id, max(toUnixTimestamp64Second(time)) FROM {Tier.Hour.Table} PREWHERE {Among(series)} "
                + $"AND time < fromUnixTimestamp64Second({Timestamps.FloorDivide(before, Tier.Hour.Width.Nanoseconds()) * (long)Tier.Hour.Width.TotalSeconds}) "
                + "GROUP BY sensor_id",
            row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)),
            cancel
        );
}
