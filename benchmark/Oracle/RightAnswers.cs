using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Oracle;

/// <summary>Answers the five questions from the seed alone. It shares no code with the adapters.</summary>
internal static class RightAnswers
{
    public static List<AnswerRow> To(Question question, Dataset data)
    {
        List<AnswerRow> answer =
        [
            .. question.Kind switch
            {
                QuestionKind.Raw => question.Sensors.SelectMany(sensor => Samples(question, data, sensor)),
                QuestionKind.OutOfRange => Buckets(question, data, question.Sensors[0])
                    .Where(bucket => bucket.Values.Min < question.Min || bucket.Values.Max > question.Max)
                    .Select(bucket => new AnswerRow(bucket.Start, 0, bucket.Values.Min, bucket.Values.Max)),
                QuestionKind.Aggregate => Aggregate(question, data),
                QuestionKind.Downsample => question.Sensors.SelectMany(sensor => Downsample(question, data, sensor)),
                _ => Downsample(question, data, question.Sensors[0])
                    .Join(
                        Downsample(question, data, question.Sensors[1]),
                        first => first.Time,
                        second => second.Time,
                        (first, second) => new AnswerRow(first.Time, 0, first.Value - second.Value)
                    ),
            },
        ];
        answer.Sort(AnswerRow.ByTimeThenSensor);
        return [.. answer.Take(question.Limit * question.Values ?? answer.Count)];
    }

    /// <summary>The number of buckets that Q2 chooses from.</summary>
    public static int CountBuckets(Question question, Dataset data) =>
        Buckets(question, data, question.Sensors[0]).Count();

    /// <summary>The size of the values that an answer is made from, for its tolerance.</summary>
    public static double ScaleOf(Question question, Dataset data)
    {
        if (data.Shape is null)
        {
            return Dataset.ValueLimit;
        }

        return question
            .Sensors.SelectMany(sensor => Samples(question, data, sensor))
            .Select(row => Math.Abs(row.Value))
            .DefaultIfEmpty()
            .Max();
    }

    private static IEnumerable<AnswerRow> Samples(Question question, Dataset data, ulong sensor) =>
        from column in Enumerable.Range(0, question.Values)
        from sample in data.SamplesOf(sensor, column, question.From, question.To)
        select new AnswerRow(sample.Time, Dataset.SeriesOf(sensor, column, question.Values), sample.Value);

    private static IEnumerable<(long Start, Moments Values)> Buckets(Question question, Dataset data, ulong sensor)
    {
        (long Start, Moments Values) bucket = (0, new Moments());
        foreach (AnswerRow sample in Samples(question, data, sensor))
        {
            long start = Timestamps.BucketStart(sample.Time, question.Every);
            if (start != bucket.Start && bucket.Values.Count > 0)
            {
                yield return bucket;
                bucket.Values = new Moments();
            }

            bucket.Start = start;
            bucket.Values.Add(sample.Value);
        }

        if (bucket.Values.Count > 0)
        {
            yield return bucket;
        }
    }

    private static IEnumerable<AnswerRow> Downsample(Question question, Dataset data, ulong sensor) =>
        from bucket in Buckets(question, data, sensor)
        let value = Apply(question.Function, bucket.Values)
        where value is not null
        select new AnswerRow(bucket.Start, sensor, value.Value);

    private static IEnumerable<AnswerRow> Aggregate(Question question, Dataset data)
    {
        var values = new Moments();
        foreach (AnswerRow sample in question.Sensors.SelectMany(sensor => Samples(question, data, sensor)))
        {
            values.Add(sample.Value);
        }

        if (values.Count > 0 && Apply(question.Function, values) is { } value)
        {
            return [new AnswerRow(0, 0, value)];
        }

        return [];
    }

    private static double? Apply(AggregateFunction function, Moments values) =>
        function switch
        {
            AggregateFunction.Avg => values.Mean,
            AggregateFunction.Min => values.Min,
            AggregateFunction.Max => values.Max,
            AggregateFunction.Sum => values.Sum,
            AggregateFunction.Count => values.Count,
            _ => values.StandardDeviation,
        };
}
