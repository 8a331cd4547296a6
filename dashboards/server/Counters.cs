using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Dashboards;

/// <summary>How much a counter grew in a step.</summary>
/// <param name="Rate">In a second. It is null if no time is known to have passed.</param>
internal sealed record Growth(long TimeMs, string Sensor, double Increase, double? Rate);

/// <summary>
/// Gives what the view <c>query_increase</c> does. To the engine every fall is a restart, but where each run starts at
/// zero, a fall is that report or a late packet, and neither growth nor time that counts. So such a counter that has
/// fallen is worked out again: from its raw samples over a short range, and by the view over a long one.
/// </summary>
internal static class Counters
{
    private const long MaxRawRangeMs = 3 * 3_600_000;

    // Counters report about once a second.
    private const long MaxRawSensorSeconds = 300_000;

    // Adding up a counter's rises loses up to this share of its value.
    private const double Rounding = 1e-12;

    private static readonly QueryFunction[] Functions =
    [
        QueryFunction.Increase,
        QueryFunction.Rate,
        QueryFunction.Of(AggregateFunction.First),
        QueryFunction.Of(AggregateFunction.Last),
    ];

    public static async Task<List<Growth>> ReadAsync(
        Readings readings,
        Series series,
        ICollection<string> sensors,
        TimeRange steps
    )
    {
        if (!series.StartsAtZero)
        {
            return (await readings.BucketsAsync(sensors, steps, Functions, Weight.Samples)).ConvertAll(GrowthOf);
        }

        // Over a long range the engine would read the raw samples around each restart, only for them to be read again.
        long length = steps.To - steps.From;
        HashSet<string> fallen = length > MaxRawRangeMs ? await PlainlyFallenAsync(readings, sensors, steps) : [];
        ILookup<string, Bucket> bySensor = (
            await readings.BucketsAsync(sensors.Except(fallen), steps, Functions, Weight.Samples)
        ).ToLookup(bucket => bucket.Sensor);
        fallen.UnionWith(bySensor.Where(MayFall).Select(counter => counter.Key));
        List<Growth> growth =
        [
            .. bySensor.Where(counter => !fallen.Contains(counter.Key)).SelectMany(buckets => buckets.Select(GrowthOf)),
        ];
        if (fallen.Count == 0)
        {
            return growth;
        }

        bool isShort = length <= MaxRawRangeMs && length / 1000 * fallen.Count <= MaxRawSensorSeconds;
        growth.AddRange(
            isShort && readings.HasRawSamplesAt(steps.From)
                ? await FromSamplesAsync(readings, fallen, steps)
                : await FromViewAsync(readings, fallen, steps)
        );
        return growth;
    }

    private static Growth GrowthOf(Bucket bucket) =>
        new(bucket.TimeMs, bucket.Sensor, bucket.Figures[0] ?? 0, bucket.Figures[1]);

    /// <summary>Finds the counters with a step whose lowest reading is below its first.</summary>
    private static async Task<HashSet<string>> PlainlyFallenAsync(
        Readings readings,
        ICollection<string> sensors,
        TimeRange steps
    )
    {
        List<Bucket> buckets = await readings.BucketsAsync(
            sensors,
            steps,
            [AggregateFunction.Min, AggregateFunction.First],
            Weight.Samples
        );
        return [.. buckets.Where(bucket => bucket.Figures[0] < bucket.Figures[1]).Select(bucket => bucket.Sensor)];
    }

    // Only through a fall does a counter grow by more than its readings differ. The reading before the first step is
    // not known, but without a fall that adds less than the first reading, unless it was zero.
    private static bool MayFall(IEnumerable<Bucket> buckets)
    {
        double? previous = null;
        foreach (Bucket bucket in buckets)
        {
            (double? increase, double? first, double? last) = (bucket.Figures[0], bucket.Figures[2], bucket.Figures[3]);
            double rounding = Rounding * Math.Abs(last ?? 0);
            bool mayFall = previous is null
                ? increase > 0 && increase >= last - rounding
                : increase > last - previous + rounding;
            if (mayFall)
            {
                return true;
            }

            previous = last;
        }

        return false;
    }

    private static async Task<List<Growth>> FromSamplesAsync(
        Readings readings,
        HashSet<string> sensors,
        TimeRange steps
    )
    {
        Dictionary<string, Reading?> lastOf = (await readings.EarlierAsync(sensors, steps.From)).ToDictionary(
            one => one.Sensor,
            one => (Reading?)one
        );
        Dictionary<(long TimeMs, string Sensor), (double Increase, long Nanoseconds)> sums = [];
        await foreach (Reading reading in readings.RawAsync(sensors, steps.From, steps.To).Where(one => one.Counts))
        {
            (long, string) step = (steps.StartOfStep(reading.TimeMs), reading.Sensor);
            (double increase, long nanoseconds) = sums.GetValueOrDefault(step);
            if (lastOf.GetValueOrDefault(reading.Sensor) is { } previous && reading.Number >= previous.Number)
            {
                increase += reading.Number - previous.Number;
                nanoseconds += reading.Time - previous.Time;
            }

            sums[step] = (increase, nanoseconds);
            lastOf[reading.Sensor] = reading;
        }

        return
        [
            .. sums.Select(sum =>
                GrowthOf(sum.Key.TimeMs, sum.Key.Sensor, sum.Value.Increase, sum.Value.Nanoseconds / 1e9)
            ),
        ];
    }

    private static Task<List<Growth>> FromViewAsync(Readings readings, HashSet<string> sensors, TimeRange steps)
    {
        Dictionary<ulong, string> names = sensors.ToDictionary(SensorNames.IdOf);
        string select = $"""
            SELECT toUnixTimestamp64Milli(time), sensor_id, toFloat64(increase), toFloat64(seconds)
            FROM query_increase(sensors = {Readings.IdsOf(sensors)}, from_ms = {steps.From}, to_ms = {steps.To},
              every_ms = {steps.Interval}, starts_at_zero = true)
            """;

        // When ClickHouse fails in mid-answer, the driver reads the error's text as rows before it throws.
        return readings.SelectAsync(select, row =>
            GrowthOf(
                row.GetInt64(0),
                names.GetValueOrDefault(row.GetFieldValue<ulong>(1), ""),
                row.GetDouble(2),
                row.GetDouble(3)
            )
        );
    }

    private static Growth GrowthOf(long timeMs, string sensor, double increase, double seconds) =>
        new(timeMs, sensor, increase, seconds > 0 ? increase / seconds : null);
}
