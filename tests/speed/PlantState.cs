using System.Diagnostics;
using SciTS.Benchmark.Targets;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Speed;

/// <summary>
/// The state of a whole plant at an instant. Its sensors last changed between a minute and a year before that, and
/// each changes once more afterwards. A sample's value is its number among its sensor's.
/// </summary>
internal static class PlantState
{
    private const int Sensors = 100_000;
    private const int Changes = 50;
    private const int BatchRows = 500_000;
    private const double MaxSeconds = 1.5;

    private static readonly long Instant = Plant.Start;

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        await using Serve serve = await Serve.StartAsync(harness);
        List<Change> changes = Generate();
        await SendAsync(changes, serve.Client);
        await serve.FlushAsync();
        using var engine = new ClickHouseSession(serve.EngineAddress);
        await ClickHouseTarget.WaitForMergesAsync(engine, "scits", CancellationToken.None);

        foreach ((string when, long time) in new[] { ("now", Timestamps.Now), ("in the past", Instant) })
        {
            string expected = CsvAt(time, changes);
            List<double> seconds = [];
            for (int round = 0; round < Harness.Rounds(7); round++)
            {
                seconds.Add(await TimeAsync(serve, time, expected));
            }

            double median = Finding.Median(seconds);
            yield return new(
                $"Time for the state of {Sensors:N0} sensors {when}",
                $"{median:0.00} s ({seconds.Min():0.00} to {seconds.Max():0.00})",
                $"within {MaxSeconds} s",
                median <= MaxSeconds
            );
        }
    }

    /// <returns>In time order.</returns>
    private static List<Change> Generate()
    {
        var random = new Random(1);
        long minute = TimeSpan.FromMinutes(1).Nanoseconds();
        List<Change> changes = [];
        for (int sensor = 0; sensor < Sensors; sensor++)
        {
            // There are as many between a minute and an hour as between an hour and 60 hours.
            long age = (long)(minute * Math.Pow(TimeSpan.FromDays(365).TotalMinutes, random.NextDouble()));
            for (int number = 1; number < Changes; number++)
            {
                changes.Add(new Change(Instant - age - (age / Changes * (Changes - 1 - number)), sensor, number));
            }

            changes.Add(
                new Change(Instant + 1 + random.NextInt64(TimeSpan.FromDays(7).Nanoseconds()), sensor, Changes)
            );
        }

        changes.Sort((one, other) => one.Time.CompareTo(other.Time));
        return changes;
    }

    private static async Task SendAsync(List<Change> changes, StoreClient sink)
    {
        var delivery = new Delivery(BatchRows);
        ulong[] ids = [.. Enumerable.Range(0, Sensors).Select(sensor => delivery.Announce(new(Plant.NameOf(sensor))))];
        foreach (Change[] batch in changes.Chunk(BatchRows))
        {
            foreach (Change change in batch)
            {
                delivery.Samples.Add(ids[change.Sensor], change.Time, SampleValue.Of((long)change.Number));
            }

            await sink.WriteAsync(delivery, CancellationToken.None);
            delivery.Clear();
        }
    }

    private static string CsvAt(long time, List<Change> changes)
    {
        var last = new Change[Sensors];
        foreach (Change change in changes.TakeWhile(change => change.Time <= time))
        {
            last[change.Sensor] = change;
        }

        IEnumerable<string> rows = last.OrderBy(change => change.Time)
            .Select(change => $"{Timestamps.Format(change.Time)},{Plant.NameOf(change.Sensor)},{change.Number},0\n");
        return string.Concat(rows.Prepend("time,sensor,value,status\n"));
    }

    private static async Task<double> TimeAsync(Serve serve, long time, string expected)
    {
        string url = $"api/v1/query/at?sensor=plant.*&at={Timestamps.Format(time)}&format=csv";
        var clock = Stopwatch.StartNew();
        string answer = await serve.Http.GetStringAsync(url);
        double seconds = clock.Elapsed.TotalSeconds;
        return answer == expected ? seconds : throw new InvalidOperationException($"The answer to {url} is wrong.");
    }

    private readonly record struct Change(long Time, int Sensor, int Number);
}
