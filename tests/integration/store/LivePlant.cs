using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

/// <summary>
/// Writes to a real store at random and asks it after every step, so that the samples are met in the head, in the
/// spool, in kept results and in ClickHouse. Each answer must be that of a plain computation.
/// </summary>
internal sealed class LivePlant(int seed)
{
    // About 7,000 samples, which the filler pushes out now and then.
    private const long HeadBytes = 200_000;
    private const long Millisecond = Second / 1000;

    private static readonly long Origin = Timestamps.Parse("2026-01-31T21:00Z");
    private static readonly long[] Widths = [7 * Minute, 10 * Minute, 10 * Minute, Hour, Hour, 890 * Second];

    private readonly Random random = new(seed);
    private readonly List<Gap> gaps = [];
    private readonly List<string> names = [];
    private readonly List<string> history = [];
    private List<Sample> samples = [];
    private RunningStore store = null!;
    private long clock = Origin;
    private long filled;
    private int rows;

    public async Task RunAsync(Func<ServeSettings, ServeSettings> place, int rounds)
    {
        ServeSettings Settings(ServeSettings settings) => place(settings) with { HeadBytes = HeadBytes };
        await using RunningStore first = store = await RunningStore.StartAsync(Settings);
        await RunRoundsAsync(rounds);
        await DeleteAsync();
        await RunRoundsAsync(rounds / 2);
        await store.RestartAsync(Settings);
        await RunRoundsAsync(rounds / 2);

        // From here on, each of the two answers for what the other has stored.
        await store.FlushAsync();
        await using RunningStore second = await RunningStore.StartAsync(settings =>
            Settings(settings) with
            {
                ClickHouse = first.Server.Pipeline.Shards[0].Connection.Address,
            }
        );
        for (int round = 0; round < 4; round++)
        {
            store = round % 2 == 0 ? second : first;
            await WriteAsync("by the other writer", [.. InOrder(), .. Late()]);
            await store.FlushAsync();
            store = store == first ? second : first;
            await WhileNothingIsSentAsync();
            await store.FlushAsync();
        }

        Assert.True(rows > 50 * rounds, $"Only {rows} rows were compared.");
    }

    private async Task RunRoundsAsync(int rounds)
    {
        // The head has all samples of a sensor that is new to an anchored store.
        await store.FlushAsync();
        await CheckAsync();
        await store.AnchoredAsync();
        names.AddRange([$"live/{names.Count}", $"live/{names.Count + 1}"]);
        await WriteAsync("new sensors", InOrder());
        for (int round = 0; round < rounds; round++)
        {
            await (
                (round % 5, random.Next(2)) switch
                {
                    (0, _) => WhileNothingIsSentAsync(),
                    (1, 0) => WriteAsync("an import", Late(), new ImportId(Origin: 7, Run: round + 1)),
                    (1, _) => WriteAsync("ties and repeats", [.. Ties(), .. Repeats()]),
                    (2, _) => FillAsync(),
                    (3, 0) => WriteGapAsync(),
                    (3, _) => WriteAsync("late samples", [.. Late(), .. Ties()]),
                    _ => WriteAsync("samples in order", InOrder()),
                }
            );
            await CheckAsync();
        }
    }

    // An answer that waited for the spool would be late, and would say that samples may be missing.
    private async Task WhileNothingIsSentAsync()
    {
        await store.FlushAsync();
        IReadOnlyList<Shard> shards = store.Server.Pipeline.Shards;
        await Task.WhenAll(shards.Select(shard => shard.Drain.PauseAsync(default).AsTask()));
        try
        {
            await WriteAsync("unsent samples", [.. InOrder(), .. Late()]);
            await CheckAsync();
            Assert.DoesNotContain("may be missing", (await store.AskAsync($"query/q3?sensor=live/*&{AllTime}")).Notes);
        }
        finally
        {
            shards.ToList().ForEach(shard => shard.Drain.Resume());
        }
    }

    private async Task FillAsync()
    {
        var delivery = new Delivery();
        ulong filler = delivery.Announce(new SensorChange("filler"));
        for (int count = random.Next(5000, 8000); count > 0; count--)
        {
            delivery.Samples.Add(filler, Origin + filled++, SampleValue.Of(0.0));
        }

        await store.Server.Sink.WriteAsync(delivery, default);
        await WriteAsync("the filler, and samples in order", InOrder());
    }

    private async Task WriteGapAsync()
    {
        long start = AnyTime();
        var delivery = new Delivery();
        delivery.Gaps.Add(new Gap("test", AnySensor(), start, start + random.NextInt64(40 * Minute), "away"));
        gaps.AddRange(delivery.Gaps);
        history.Add("a gap");
        await store.Server.Sink.WriteAsync(delivery, default);
    }

    private async Task DeleteAsync()
    {
        (long from, long to) = (clock - (25 * Minute), clock + 1);
        string sensor = names[0];
        await store.CorrectAsync(
            "delete",
            new
            {
                sensor,
                from = Timestamps.Format(from),
                to = Timestamps.Format(to),
                yes = true,
            }
        );
        samples.RemoveAll(sample => sample.Sensor == sensor && sample.Time >= from);
        history.Add("a delete");
    }

    private async Task WriteAsync(string what, List<Sample> more, ImportId? import = null)
    {
        var delivery = new Delivery { Import = import };
        foreach (Sample sample in more)
        {
            ulong id = delivery.Announce(new SensorChange(sample.Sensor));
            delivery.Samples.Add(id, sample.Time, sample.Value, sample.Status);
        }

        await store.Server.Sink.WriteAsync(delivery, default);
        samples = [.. samples.Concat(more).Distinct()];
        history.Add(what);
    }

    // Now and then a sensor stays quiet.
    private List<Sample> InOrder()
    {
        string[] writing = [.. names.Where(name => random.Next(5) > 0 || !samples.Exists(old => old.Sensor == name))];
        List<Sample> more = [];
        for (int step = 0; step < 8; step++)
        {
            clock += random.NextInt64(1, 4 * Minute);
            more.AddRange(writing.Select(name => SampleAt(name, clock)));
        }

        return more;
    }

    private List<Sample> Late() => [.. Enumerable.Range(0, 3).Select(_ => SampleAt(AnySensor(), AnyTime() + 1))];

    private List<Sample> Repeats() => [.. random.GetItems([.. samples], 10), .. samples[^4..]];

    private List<Sample> Ties() => [.. Repeats().Select(sample => SampleAt(sample.Sensor, sample.Time))];

    private Sample SampleAt(string sensor, long time) =>
        new(sensor, time, SampleValue.Of(random.Next(40) / 4.0), random.Next(12) == 0 ? Status.Bad : Status.Good);

    private string AnySensor() => names[random.Next(names.Count)];

    private long AnyTime() => random.NextInt64(Origin, clock) / Millisecond * Millisecond;

    private async Task CheckAsync()
    {
        try
        {
            for (int asked = 0; asked < 2 && names.Count > 0; asked++)
            {
                // A dashboard asks for the same buckets again and again, which kept results answer.
                long every = asked == 0 ? 10 * Minute : Widths[random.Next(Widths.Length)];
                long from = asked == 0 ? Timestamps.BucketStart(clock - (2 * Hour), TimeSpan.FromHours(1)) : AnyTime();
                long to = random.Next(3) == 0 ? Math.Max(from, AnyTime()) : clock + Minute;
                await CheckSampledAsync(from, to, every, function: asked == 0 ? "avg" : null);
                await CheckHeldAsync(from, to, every);
                await PlainState.AssertAgreesAsync(store, "live/*", samples, asked == 0 ? clock : AnyTime());
            }
        }
        catch (Xunit.Sdk.XunitException failure)
        {
            Assert.Fail($"After {string.Join(", ", history.TakeLast(6))} (step {history.Count}): {failure.Message}");
        }
    }

    private async Task CheckSampledAsync(long from, long to, long every, string? function)
    {
        int number = function is null ? random.Next(1, 6) : 4;
        string[] sensors = number == 5 ? [names[^1], names[0]] : [.. names];
        function ??= random.GetItems(PlainQuestion.Functions, 1)[0];
        rows += await new PlainQuestion(number, sensors, from, to, every, function, 1, 9).AssertAnsweredAsync(
            store,
            samples
        );
    }

    private async Task CheckHeldAsync(long from, long to, long every)
    {
        string[] functions = [.. PlainQuestion.Functions, "integral"];
        string path =
            $"query/q4?sensor=live/*&from={Timestamps.Format(from)}&to={Timestamps.Format(to)}"
            + $"&every={every / Second}s&weight=time&fn={string.Join(',', functions)}";
        var given = (await store.AskAsync(path)).Rows.ToDictionary(row =>
            (Timestamps.Parse(row.GetProperty("time").GetString()!), row.GetProperty("sensor").GetString()!)
        );
        foreach (string sensor in names)
        {
            var plain = new PlainSteps(
                samples.Where(sample => sample.Sensor == sensor),
                gaps.FindAll(gap => gap.Sensor == sensor)
            );
            for (long start = Timestamps.FloorDivide(from, every) * every; start < to; start += every)
            {
                double?[] expected = plain.Answers(functions, Math.Max(start, from), Math.Min(start + every, to));
                bool hasRow = given.Remove((start, sensor), out JsonElement row);
                foreach ((string function, double? right) in functions.Zip(expected))
                {
                    double? value = hasRow ? row.GetProperty(function).Deserialize<double?>() : null;
                    Assert.True(
                        value == right || Math.Abs(value - right ?? 1) < 1e-9,
                        $"{function} of {sensor} at {Timestamps.Format(start)} is {value}, not {right}, in {path}"
                    );
                }

                rows++;
            }
        }

        Assert.Empty(given);
    }
}
