using System.Globalization;
using System.Text.Json;
using SciTS.Core;

namespace SciTS.Speed;

/// <summary>The raw samples or the hourly means of some sensors of the <see cref="LivePlant"/>.</summary>
internal sealed record LiveQuestion(bool IsHourly, int[] Sensors, long From, long To);

/// <summary>How one kind of store is asked a <see cref="LiveQuestion"/> over HTTP.</summary>
internal interface ILiveDialect
{
    /// <summary>The milliseconds for which it may leave acknowledged samples out of its answers.</summary>
    long AllowedLag => 0;

    string PathOf(LiveQuestion question);

    IEnumerable<(int Sensor, Point Point)> Read(LiveQuestion question, string answer);
}

internal sealed class ScitsDialect : ILiveDialect
{
    private const string NameStart = "live{sensor=";

    public string PathOf(LiveQuestion question) =>
        $"api/v1/query/{(question.IsHourly ? "downsample?every=1h&fn=avg&" : "raw?")}"
        + $"from={TimeOf(question.From)}&to={TimeOf(question.To)}"
        + string.Concat(question.Sensors.Select(sensor => $"&sensor={Uri.EscapeDataString($"{NameStart}{sensor}}}")}"));

    public IEnumerable<(int Sensor, Point Point)> Read(LiveQuestion question, string answer) =>
        from row in JsonElement.Parse(answer).EnumerateArray()
        let name = row.GetProperty("sensor").GetString()!
        let time = row.GetProperty("time").GetDateTimeOffset().ToUnixTimeMilliseconds()
        select (
            int.Parse(name[NameStart.Length..^1], CultureInfo.InvariantCulture),
            new Point(time, row.GetProperty("value").GetDouble())
        );

    private static string TimeOf(long time) => Timestamps.Format(time * Timestamps.NanosecondsPerMillisecond);
}

internal sealed class InfluxDialect(string database) : ILiveDialect
{
    public string PathOf(LiveQuestion question)
    {
        string sensors = string.Join(" OR ", question.Sensors.Select(sensor => $"sensor = '{sensor}'"));
        string rows = $"FROM live WHERE ({sensors}) AND time >= {question.From}ms AND time < {question.To}ms";
        string select = question.IsHourly
            ? $"SELECT mean(value) {rows} GROUP BY time(1h), sensor fill(none)"
            : $"SELECT value {rows} GROUP BY sensor";
        return $"query?db={database}&epoch=ms&q={Uri.EscapeDataString(select)}";
    }

    public IEnumerable<(int Sensor, Point Point)> Read(LiveQuestion question, string answer) =>
        from series in JsonElement.Parse(answer).GetProperty("results")[0].GetProperty("series").EnumerateArray()
        let sensor = int.Parse(
            series.GetProperty("tags").GetProperty("sensor").GetString()!,
            CultureInfo.InvariantCulture
        )
        from row in series.GetProperty("values").EnumerateArray()
        select (sensor, new Point(row[0].GetInt64(), row[1].GetDouble()));
}

internal sealed class VictoriaDialect : ILiveDialect
{
    // It acknowledges samples from a buffer that queries do not read, and empties that every few seconds.
    public long AllowedLag => 10_000;

    public string PathOf(LiveQuestion question)
    {
        string series = Uri.EscapeDataString($"live_value{{sensor=~\"{string.Join('|', question.Sensors)}\"}}");
        if (!question.IsHourly)
        {
            return $"api/v1/export?match[]={series}&start={SecondsOf(question.From)}&end={SecondsOf(question.To)}";
        }

        // It labels a bucket by its end, and so would be asked for the same window all through an hour.
        return $"api/v1/query_range?query=avg_over_time({series}[1h])&step=1h&nocache=1"
            + $"&start={SecondsOf(question.From + LivePlant.Hour)}&end={SecondsOf(question.To + LivePlant.Hour)}";
    }

    public IEnumerable<(int Sensor, Point Point)> Read(LiveQuestion question, string answer) =>
        question.IsHourly ? ReadMeans(answer) : ReadSamples(answer);

    private static string SecondsOf(long time) => $"{time / 1000}.{time % 1000:D3}";

    private static int SensorOf(JsonElement series) =>
        int.Parse(series.GetProperty("metric").GetProperty("sensor").GetString()!, CultureInfo.InvariantCulture);

    private static IEnumerable<(int, Point)> ReadMeans(string answer) =>
        from series in JsonElement.Parse(answer).GetProperty("data").GetProperty("result").EnumerateArray()
        from row in series.GetProperty("values").EnumerateArray()
        let mean = double.Parse(row[1].GetString()!, CultureInfo.InvariantCulture)
        select (SensorOf(series), new Point((1000 * row[0].GetInt64()) - LivePlant.Hour, mean));

    private static IEnumerable<(int, Point)> ReadSamples(string answer) =>
        from line in answer.Split('\n', StringSplitOptions.RemoveEmptyEntries)
        let series = JsonElement.Parse(line)
        from row in series.GetProperty("timestamps").EnumerateArray().Zip(series.GetProperty("values").EnumerateArray())
        select (SensorOf(series), new Point(row.First.GetInt64(), row.Second.GetDouble()));
}
