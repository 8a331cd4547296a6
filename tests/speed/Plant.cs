using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Speed;

/// <summary>
/// Made-up slow-control signals. Of ten sensors, three drift with noise at three decimals, three are 16-bit conversions
/// scaled in single precision, one is a set point, one a counter, and two are flags. A third of all have up to 20 ms of
/// jitter in their times.
/// </summary>
internal sealed class Plant(int sensors, TimeSpan period, TimeSpan span)
{
    public static readonly long Start = Timestamps.From(new DateTimeOffset(2026, 3, 2, 0, 0, 0, TimeSpan.Zero));

    private const int BatchRows = 500_000;

    private readonly ulong[] ids = [.. Enumerable.Range(0, sensors).Select(sensor => SensorNames.IdOf(NameOf(sensor)))];

    public long Rows { get; } = sensors * (long)(span / period);

    public static string NameOf(int sensor) => $"plant.s{sensor:D6}";

    /// <summary>Hands over the rows in time order.</summary>
    /// <param name="alsoTo">Gets each batch too, with the sensors numbered from 0 as the paper's are.</param>
    public async Task SendAsync(ISampleSink sink, Func<SampleBatch, Task>? alsoTo = null)
    {
        var random = new Random(1);
        var delivery = new Delivery(BatchRows);
        delivery.Catalog.AddRange(Enumerable.Range(0, sensors).Select(sensor => new SensorChange(NameOf(sensor))));
        for (long first = 0; first < Rows; first += BatchRows, delivery.Clear())
        {
            Fill(delivery.Samples, first, random);
            await (alsoTo?.Invoke(delivery.Samples) ?? Task.CompletedTask);
            foreach (ref ulong sensor in delivery.Samples.Sensors)
            {
                sensor = ids[sensor];
            }

            await sink.WriteAsync(delivery, CancellationToken.None);
            if (first / BatchRows % 100 == 99)
            {
                await Console.Error.WriteLineAsync($"{first + BatchRows:N0} of {Rows:N0} rows sent");
            }
        }
    }

    private void Fill(SampleBatch batch, long first, Random random)
    {
        double Noise() => 2 * (random.NextDouble() + random.NextDouble() + random.NextDouble() - 1.5);

        for (long row = first; row < Math.Min(Rows, first + BatchRows); row++)
        {
            (long step, long sensor) = Math.DivRem(row, sensors);
            double seconds = step * period.TotalSeconds;
            double value = (sensor % 10) switch
            {
                < 3 => Math.Round(27 + (sensor % 250) + Math.Sin((seconds / 3000) + sensor) + (0.004 * Noise()), 3),
                < 6 => (float)(
                    Math.Round(((5 + Math.Sin((seconds / 2000) + sensor)) * 3276.8) + (2 * Noise()))
                    / 3276.8
                    * (1 + (sensor % 100 / 7.0))
                ),
                6 => 10 * Math.Floor((seconds / 5000) + (0.37 * sensor)),
                7 => (100 * seconds) + random.Next(50),
                _ => Math.Floor((seconds / 7000) + (0.37 * sensor)) % 2,
            };
            long jitter = sensor % 3 == 0 ? random.Next(20) * Timestamps.NanosecondsPerMillisecond : 0;
            batch.Add((ulong)sensor, Start + (step * period.Nanoseconds()) + jitter, SampleValue.Of(value));
        }
    }
}
