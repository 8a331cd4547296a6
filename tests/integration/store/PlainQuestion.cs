using System.Globalization;
using System.Numerics;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.Store;

/// <param name="Tolerance">For the last value, where the order of additions may show.</param>
internal sealed record PlainRow(long? Time, string? Sensor, double[] Values, double Tolerance = 0);

/// <summary>
/// A question as the property test draws it, and its answer by plain computation. It shares no code with the store.
/// </summary>
internal sealed record PlainQuestion(
    int Number,
    string[] Sensors,
    long From,
    long To,
    long Every,
    string Function,
    double Min,
    double Max
)
{
    public static readonly string[] Functions = ["avg", "min", "max", "sum", "count", "stddev", "first", "last"];

    public string Path =>
        $"query/q{Number}?from={Timestamps.Format(From)}&to={Timestamps.Format(To)}"
        + string.Concat(Sensors.Select(sensor => $"&sensor={sensor}"))
        + (Number is 2 or 4 or 5 ? $"&every={Every / 1_000_000}ms" : "")
        + (Number > 2 ? $"&fn={Function}" : "")
        + (Number == 2 ? $"&min={Min:R}&max={Max:R}".Replace("+", "") : "");

    /// <summary>Asks the question as an SQL client would. The window must be in whole milliseconds.</summary>
    public Task<List<PlainRow>> AskViewAsync(ClickHouseSession sql, string views)
    {
        string ids = string.Join(',', Sensors.Select(SensorNames.IdOf));
        string window = $"sensors = '[{ids}]', from_ms = {From / 1_000_000}, to_ms = {To / 1_000_000}";
        string buckets = $"{window}, every_ms = {Every / 1_000_000}";
        string select = Number switch
        {
            1 => $"time, sensor_id, [toFloat64(status), value] AS numbers FROM query_raw({window})",
            2 => $"time, 0 AS sensor_id, [min, max] AS numbers FROM {views}_out_of_range({buckets}, min = {Min}, "
                + $"max = {Max})",
            3 =>
                $"NULL AS time, sensor_id, [{Function}] AS numbers FROM {views}_aggregate({window}) WHERE sensor_id = 0",
            4 => $"time, sensor_id, [{Function}] AS numbers FROM {views}_downsample({buckets})",
            _ => $"time, 0 AS sensor_id, [{Function}] AS numbers FROM {views}_compare({buckets})",
        };
        return ReadRowsAsync(sql, select);
    }

    public List<PlainRow> AnswerFrom(IEnumerable<Sample> all)
    {
        List<Sample> inWindow =
        [
            .. all.Where(sample => Sensors.Contains(sample.Sensor) && sample.Time >= From && sample.Time < To),
        ];
        List<Sample> good =
        [
            .. InOrder(inWindow).Where(sample => sample.Status >> 30 == 0 && double.IsFinite(sample.Value.Number)),
        ];
        IEnumerable<PlainRow> rows = Number switch
        {
            1 => inWindow.Select(sample => new PlainRow(
                sample.Time,
                sample.Sensor,
                [sample.Status, sample.Value.Number]
            )),
            2 => good.GroupBy(BucketOf, sample => sample.Value.Number)
                .Where(bucket => bucket.Min() < Min || bucket.Max() > Max)
                .Select(bucket => new PlainRow(bucket.Key, null, [bucket.Min(), bucket.Max()])),
            3 => Aggregate(good),
            4 => Downsample(good),
            _ => from first in Downsample(good.Where(sample => sample.Sensor == Sensors[0]))
            join second in Downsample(good.Where(sample => sample.Sensor == Sensors[1]))
                on first.Time equals second.Time
            select new PlainRow(
                first.Time,
                null,
                [first.Values[0] - second.Values[0]],
                first.Tolerance + second.Tolerance
            ),
        };
        return [.. rows.OrderBy(row => row.Time).ThenBy(row => row.Sensor, StringComparer.Ordinal)];
    }

    /// <returns>The number of rows that were compared.</returns>
    public async Task<int> AssertAnsweredAsync(RunningStore store, List<Sample> samples, string options = "")
    {
        string[] columns = Number switch
        {
            1 => ["status", "value"],
            2 => ["min", "max"],
            _ => ["value"],
        };
        List<PlainRow> expected = AnswerFrom(samples);
        List<PlainRow> actual =
        [
            .. (await store.AskAsync(Path + options)).Rows.Select(row => new PlainRow(
                row.TryGetProperty("time", out JsonElement time)
                && Timestamps.TryParseClamped(time.GetString()!, out long parsed)
                    ? parsed
                    : null,
                row.TryGetProperty("sensor", out JsonElement sensor) ? sensor.GetString() : null,
                [.. columns.Select(column => NumberOf(row.GetProperty(column)))]
            )),
        ];
        return AssertSame(expected, actual);
    }

    public int AssertSame(List<PlainRow> expected, List<PlainRow> actual)
    {
        Assert.True(
            expected.Select(row => (row.Time, row.Sensor)).SequenceEqual(actual.Select(row => (row.Time, row.Sensor))),
            Path
        );

        // Samples of one sensor and time come in any order.
        static IEnumerable<PlainRow> Settled(List<PlainRow> rows) =>
            rows.OrderBy(row => (row.Time, row.Sensor, row.Values[0], row.Values[^1]));
        foreach ((PlainRow right, PlainRow given) in Settled(expected).Zip(Settled(actual)))
        {
            Assert.True(
                right
                    .Values.Zip(given.Values)
                    .All(pair =>
                        pair.First.Equals(pair.Second) || Math.Abs(pair.First - pair.Second) <= right.Tolerance
                    ),
                $"{Path} at {right.Time}, {right.Sensor}: {string.Join(' ', given.Values)}, "
                    + $"not {string.Join(' ', right.Values)}"
            );
        }

        return expected.Count;
    }

    private static double NumberOf(JsonElement cell)
    {
        if (cell.ValueKind is JsonValueKind.True or JsonValueKind.False)
        {
            return Convert.ToDouble(cell.GetBoolean());
        }

        return double.Parse(cell.ToString(), CultureInfo.InvariantCulture);
    }

    // A sensor's samples of one time keep their order of arrival. Between sensors, the value decides a tie.
    private static IEnumerable<Sample> InOrder(List<Sample> arrived) =>
        arrived
            .GroupBy(sample => (sample.Sensor, sample.Time))
            .SelectMany(atOneTime => atOneTime.Index())
            .OrderBy(one => (one.Item.Time, one.Index, one.Item.Value.Number))
            .Select(one => one.Item);

    private long BucketOf(Sample sample) =>
        (long)BigInteger.Max(long.MinValue, sample.Time - ((((BigInteger)sample.Time % Every) + Every) % Every));

    private IEnumerable<PlainRow> Downsample(IEnumerable<Sample> samples) =>
        from bucket in samples.GroupBy(sample => (Time: BucketOf(sample), sample.Sensor))
        from row in Aggregate([.. bucket])
        select row with
        {
            Time = bucket.Key.Time,
            Sensor = bucket.Key.Sensor,
        };

    private IEnumerable<PlainRow> Aggregate(List<Sample> samples)
    {
        if (samples.Count < (Function == "stddev" ? 2 : 1))
        {
            yield break;
        }

        double[] values = [.. samples.Select(sample => sample.Value.Number)];
        double rounding = values.Max(Math.Abs) * 1e-14;

        // Two passes, around a value of its own, lose nothing to an offset.
        double[] shifted = [.. values.Select(value => value - values[0])];
        double mean = shifted.Average();
        double spread = Math.Sqrt(shifted.Sum(value => (value - mean) * (value - mean)) / (values.Length - 1));
        (double result, double tolerance) = Function switch
        {
            "avg" => (values[0] + mean, 10 * rounding),
            "sum" => ((values[0] + mean) * values.Length, 10 * rounding * values.Length),
            "stddev" => (spread, spread == 0 ? 0 : rounding + (spread * 1e-12)),
            "min" => (values.Min(), 0),
            "max" => (values.Max(), 0),
            "count" => (values.Length, 0),
            "first" => (values[0], 0),
            _ => (values[^1], 0),
        };
        yield return new PlainRow(null, null, [result], tolerance);
    }

    private async Task<List<PlainRow>> ReadRowsAsync(ClickHouseSession sql, string select)
    {
        List<PlainRow> rows = await sql.RowsAsync(
            "SELECT toUnixTimestamp64Nano(CAST(time AS Nullable(DateTime64(9)))), toUInt64(sensor_id), "
                + $"CAST(numbers AS Array(Float64)) FROM (SELECT {select}) WHERE numbers[1] IS NOT NULL",
            row => new PlainRow(
                row.GetValue(0) as long?,
                Sensors.SingleOrDefault(name => SensorNames.IdOf(name) == (ulong)row.GetValue(1)),
                (double[])row.GetValue(2)
            ),
            default
        );
        return [.. rows.OrderBy(row => row.Time).ThenBy(row => row.Sensor, StringComparer.Ordinal)];
    }
}
