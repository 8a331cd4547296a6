using CsCheck;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Oracle;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Benchmark;

public class OracleTests
{
    private static readonly Dataset Data = new(1, 5, 5000, Samples.At("2022-01-01"), TimeSpan.FromHours(10));

    public static TheoryData<QuestionKind, string> KindsAndFaults
    {
        get
        {
            TheoryData<QuestionKind, string> all = [];
            foreach (QuestionKind kind in Enum.GetValues<QuestionKind>())
            {
                Array.ForEach(["dropped", "doubled", "changed", "shifted", "empty", "not a number"], fault =>
                    all.Add(kind, fault)
                );
            }

            return all;
        }
    }

    [Fact]
    public void Its_answers_are_those_of_a_plain_computation_on_all_rows()
    {
        var cases = DatasetTests.Small.SelectMany(
            data => OracleCases.QuestionsAbout(data, Gen.Int[1, 30_000].Select(ms => TimeSpan.FromMilliseconds(ms))),
            (data, question) => (data, question)
        );
        Assert.All(cases.Cases(3000), one =>
            Assert.Null(
                AnswerCheck.Difference(
                    one.question,
                    Plainly(one.question, one.data.AllRows()),
                    ExpectedAnswers.To(one.question, one.data)
                )
            )
        );
    }

    [Theory]
    [MemberData(nameof(KindsAndFaults))]
    public void A_spoilt_answer_is_caught(QuestionKind kind, string fault)
    {
        var question = new Question(kind, [1, 2], Data.Start, Data.End)
        {
            Every = TimeSpan.FromHours(1),
            Min = 1e9,
            Max = 2e9,
        };
        List<AnswerRow> right = ExpectedAnswers.To(question, Data);
        Assert.Null(AnswerCheck.Difference(question, right, [.. right]));
        Assert.Contains("should be", AnswerCheck.Difference(question, right, OracleCases.Spoil(right, fault)));
    }

    [Theory]
    [InlineData(AggregateFunction.Avg, 1e-4, true)]
    [InlineData(AggregateFunction.Avg, 0.1, false)]
    [InlineData(AggregateFunction.Max, 1e-4, false)]
    public void Only_rounding_is_tolerated(AggregateFunction function, double error, bool accepted)
    {
        var question = new Question(QuestionKind.Aggregate, [1], Data.Start, Data.End) { Function = function };
        List<AnswerRow> right = ExpectedAnswers.To(question, Data);
        Assert.Equal(
            accepted,
            AnswerCheck.Difference(question, right, [right[0] with { Value = right[0].Value + error }]) is null
        );
    }

    [Theory]
    [InlineData("dropped")]
    [InlineData("doubled")]
    [InlineData("changed")]
    [InlineData("shifted")]
    [InlineData("swapped")]
    [InlineData("moved to another sensor")]
    [InlineData("dropped and doubled")]
    [InlineData("empty")]
    public void Spoilt_rows_change_the_checksum_and_their_order_does_not(string fault)
    {
        static string? Difference(IEnumerable<AnswerRow> rows)
        {
            var stored = new Checksum();
            foreach (AnswerRow row in rows.ToList())
            {
                stored.Add(row.Time, row.Sensor, row.Value);
            }

            return Checksum.Of(Data, _ => { }, default).DifferenceFrom(stored);
        }

        Assert.Null(Difference(Data.AllRows().OrderBy(row => row.Value)));
        Assert.NotNull(Difference(OracleCases.Spoil(Data.AllRows(), fault)));
    }

    private static List<AnswerRow> Plainly(Question question, List<AnswerRow> all)
    {
        double? Apply(IEnumerable<AnswerRow> rows)
        {
            if (rows.Select(row => row.Value).ToArray() is not [_, ..] values)
            {
                return null;
            }

            return question.Function switch
            {
                AggregateFunction.Avg => values.Average(),
                AggregateFunction.Min => values.Min(),
                AggregateFunction.Max => values.Max(),
                AggregateFunction.Sum => values.Sum(),
                AggregateFunction.Count => values.Length,
                _ => values.Length < 2
                    ? null
                    : Math.Sqrt(values.Sum(value => Math.Pow(value - values.Average(), 2)) / (values.Length - 1)),
            };
        }

        List<AnswerRow> chosen =
        [
            .. all.Where(row =>
                question.Sensors.Contains(row.Sensor) && row.Time >= question.From && row.Time < question.To
            ),
        ];
        var buckets = chosen.GroupBy(row => row.Time - (row.Time % (question.Every.Ticks * 100)));
        IEnumerable<(long Time, ulong Sensor, double? Value, double Max)> answer = question.Kind switch
        {
            QuestionKind.Raw => chosen.Select(row => (row.Time, row.Sensor, (double?)row.Value, 0.0)),
            QuestionKind.OutOfRange => buckets
                .Where(bucket => bucket.Any(row => row.Value < question.Min || row.Value > question.Max))
                .Select(bucket =>
                    (bucket.Key, 0UL, (double?)bucket.Min(row => row.Value), bucket.Max(row => row.Value))
                ),
            QuestionKind.Aggregate => [(0, 0, Apply(chosen), 0)],
            QuestionKind.Downsample => buckets.SelectMany(bucket =>
                bucket.GroupBy(row => row.Sensor).Select(sensor => (bucket.Key, sensor.Key, Apply(sensor), 0.0))
            ),
            _ => buckets.Select(bucket =>
                (
                    bucket.Key,
                    0UL,
                    Apply(bucket.Where(row => row.Sensor == question.Sensors[0]))
                        - Apply(bucket.Where(row => row.Sensor == question.Sensors[1])),
                    0.0
                )
            ),
        };
        return
        [
            .. answer
                .Where(row => row.Value is not null)
                .OrderBy(row => (row.Time, row.Sensor))
                .Select(row => new AnswerRow(row.Time, row.Sensor, row.Value!.Value, row.Max)),
        ];
    }
}
