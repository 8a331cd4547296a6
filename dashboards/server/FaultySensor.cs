using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Dashboards;

/// <summary>
/// A sensor with something wrong, as <c>faultySensors</c> in source/sql/faults.ts finds it. One that goes stale or Bad
/// stays out of limits by its last known value, and then has two of these.
/// </summary>
/// <param name="IsOutdated">Whether the state is of an earlier value than the newest.</param>
internal sealed record FaultySensor(
    string Name,
    string Unit,
    Limits Limits,
    Reading? Newest,
    string State,
    double? Value,
    bool IsOutdated = false
)
{
    private const int MaxSmallCatalog = 2000;
    private const long HourMs = 3_600_000;
    private const long DayMs = 24 * HourMs;

    // A fault must not take longer to show than a screen takes to refresh.
    private static readonly TimeSpan MaxAge = TimeSpan.FromSeconds(4);

    private bool LacksValue => Newest is { Status: >= Status.Bad } or { Number: double.NaN };

    private string Detail =>
        State switch
        {
            "empty" => "has limits, but no sample yet",
            "stale" => $"{(Newest is null ? "never seen" : "silent")}, due every {SqlSpelling.Short(Limits.Period)} s",
            "bad" => Newest?.Status >= Status.Bad ? $"status {SqlSpelling.Hex(Newest.Value.Status)}" : "not a number",
            _ => (IsOutdated ? "last known " : "")
                + $"{SqlSpelling.Short(Value)} {Unit}".Trim(' ')
                + (
                    State == "low"
                        ? $", below {SqlSpelling.Short(Limits.Min)}"
                        : $", above {SqlSpelling.Short(Limits.Max)}"
                ),
        };

    public static Task<List<FaultySensor>> AllAsync(Scene scene) =>
        scene.Lookups.GetAsync("faults", FindAsync, scene.Readings.Cancel, MaxAge);

    /// <summary>The worst, and a row for the rest. The choice does not depend on time, so that it does not flap.</summary>
    public static async Task<IEnumerable<Fault>> WorstAsync(Scene scene)
    {
        int most = scene.Question.Count("maxSensors");
        List<FaultySensor> all = await AllAsync(scene);
        return all.OrderBy(one => (one.State == "empty", one.State == "stale", one.State == "bad"))
            .ThenBy(one => SensorNames.IdOf(one.Name))
            .Take(most + 1)
            .Select(
                (one, place) =>
                    place < most
                        ? new Fault(one.State, one.Name, one.Detail, one.Name, one.Newest?.AgeAt(Readings.NowMs))
                        : new Fault(one.State, "More sensors", $"and {all.Count - most} more")
            );
    }

    /// <summary>
    /// Gives the sensors that may be faulty. ClickHouse goes through a large catalog several times faster than the
    /// engine lists it, so it narrows that down, unless it is away.
    /// </summary>
    private static async Task<List<CatalogEntry>> SuspectsAsync(Readings readings)
    {
        List<CatalogEntry> first = await readings
            .CatalogAsync("*")
            .Take(MaxSmallCatalog + 1)
            .ToListAsync(readings.Cancel);
        if (first.Count <= MaxSmallCatalog)
        {
            return first;
        }

        const string Select =
            "SELECT name FROM sensor_list WHERE sensor_id IN "
            + "(SELECT sensor_id FROM sensor_states WHERE state NOT IN ('ok', 'uncertain'))";
        try
        {
            return await readings.DescribeAsync(await readings.SelectAsync(Select, row => row.GetString(0)));
        }
        catch (Exception error) when (Readings.IsAway(error))
        {
            return await readings.CatalogAsync("*").ToListAsync(readings.Cancel);
        }
    }

    private static async Task<List<FaultySensor>> FindAsync(Readings readings)
    {
        List<CatalogEntry> suspects = await SuspectsAsync(readings);
        long now = Readings.NowMs;
        Dictionary<string, Reading> newest = await readings
            .NewestAsync(suspects.Select(sensor => sensor.Name))
            .ToDictionaryAsync(reading => reading.Sensor, cancellationToken: readings.Cancel);
        List<FaultySensor> found = [];
        foreach (CatalogEntry sensor in suspects)
        {
            Reading? reading = newest.TryGetValue(sensor.Name, out Reading known) ? known : null;
            string state = sensor.Limits.StateOf(reading, now);

            // When a store or a bridge is silent, one row says so and not forty.
            bool isFault = state switch
            {
                "stale" => !sensor.Name.StartsWith("scits.", StringComparison.Ordinal),
                "empty" => sensor.Limits.HasRange,
                _ => state is "bad" or "low" or "high",
            };
            if (isFault)
            {
                found.Add(new FaultySensor(sensor.Name, sensor.Unit, sensor.Limits, reading, state, reading?.Number));
            }
        }

        Dictionary<string, double?> lastGood = await LastGoodAsync(
            readings,
            found.Where(one => one.LacksValue && one.Limits.HasRange).Select(one => one.Name),
            now
        );
        foreach (FaultySensor one in found.ToList())
        {
            double? value = one.LacksValue ? lastGood.GetValueOrDefault(one.Name) : one.Value;
            if (one.Limits.Breach(value) is { } breach && breach != one.State)
            {
                found.Add(one with { State = breach, Value = value, IsOutdated = true });
            }
        }

        return found;
    }

    private static async Task<Dictionary<string, double?>> LastGoodAsync(
        Readings readings,
        IEnumerable<string> sensors,
        long now
    )
    {
        // Whole hours are the cheapest to ask for.
        long hour = now / HourMs * HourMs;
        var week = new TimeRange(hour - (7 * DayMs), hour + DayMs, 7 * DayMs);
        Dictionary<string, double?> last = [];
        foreach (
            Bucket bucket in await Readings.UnlessAwayAsync(
                readings.BucketsAsync(sensors, week, [AggregateFunction.Last], Weight.Samples)
            )
        )
        {
            last[bucket.Sensor] = bucket.Figures[0];
        }

        return last;
    }
}
