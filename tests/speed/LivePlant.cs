using System.Globalization;
using System.Text;

namespace SciTS.Speed;

/// <summary>A sample or a bucket's mean, at a time in milliseconds.</summary>
internal readonly record struct Point(long Time, double Value);

/// <summary>
/// 10,000 sensors that report at 1 Hz by the real clock, in ten requests a second. Their history is a day with a sample
/// every five minutes, and then five minutes at the full rate. A value follows from its sensor and time. All times are
/// in milliseconds.
/// </summary>
internal sealed class LivePlant(HttpClient http, string writePath)
{
    public const int Sensors = 10_000;
    public const long Minute = 60_000,
        Hour = 60 * Minute;

    private const long Second = 1000,
        HistoryPeriod = 5 * Minute;
    private const int Groups = 10,
        SensorsInGroup = Sensors / Groups;

    private readonly long denseFrom = (Now - (5 * Minute)) / Second * Second;
    private long acknowledgedUntil;

    public static long Now => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();

    /// <summary>The store has acknowledged all samples before this time.</summary>
    public long AcknowledgedUntil => Volatile.Read(ref acknowledgedUntil);

    /// <summary>Returns when the writes have caught up with the clock.</summary>
    public async Task SendHistoryAsync()
    {
        for (long second = FirstSecondFrom(denseFrom - (24 * Hour)); second < Now - Second; second = After(second))
        {
            await SendAsync(second, firstSensor: 0, Sensors);
            acknowledgedUntil = second + Second;
        }
    }

    public async Task SendLiveAsync(CancellationToken stop)
    {
        for (long second = acknowledgedUntil; !stop.IsCancellationRequested; second += Second)
        {
            for (int first = 0; first < Sensors; first += SensorsInGroup)
            {
                long time = second + OffsetOf(first);
                await Task.Delay((int)Math.Max(0, time + 1 - Now), CancellationToken.None);
                await SendAsync(second, first, SensorsInGroup);
                Volatile.Write(ref acknowledgedUntil, time + 1);
            }
        }
    }

    public List<Point> SamplesOf(int sensor, long from, long to)
    {
        List<Point> samples = [];
        for (long second = FirstSecondFrom(from - Second); second + OffsetOf(sensor) < to; second = After(second))
        {
            if (second + OffsetOf(sensor) >= from)
            {
                samples.Add(new Point(second + OffsetOf(sensor), ValueOf(sensor, second)));
            }
        }

        return samples;
    }

    // No sample lies on a whole hour, where the stores differ in which bucket gets it.
    private static long OffsetOf(int sensor) => (sensor / SensorsInGroup * (Second / Groups)) + 50;

    private static double ValueOf(int sensor, long second) =>
        Math.Round(100 + (sensor % 250) + (10 * Math.Sin((second / 3e6) + sensor)) + Math.Sin(second), 3);

    private long After(long second) => FirstSecondFrom(second + 1);

    private long FirstSecondFrom(long time)
    {
        long RoundUp(long step) => (time + step - 1) / step * step;

        return time < denseFrom ? Math.Min(RoundUp(HistoryPeriod), denseFrom) : RoundUp(Second);
    }

    private async Task SendAsync(long second, int firstSensor, int count)
    {
        var lines = new StringBuilder();
        foreach (int sensor in Enumerable.Range(firstSensor, count))
        {
            lines.Append(
                CultureInfo.InvariantCulture,
                $"live,sensor={sensor} value={ValueOf(sensor, second)} {second + OffsetOf(sensor)}\n"
            );
        }

        using HttpResponseMessage reply = await http.PostAsync(writePath, new StringContent($"{lines}"));
        reply.EnsureSuccessStatusCode();
    }
}
