using CsCheck;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Oracle;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Benchmark;

public class ShapedDataTests
{
    private static readonly long Start = Samples.At("2022-01-01");

    private static readonly Gen<DataShape> MadeUp =
        from periods in Gen.OneOf(Gen.Long[1000, 3000], Gen.Long[1000, 5_000_000]).Array[0, 3]
        from jitter in Gen.OneOf(Gen.Const(0), Gen.Int[0, 6000])
        from late in Gen.OneOf(Gen.Const(0.0), Gen.Double[0, 1])
        from lateBy in Gen.Int[1, 10_000]
        from values in Gen.Int[1, 3]
        select OracleCases.FullShape with
        {
            Rates = [.. periods.Select(period => new RateGroup(period, 1))],
            Jitter = TimeSpan.FromMilliseconds(jitter),
            LateShare = late,
            LateBy = TimeSpan.FromMilliseconds(lateBy),
            Values = values,
        };

    private static readonly Gen<DataShape> Recorded =
        from rows in Gen.Select(Gen.Int[0, 50], Gen.Int[0, 2], Gen.Double[-5, 5]).Array[0, 40]
        select new DataShape { Recording = Record([(0, 0, 1), (77, 1, 2), .. rows]) };

    private static readonly Gen<Dataset> Any =
        from shape in Gen.OneOf(MadeUp, MadeUp, Recorded)
        from seed in Gen.Long[0, 1000]
        from sensors in Gen.Int[2, 9]
        from rows in Gen.Int[1, 400]
        select new Dataset(seed, sensors, rows, Start, TimeSpan.FromMinutes(1)).Shaped(shape);

    [Fact]
    public void The_oracle_sees_the_rows_that_are_sent_however_they_are_cut() => Assert.All(Any.Cases(300), data =>
        {
            List<(long Row, ulong Sensor, int Column, long Time, double Value)> sent = Sent(
                data,
                batchSize: 1 + (int)(data.Seed % 50)
            );
            Assert.Equal(sent.Count, sent.DistinctBy(row => (row.Sensor, row.Column, row.Time)).Count());
            Assert.All(sent, row =>
                Assert.InRange(
                    row.Time - Start,
                    long.MinValue,
                    Math.Min(data.Pattern!.DueOf(row.Row) * 1000, data.End - Start - 1)
                )
            );
            Assert.Equal(
                sent.OrderBy(row => (row.Sensor, row.Column, row.Time)),
                from sensor in Enumerable.Range(0, data.Sensors)
                from column in Enumerable.Range(0, data.Values)
                from sample in data.SamplesOf((ulong)sensor, column, 0, long.MaxValue)
                select (sample.Row, (ulong)sensor, column, sample.Time, sample.Value)
            );
        });

    [Fact]
    public void A_window_holds_the_samples_inside_it() =>
        Assert.All(Any.Cases(100), data =>
            Assert.All(OracleCases.QuestionsAboutShaped(data).Cases(5), question =>
                Assert.Equal(
                    data.SamplesOf(1, 0, 0, long.MaxValue)
                        .Where(sample => sample.Time >= question.From && sample.Time < question.To),
                    data.SamplesOf(1, 0, question.From, question.To)
                )
            )
        );

    [Fact]
    public void Rates_jitter_and_lateness_are_those_that_were_asked_for()
    {
        Dataset data = Parse(
            "{ rates: { 10Hz: 25%, 2s: 75% }, jitter: 20ms, late: { share: 10%, by: 4s } }",
            "sensors: 400, rows: 69000"
        );
        Assert.Equal(60, data.Span.TotalSeconds, tolerance: 0.01);
        var bySensor = Sent(data, 1000).ToLookup(row => row.Sensor, row => row.Time);
        Assert.Equal((600, 30), (bySensor[99].Count(), bySensor[100].Count()));

        var steps = Enumerable
            .Range(0, 100)
            .SelectMany(id => bySensor[(ulong)id].Zip(bySensor[(ulong)id].Skip(1), (one, next) => (next - one) / 1e6))
            .ToList();
        Assert.InRange(steps.Count(step => step < 0) / (double)steps.Count, 0.07, 0.11);
        Assert.InRange(steps.Min(), -3920, -3880);
        Assert.InRange(steps.Where(step => step > 0).Min(), 80, 82);
        Assert.InRange(steps.Where(step => step < 1000).Max(), 118, 120);
    }

    [Fact]
    public void Each_signal_looks_like_its_name()
    {
        static double[] Series(string kind) =>
            [
                .. Sent(Parse($"{{ signals: {kind}, rates: 1Hz }}", "sensors: 1, rows: 3600"), 3600)
                    .Select(row => row.Value),
            ];
        static double[] Steps(double[] series) => [.. series.Zip(series.Skip(1), (one, next) => next - one)];

        Assert.Equal([0, 1], Series("flag").Distinct().Order());
        Assert.InRange(Steps(Series("steps")).Count(step => step != 0), 8, 12);
        Assert.All(Steps(Series("counter")), step => Assert.InRange(step, 1, 100));
        Assert.All(Series("fraction"), value => Assert.InRange(value, 0, 1));

        double[] drift = Series("drift");
        double resolution = Steps(drift).Select(Math.Abs).Where(step => step > 0).Min();
        Assert.All(Steps(drift), step =>
            Assert.Equal(Math.Clamp(Math.Round(step / resolution), -14, 14), step / resolution, tolerance: 1e-6)
        );
        Assert.InRange((drift.Max() - drift.Min()) / resolution, 100, 4010);
    }

    // Kept databases hold these rows.
    [Fact]
    public void The_rows_of_a_shape_and_their_label_never_change()
    {
        Dataset data = new Dataset(1, 40, 5000, Start, default).Shaped(OracleCases.FullShape);
        Assert.Equal(
            1458701805755922427UL,
            Sent(data, 999)
                .Aggregate(0UL, (sum, row) =>
                    SplitMix.At(sum + row.Sensor, row.Time) ^ BitConverter.DoubleToUInt64Bits(row.Value)
                )
        );
        string label = new DatabaseLabel("influxdb", data, Complete: true).ToString();
        Assert.StartsWith("scits-bench format=2 shape=5378d56cd17cfafd target=influxdb", label);
        Assert.Equal(label, DatabaseLabel.Parse(label)!.ToString());
    }

    [Fact]
    public void A_file_is_replayed_as_it_is_and_what_no_database_holds_is_counted()
    {
        Recording file = Record([
            (1000, 7, 2),
            (0, 7, 1),
            (0, 9, -0.0),
            (1000, 7, 3),
            (500, 9, double.NaN),
            (2000, 7, 4),
        ]);
        Assert.All(file.Notes, note => Assert.EndsWith(": 1.", note));
        Assert.Equal(2, file.Notes.Count);

        Dataset data = new Dataset(1, 3, 16, Start, default).Shaped(new DataShape { Recording = file });
        Assert.Equal((4, TimeSpan.FromMilliseconds(5001)), (data.Sensors, data.Span));
        Assert.Equal(
            [(0, 1), (1, 2), (2, 4), (3, 1), (4, 2), (5, 4)],
            data.SamplesOf(0, 0, Start, data.End).Select(one => ((one.Time - Start) / 1e9, one.Value))
        );
        Assert.False(double.IsNegative(data.SamplesOf(1, 0, Start, data.End).First().Value));
        Assert.Contains("no rate", Assert.Throws<InputException>(() => Record([(5, 1, 1), (5, 2, 1)])).Problem);
    }

    [Fact]
    public void A_mixed_load_claims_the_rate_of_its_own_part_of_a_file_and_refuses_a_burst_that_is_too_large()
    {
        // A sample every second for 100 s, with one more each millisecond in the last second but one.
        Recording file = Record([
            .. Enumerable.Range(0, 100).Select(s => (1000 * s, 0, 1.0)),
            .. Enumerable.Range(98_001, 999).Select(ms => (ms, 0, 1.0)),
        ]);
        using var bench = new Bench();
        RunPlan Plan(int sensors) =>
            new(
                bench.Request($"mixed: {{ sensors: {sensors}, history: 10s, duration: 10s }}") with
                {
                    Options = new() { Data = file },
                }
            );

        Assert.Equal(100, MixedRun.Planned("null", Plan(100).Mixed[0]).Mixed!.OfferedRowsPerSecond);
        Assert.Contains("with 100 rows/s, and its mean is 1,109.1", Plan(100).Notes[^1]);
        Assert.Contains("has 2,000,000 values in a batch", Assert.Throws<InputException>(() => Plan(20_000)).Problem);
    }

    [Theory]
    [InlineData(10, 100, 300)]
    [InlineData(600, 100 / 300.0, null)]
    public void A_file_that_is_too_slow_for_a_mixed_load_is_replayed_faster_with_a_note(
        int seconds,
        double rowsPerSecond,
        int? times
    )
    {
        Recording file = Record([.. Enumerable.Range(0, 50).Select(sample => (300_000 * sample, 0, (double)sample))]);
        using var bench = new Bench();
        var plan = new RunPlan(
            bench.Request("mixed: { sensors: 100, history: 5m }") with
            {
                Options = new() { Data = file, Duration = TimeSpan.FromSeconds(seconds) },
            }
        );

        Assert.Equal(rowsPerSecond, plan.Mixed[0].OfferedRowsPerSecond, tolerance: 1e-9);
        Assert.Equal(
            [0, 1, 2],
            plan.Mixed[0].Data.SamplesOf(0, 0, Start, long.MaxValue).Take(3).Select(sample => sample.Value)
        );
        Assert.Equal(
            times is not null,
            plan.Notes.Any(note => note.Contains($"{times} times as fast", StringComparison.Ordinal))
        );
    }

    [Fact]
    public void Any_choice_of_the_rows_in_flight_is_accepted_and_a_lost_or_unsent_row_is_not()
    {
        int caught = 0;
        int tried = 0;
        var random = new Random(1);
        foreach (Dataset data in Any.Cases(150).Where(data => data.Rows > 50))
        {
            long settled = data.Rows / 2;
            long sent = data.Rows * 3 / 4;
            var all = Sent(data, 100);
            foreach (Question question in OracleCases.QuestionsAboutShaped(data).Cases(20))
            {
                string? Check(Func<long, bool> isVisible)
                {
                    HashSet<long> visible =
                    [
                        .. Enumerable.Range(0, (int)data.Rows).Select(row => (long)row).Where(isVisible),
                    ];
                    return InFlightCheck.Difference(
                        question,
                        data,
                        settled,
                        sent,
                        PlainAnswer(question, all.Where(row => visible.Contains(row.Row)))
                    );
                }

                Assert.Null(Check(row => row < settled));
                Assert.Null(Check(row => row < sent));
                Assert.Null(Check(row => row < settled || (row < sent && random.Next(2) == 0)));
                List<AnswerRow> right = ExpectedAnswers.To(question, data with { Rows = settled });
                if (right.Count > 0)
                {
                    // With nothing in flight the check is exact.
                    Assert.NotNull(InFlightCheck.Difference(question, data, settled, settled, right[1..]));
                    Assert.NotNull(
                        InFlightCheck.Difference(
                            question,
                            data,
                            settled,
                            settled,
                            [right[0] with { Value = (right[0].Value * 1.01) + 1e9 }, .. right[1..]]
                        )
                    );
                }

                if (
                    question
                    is { Kind: QuestionKind.Raw, Limit: null }
                        or {
                            Kind: QuestionKind.Aggregate or QuestionKind.Downsample,
                            Function: AggregateFunction.Count
                        }
                )
                {
                    bool early = InFlightCheck.Touches(question, data, sent, data.Rows);
                    Assert.Equal(early, Check(_ => true) is not null);
                    Assert.Equal(
                        InFlightCheck.Touches(question, data, 0, settled / 2),
                        Check(row => row >= settled / 2 && row < settled) is not null
                    );
                    caught = caught + (early ? 1 : 0);
                    tried = tried + 1;
                }
            }
        }

        Assert.InRange(caught, 50, tried - 50);
    }

    [Theory]
    [InlineData("data: { rates: 10 }\nmixed: {}", "written as 10Hz")]
    [InlineData("data: { rates: 2000Hz }\nmixed: {}", "to 1000Hz")]
    [InlineData("data: { rates: { '0,1Hz': 1 } }\nmixed: {}", "decimals with a point")]
    [InlineData("data: { signals: drfit }\nmixed: {}", "Did you mean 'drift'?")]
    [InlineData("data: { late: { share: 1, by: 3s } }\nmixed: {}", "with its sign")]
    [InlineData("data: { rates: 1Hz }\nmixed: { rate: 2Hz }", "contradicts 'data.rates'")]
    [InlineData("data: { rates: 1Hz }\nscaling: { batch_size: 10, rows: 10, span: 1d }", "contradicts 'data.rates'")]
    [InlineData("data: { rates: 1d }\nscaling: { batch_size: 10, rows: 1e13, sensors: 1 }", "runs past the year")]
    [InlineData("mixed: { sensors: 100000000, rate: 1000Hz, duration: 1s, history: 1s }", "values in a batch")]
    [InlineData("mixed: { sensors: 1, rate: 1d }", "has no row")]
    [InlineData("mixed: { readers: 2 }", "has no queries")]
    [InlineData("mixed: { history: 1m, queries: { q1: { window: 1h, sensors: 1 } } }", "a longer 'history'")]
    [InlineData("mixed: { queries: { q1: { window: 1s, sensors: 1, values: 2 } } }", "a row has 1")]
    public void An_impossible_shape_or_schedule_is_refused(string yaml, string expected)
    {
        using var bench = new Bench();
        Assert.Contains(expected, Assert.Throws<InputException>(() => new RunPlan(bench.Request(yaml))).Message);
    }

    private static Dataset Parse(string data, string size) =>
        WorkloadFiles
            .Parse($"data: {data}\nscaling: {{ batch_size: 1, {size} }}", "w.yaml", new WorkloadOptions())
            .Loads[0]
            .Data;

    private static Recording Record((int Millisecond, int Sensor, double Value)[] rows) =>
        Recording.From(
            "mine.csv",
            [
                rows.Select(row => new AnswerRow(row.Millisecond * 1_000_000L, (ulong)row.Sensor, row.Value))
                    .ToList()
                    .ToBatch(),
            ]
        );

    private static List<(long Row, ulong Sensor, int Column, long Time, double Value)> Sent(Dataset data, int batchSize)
    {
        List<(long, ulong, int, long, double)> sent = [];
        var batch = new SampleBatch();
        for (long first = 0; first < data.Rows; first += batchSize)
        {
            int count = (int)Math.Min(batchSize, data.Rows - first);
            data.Fill(batch, first, count);
            sent.AddRange(
                batch.Rows().Select((row, at) => (first + (at % count), row.Sensor, at / count, row.Time, row.Value))
            );
        }

        return sent;
    }

    // What a database that holds just these rows answers, worked out with none of the oracle's code.
    private static List<AnswerRow> PlainAnswer(
        Question question,
        IEnumerable<(long Row, ulong Sensor, int Column, long Time, double Value)> stored
    )
    {
        var rows = stored
            .Where(row =>
                question.Sensors.Contains(row.Sensor)
                && row.Column < question.Values
                && row.Time >= question.From
                && row.Time < question.To
            )
            .ToList();
        var buckets = rows.GroupBy(
                row => (Start: Timestamps.BucketStart(row.Time, question.Every), row.Sensor),
                row => row.Value
            )
            .ToList();
        IEnumerable<double> Apply(IEnumerable<double> values) =>
            (question.Function, values.Count()) switch
            {
                (_, 0) or (AggregateFunction.Stddev, 1) => [],
                (AggregateFunction.Avg, _) => [values.Average()],
                (AggregateFunction.Min, _) => [values.Min()],
                (AggregateFunction.Max, _) => [values.Max()],
                (AggregateFunction.Sum, _) => [values.Sum()],
                (AggregateFunction.Count, var count) => [count],
                (_, var count) => [Math.Sqrt(values.Sum(value => Math.Pow(value - values.Average(), 2)) / (count - 1))],
            };

        List<AnswerRow> each =
        [
            .. buckets.SelectMany(bucket =>
                Apply(bucket).Select(value => new AnswerRow(bucket.Key.Start, bucket.Key.Sensor, value))
            ),
        ];
        List<AnswerRow> answer =
        [
            .. question.Kind switch
            {
                QuestionKind.Raw => rows.Select(row => new AnswerRow(
                    row.Time,
                    (row.Sensor * (ulong)question.Values) + (ulong)row.Column,
                    row.Value
                )),
                QuestionKind.OutOfRange => buckets
                    .Where(bucket => bucket.Min() < question.Min || bucket.Max() > question.Max)
                    .Select(bucket => new AnswerRow(bucket.Key.Start, 0, bucket.Min(), bucket.Max())),
                QuestionKind.Aggregate => Apply([.. rows.Select(row => row.Value)])
                    .Select(value => new AnswerRow(0, 0, value)),
                QuestionKind.Downsample => each,
                _ => from first in each
                join second in each on first.Time equals second.Time
                where first.Sensor == question.Sensors[0] && second.Sensor == question.Sensors[1]
                select new AnswerRow(first.Time, 0, first.Value - second.Value),
            },
        ];
        return answer.InOrder(question);
    }
}
