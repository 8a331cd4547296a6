using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Speed;

/// <summary>
/// Thirty days of an experiment: 12 plotted sensors and a DAQ agent at 1 Hz, the platform and a host every 5 s, and
/// slow sensors that bring the catalog to 100,000. The agent restarts once a day, and loses packets every ten minutes.
/// </summary>
internal sealed class Month
{
    public const int Seconds = 30 * Day,
        Sensors = 100_000,
        Plotted = 12;

    private const int Day = 86_400,
        SlowPeriod = 4380,
        BatchRows = 500_000;

    private readonly List<(SensorChange Sensor, int Period, Func<int, double> Value)> fast = [];
    private readonly Random random = new(1);

    public Month()
    {
        for (int number = 0; number < Plotted; number++)
        {
            double level = 27 + number;
            var sensor = new SensorChange($"cryo.t{number:D2}")
            {
                Unit = "K",
                Min = 20,
                Max = 50,
                Tags = new Dictionary<string, string> { ["overview"] = "yes" },
            };
            fast.Add(
                (sensor, 1, second => Math.Round(level + Math.Sin(second / 30_000.0) + (0.01 * random.NextDouble()), 3))
            );
        }

        const string Agent = "host=daq1,interface=eth0";
        double Noise(int second) => random.Next(100);
        Add("daq.agent", Agent, 1, second => 1000.0 * OfRun(second), "packets processed bytes");
        Add("daq.agent", Agent, 1, second => OfRun(second) / 600, "loss");
        Add("daq.agent", Agent, 1, _ => 0, "reordered duplicated fragments restarts telemetry_dropped");
        Add("daq.agent", Agent, 1, _ => 1, "running");
        Add("daq.loss", $"{Agent},place=wire", 1, second => OfRun(second) / 600, "packets");
        Array.ForEach(["nic", "filter", "socket", "checksum", "function", "disk"], place =>
            Add("daq.loss", $"{Agent},place={place}", 1, _ => 0, "packets")
        );
        Array.ForEach(["a", "b"], stream =>
            Add("daq.stream", $"{Agent},stream={stream}", 1, second => OfRun(second) / 1200, "lost")
        );
        Add(
            "daq.queue",
            $"{Agent},queue=0",
            1,
            Noise,
            "ring_fill load dispatch_p50_ns dispatch_p99_ns dispatch_max_ns"
        );
        Add("daq.queue", $"{Agent},queue=0", 1, Noise, "processing_p50_ns processing_p99_ns processing_max_ns");
        Add("scits", "host=month", 5, second => 100.0 * second, "samples_accepted samples_stored");
        Add("scits", "host=month", 5, Noise, "spool_unsent_samples spool_oldest_unsent_seconds clickhouse_up");
        Add(
            "scits",
            "host=month",
            5,
            _ => 0,
            "clickhouse_failures engine_restarts blocks_set_aside spool_damaged_places"
        );
        Add("scits", "cause=busy,host=month", 5, second => second / 9000, "requests_refused");
        Add("scits.opcua", "host=month,server=plant", 5, second => 12.0 * second, "values");
        Add("scits.opcua", "host=month,server=plant", 5, second => second / Day, "reconnects messages_lost overflows");
        Add(
            "glances",
            "hostname=daq1",
            5,
            Noise,
            "cpu.total mem.percent fs.percent network.bytes_recv_rate_per_sec diskio.read_bytes_rate_per_sec"
        );
    }

    /// <summary>What the agent loses in the seconds [from, to) of the month.</summary>
    public static int LostIn(int from, int to) =>
        Enumerable.Range(from, to - from).Count(second => OfRun(second) is > 0 and var run && run % 600 == 0);

    /// <summary>Sends the month that ends now, unless the store has one.</summary>
    public async Task<(long Start, long Samples)> FillAsync(ISampleSink sink)
    {
        const string Source = "month";
        if ((await sink.CheckpointAsync(Source, CancellationToken.None))?.Split(' ') is [var begun, var count])
        {
            return (long.Parse(begun, null), long.Parse(count, null));
        }

        long start =
            Timestamps.BucketStart(Timestamps.Now, TimeSpan.FromSeconds(1))
            - (Seconds * Timestamps.NanosecondsPerSecond);
        var delivery = new Delivery(BatchRows + 1000);
        ulong[] ids = [.. fast.Select(one => delivery.Announce(one.Sensor))];
        ulong[] slow =
        [
            .. Enumerable
                .Range(0, Sensors - fast.Count)
                .Select(number =>
                    delivery.Announce(
                        new SensorChange(Plant.NameOf(number))
                        {
                            Unit = "V",
                            Min = 0,
                            Max = 100,
                        }
                    )
                ),
        ];
        long sent = 0;
        for (int second = 0; second < Seconds; second++)
        {
            long time = start + (second * Timestamps.NanosecondsPerSecond);
            for (int at = 0; at < ids.Length; at++)
            {
                if (second % fast[at].Period == 0)
                {
                    delivery.Samples.Add(ids[at], time, SampleValue.Of(fast[at].Value(second)));
                }
            }

            for (int at = second % SlowPeriod; at < slow.Length; at += SlowPeriod)
            {
                delivery.Samples.Add(slow[at], time, SampleValue.Of(Math.Round(50 + Math.Sin(at + (second / 1e5)), 3)));
            }

            if (delivery.Samples.Count >= BatchRows || second == Seconds - 1)
            {
                sent += delivery.Samples.Count;
                delivery.Checkpoint =
                    second == Seconds - 1 ? new Checkpoint(Source, Previous: null, $"{start} {sent}") : null;
                await sink.WriteAsync(delivery, CancellationToken.None);
                delivery.Clear();
            }

            if (second % (5 * Day) == 0)
            {
                await Console.Error.WriteLineAsync($"{second / Day} of 30 days sent");
            }
        }

        return (start, sent);
    }

    /// <summary>Sends what the fast sensors have said since the month ended, as far as the last hour.</summary>
    public async Task CatchUpAsync(ISampleSink sink, long start)
    {
        const string Source = "after the month";
        string? sent = await sink.CheckpointAsync(Source, CancellationToken.None);
        int now = (int)((Timestamps.Now - start) / Timestamps.NanosecondsPerSecond);
        var delivery = new Delivery { Checkpoint = new Checkpoint(Source, sent, $"{now}") };
        for (int second = Math.Max(now - 3600, sent is null ? Seconds : int.Parse(sent, null)); second < now; second++)
        {
            foreach ((SensorChange sensor, _, Func<int, double> value) in fast.Where(one => second % one.Period == 0))
            {
                long time = start + (second * Timestamps.NanosecondsPerSecond);
                delivery.Samples.Add(SensorNames.IdOf(sensor.Name), time, SampleValue.Of(value(second)));
            }
        }

        await sink.WriteAsync(delivery, CancellationToken.None);
    }

    private static int OfRun(int second) => (second + 1234) % Day;

    private void Add(string measurement, string tags, int period, Func<int, double> value, string fields) =>
        fast.AddRange(
            fields.Split(' ').Select(field => (new SensorChange($"{measurement}.{field}{{{tags}}}"), period, value))
        );
}
