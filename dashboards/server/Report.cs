using SciTS.Core.Recording;

namespace SciTS.Dashboards;

/// <summary>The newest sample of one of a series' sensors, however old.</summary>
internal sealed record Report(SeriesSensor Sensor, Reading Reading)
{
    private const string RetiredTag = "retired";

    public double Value => Reading.Number;

    public static async Task<List<Report>> OfAsync(Scene scene, Series series)
    {
        Dictionary<string, SeriesSensor> sensors = await scene.SelectAsync(series);
        return await scene
            .Readings.NewestAsync(sensors.Keys)
            .Select(reading => new Report(sensors[reading.Sensor], reading))
            .ToListAsync(scene.Readings.Cancel);
    }

    /// <summary>
    /// Leaves out a sensor that was given the tag <c>retired</c> after its last report. Only ClickHouse knows when that
    /// was, so while it is away, the tag is enough.
    /// </summary>
    public static async Task<List<Report>> UnlessRetiredAsync(Scene scene, Series series)
    {
        List<Report> reports = await OfAsync(scene, series);
        List<Report> tagged = reports.FindAll(report => report.Sensor.Entry.Tag(RetiredTag) != "");
        if (tagged.Count == 0)
        {
            return reports;
        }

        string select =
            "SELECT sensor_id, toUnixTimestamp64Nano(changed) FROM sensor_attributes "
            + $"WHERE property = 'tag.{RetiredTag}' AND sensor_id IN [{string.Join(',', tagged.Select(one => SensorNames.IdOf(one.Sensor.Name)))}]";
        var retiredAt = (
            await Readings.UnlessAwayAsync(
                scene.Readings.SelectAsync(select, row => (row.GetFieldValue<ulong>(0), row.GetInt64(1)))
            )
        ).ToDictionary();
        bool IsRetired(Report report) =>
            report.Reading.Time <= retiredAt.GetValueOrDefault(SensorNames.IdOf(report.Sensor.Name), long.MaxValue);

        return [.. reports.Except(tagged.Where(IsRetired))];
    }
}
