using System.Text.Json;
using CsCheck;
using Microsoft.Extensions.Logging.Abstractions;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Store.Shards;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Store;

/// <summary>Held sensors' answers equal a plain computation, whichever tiers and summaries give them.</summary>
// They have a store of their own, because another test's gap of all sensors would make theirs unknown.
public sealed class HeldPropertyTests(RunningStore store) : IClassFixture<RunningStore>
{
    private const long Span = 8 * Hour;
    private const long Millisecond = Second / 1000;

    private static readonly long[] Widths = [47 * Second, Minute, 7 * Minute, 90 * Minute, Hour, 3 * Hour, 24 * Hour];

    private static readonly Gen<long> Offsets = Gen.OneOf(
        Gen.Long[0, Span],
        Gen.Select(Gen.Long[0, Span / Minute], Gen.Long[-1, 1], (minute, beside) => (minute * Minute) + beside),
        Gen.Long[0, Span / Hour].Select(hour => hour * Hour)
    );

    // From many samples in a minute to hours with none.
    private static readonly (string Name, int Count, Gen<double> Values)[] Signals =
    [
        ("noise", 1500, Gen.Int[-1_000_000, 1_000_000].Select(step => step / 997.0)),
        ("offset", 300, Gen.Int[0, 1000].Select(step => 1e9 + (step * 1e-2))),
        ("valve", 40, Gen.OneOf(0.0, 1.0)),
        ("constant", 30, Gen.Const(0.1)),
        ("set point", 4, Gen.Int[1, 9].Select(step => step / 2.0)),
    ];

    private readonly List<Sample> samples = [];
    private readonly List<Gap> gaps = [];
    private string place = "";
    private long origin;

    private string[] Names => [.. Signals.Select(signal => $"{place}/{signal.Name}")];

    private Gen<long> Times => Offsets.Select(offset => origin + offset);

    // Across the end of a month, and across the epoch.
    [Theory]
    [InlineData("held-month", 474_788, 1)]
    [InlineData("held-epoch", -4, 1)]
    public async Task Answers_are_the_same_from_samples_from_summaries_after_late_samples_and_after_expiry(
        string name,
        long firstHour,
        int questions
    )
    {
        place = name;
        origin = firstHour * Hour;
        List<Sample> all = [.. Signals.SelectMany(signal => SamplesOf(signal.Name, signal.Values).Cases(signal.Count))];
        var draws = new Queue<(long, long, long)>(Gen.Select(Times, Times, Gen.OneOf(Widths)).Cases(4 * questions));
        await WriteGapsAsync();

        await WriteAsync(all.Where((_, index) => index % 50 != 0));
        await CheckSomeAsync(draws, questions);

        await SummariseAsync();
        await CheckSomeAsync(draws, 2 * questions);
        (long from, long to, long every) = (origin + (17 * Minute) + Second, origin + Span - Millisecond, Hour);
        await CheckViewAsync(from, to, every);
        await CheckWholeWindowAsync(from, to);

        await WriteAsync(all.Where((_, index) => index % 50 == 0));
        await CheckSomeAsync(draws, questions);

        // Only the minutes that a gap cuts need their raw samples.
        await SummariseAsync();
        string ids = string.Join(',', Names.Select(SensorNames.IdOf));
        IEnumerable<string> outsideCutMinutes = gaps.SelectMany(gap => new[] { gap.Start, gap.End })
            .Select(time => Timestamps.FloorDivide(time, Minute) * Minute)
            .Select(start => $"toUnixTimestamp64Nano(time) NOT BETWEEN {start} AND {start + Minute - 1}");
        await store.Sql.ExecuteAsync(
            $"DELETE FROM samples WHERE sensor_id IN ({ids}) AND {string.Join(" AND ", outsideCutMinutes)}",
            default
        );
        await CheckAsync(origin - Hour, origin + Span + (2 * Hour), 2 * Hour);
        await CheckAsync(origin + (130 * Minute), origin + (400 * Minute), 7 * Minute);
    }

    private static void AssertClose(double? expected, double? actual, double size, string what)
    {
        bool isClose = expected is null
            ? actual is null
            : Math.Abs(expected.Value - (actual ?? double.NaN)) <= 1e-12 * (size + Math.Abs(expected.Value));
        Assert.True(isClose, $"{what}: {actual}, not {expected}");
    }

    private Gen<Sample> SamplesOf(string signal, Gen<double> values) =>
        from time in Times
        from value in Gen.Frequency((30, values), (1, Gen.Const(double.NaN)))
        from status in Gen.Frequency((15, Gen.Const(0u)), (1, Gen.OneOf(Status.Uncertain, Status.Bad)))
        select new Sample($"{place}/{signal}", time, SampleValue.Of(value), status);

    // The sign of life makes the server's sensors held.
    private async Task WriteGapsAsync()
    {
        string source = $"opcua:{place}";
        foreach ((int index, (long start, long length)) in Gen.Select(Times, Gen.Long[1, 80 * Minute]).Cases(5).Index())
        {
            gaps.Add(new Gap(source, index < 2 ? "" : Names[index - 2], start, start + length, "away"));
        }

        var delivery = new Delivery();
        delivery.Gaps.AddRange([.. gaps, Gap.Alive(source, Timestamps.Now)]);
        await store.WriteAsync(delivery);
    }

    private Task WriteAsync(IEnumerable<Sample> more)
    {
        List<Sample> written = [.. more];
        samples.AddRange(written);
        return store.WriteAsync(written);
    }

    private Task SummariseAsync() =>
        new StepSummariser(store.Server.Pipeline.Shards[0].Connection, NullLogger.Instance).SummariseAsync(default);

    private PlainSteps PlainOf(string sensor) =>
        new(
            samples.Where(sample => sample.Sensor == sensor),
            gaps.FindAll(gap => gap.Sensor == "" || gap.Sensor == sensor)
        );

    private async Task CheckSomeAsync(Queue<(long, long, long)> draws, int count)
    {
        for (int asked = 1; asked <= count; asked++)
        {
            (long one, long other, long every) = draws.Dequeue();
            long from = Math.Min(one, other) / Millisecond * Millisecond;
            long to = (Math.Max(one, other) / Millisecond * Millisecond) + (asked * 20 * Minute);
            await CheckAsync(from, to, every);
        }
    }

    private string PathOf(string question, long from, long to) =>
        $"query/{question}?sensor={place}/*&from={Timestamps.Format(from)}&to={Timestamps.Format(to)}";

    private async Task CheckAsync(long from, long to, long every)
    {
        string[] functions = [.. PlainQuestion.Functions, "integral"];
        string path = $"{PathOf("downsample", from, to)}&every={every / Second}s&fn={string.Join(',', functions)}";
        var rows = (await store.AskAsync(path)).Rows.ToDictionary(
            row => (Timestamps.Parse(row.GetProperty("time").GetString()!), row.GetProperty("sensor").GetString()!),
            row => Array.ConvertAll(functions, function => row.GetProperty(function).Deserialize<double?>())
        );
        AssertBuckets(rows, functions, (from, to, every), path);
    }

    private async Task CheckViewAsync(long from, long to, long every)
    {
        string[] functions = PlainQuestion.Functions;
        string view =
            $"query_downsample(sensors = '[{string.Join(',', Names.Select(SensorNames.IdOf))}]', "
            + $"from_ms = {from / Millisecond}, to_ms = {to / Millisecond}, every_ms = {every / Millisecond})";
        var rows = await store.Sql.RowsAsync(
            $"SELECT toUnixTimestamp64Nano(time), sensor_id, {string.Join(',', functions)} FROM {view}",
            row =>
                (
                    (row.GetInt64(0), Names.Single(name => SensorNames.IdOf(name) == (ulong)row.GetValue(1))),
                    functions.Select(function => row[function] as double?).ToArray()
                ),
            default
        );
        AssertBuckets(rows.ToDictionary(), functions, (from, to, every), view);
    }

    private void AssertBuckets(
        Dictionary<(long, string), double?[]> rows,
        string[] functions,
        (long From, long To, long Every) window,
        string asked
    )
    {
        (long from, long to, long every) = window;
        Assert.NotEmpty(rows);
        foreach (string sensor in Names)
        {
            PlainSteps plain = PlainOf(sensor);
            for (long start = Timestamps.FloorDivide(from, every) * every; start < to; start += every)
            {
                rows.Remove((start, sensor), out double?[]? row);
                double?[] expected = plain.Answers(functions, Math.Max(start, from), Math.Min(start + every, to));
                foreach ((int index, string function) in functions.Index())
                {
                    AssertClose(
                        expected[index],
                        row?[index],
                        SizeOf(sensor, function),
                        $"{function} of {sensor} at {Timestamps.Format(start)} in {asked}"
                    );
                }
            }
        }

        Assert.Empty(rows);
    }

    private static double SizeOf(string sensor, string function) =>
        function switch
        {
            "sum" or "integral" => 1e7,
            "avg" or "stddev" => sensor.EndsWith("offset", StringComparison.Ordinal) ? 1e6 : 1e3,
            _ => 0,
        };

    private async Task CheckWholeWindowAsync(long from, long to)
    {
        JsonElement means = (await store.AskAsync($"{PathOf("aggregate", from, to)}&wide=true")).Rows.Single();
        List<JsonElement> states = (await store.AskAsync($"{PathOf("aggregate", from, to)}&fn=time-in-state")).Rows;
        foreach (string sensor in Names)
        {
            PlainSteps plain = PlainOf(sensor);
            AssertClose(
                plain.Answers(["avg"], from, to)[0],
                means.GetProperty(sensor).Deserialize<double?>(),
                1e3,
                sensor
            );

            var expected = plain
                .StepsIn(from, to)
                .GroupBy(step => step.Value, step => step.Seconds)
                .OrderBy(state => state.Key)
                .ToList();
            List<JsonElement> given = states.FindAll(row => row.GetProperty("sensor").GetString() == sensor);
            Assert.Equal(
                expected.Select(state => state.Key),
                given.Select(row => row.GetProperty("value").GetDouble())
            );
            foreach ((IGrouping<double, double> state, JsonElement row) in expected.Zip(given))
            {
                AssertClose(state.Sum(), row.GetProperty("seconds").GetDouble(), 0, $"{sensor} at {state.Key}");
            }
        }
    }
}
