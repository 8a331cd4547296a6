using CsCheck;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.TestSupport;

/// <summary>Random questions about a dataset, and answers that are wrong in a chosen way.</summary>
internal static class OracleCases
{
    public static Gen<Question> QuestionsAbout(Dataset data, Gen<TimeSpan> widths) =>
        from kind in Gen.Enum<QuestionKind>()
        from function in Gen.Int[0, Workload.Functions.Count - 1].Select(index => Workload.Functions[index])
        from order in Gen.Shuffle(Enumerable.Range(0, data.Sensors + 1).Select(id => (ulong)id).ToArray())
        from count in Gen.Int[1, order.Length]
        from first in Gen.Long[0, data.Rows - 1]
        from last in Gen.OneOf(
            Gen.Long[first, data.Rows],
            Gen.Long[first, Math.Min(data.Rows, first + (2 * data.Sensors))]
        )
        from nudge in Gen.Int[-1, 1].Array[2]
        from every in widths
        from margin in Gen.Double[0, 0.3]
        let start = Math.Max(0, data.TimeOf(first) + (nudge[0] * 1_000_000))
        select new Question(
            kind,
            order[
                ..(
                    kind switch
                    {
                        QuestionKind.OutOfRange => 1,
                        QuestionKind.Compare => 2,
                        _ => count,
                    }
                )
            ],
            start,
            Math.Max(start + 1_000_000, data.TimeOf(last) + (nudge[1] * 1_000_000))
        )
        {
            Every = every,
            Function = function,
            Min = margin * Dataset.ValueLimit,
            Max = (1 - margin) * Dataset.ValueLimit,
        };

    /// <summary>Uses every feature that a shape has.</summary>
    public static readonly DataShape FullShape = new()
    {
        Signals = [.. Enum.GetValues<Signal>().Select(kind => (kind, kind == Signal.Drift ? 3.0 : 1.0))],
        Rates = [new(100_000, 1), new(1_000_000, 2), new(7_000_000, 1)],
        Jitter = TimeSpan.FromMilliseconds(300),
        LateShare = 0.2,
        LateBy = TimeSpan.FromSeconds(3),
        Values = 3,
    };

    public static Gen<Question> QuestionsAboutShaped(Dataset data) =>
        from question in QuestionsAbout(
            data,
            Gen.Int[2, 30].Select(parts => TimeSpan.FromMilliseconds(1 + (data.Span.WholeMilliseconds() / parts)))
        )
        from values in Gen.Int[1, data.Values]
        from limit in Gen.Int[-20, 20]
        let seen = data.SamplesOf(question.Sensors[0], 0, question.From, question.To)
            .Select(sample => sample.Value)
            .Order()
            .DefaultIfEmpty()
            .ToList()
        select question.Kind == QuestionKind.Raw
            ? question with
            {
                Values = values,
                Limit = limit > 0 ? limit : null,
            }
            : question with
            {
                Min = seen[seen.Count / 20],
                Max = seen[^(1 + (seen.Count / 20))],
            };

    public static List<AnswerRow> Spoil(List<AnswerRow> rows, string fault) =>
        fault switch
        {
            "dropped" => rows[..^1],
            "doubled" => [.. rows, rows[^1]],
            "changed" => [.. rows[..^1], rows[^1] with { Value = rows[^1].Value + 1 }],
            "shifted" => [.. rows.Select(row => row with { Time = row.Time + 3_600_000_000_000 })],
            "not a number" => [.. rows[..^1], rows[^1] with { Value = double.NaN }],
            "swapped" => [rows[0] with { Value = rows[1].Value }, rows[1] with { Value = rows[0].Value }, .. rows[2..]],
            "moved to another sensor" => [rows[0] with { Sensor = 4 }, .. rows[1..]],
            "dropped and doubled" => [.. rows[..^1], rows[0]],
            _ => [],
        };
}
