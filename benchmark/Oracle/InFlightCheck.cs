using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Oracle;

/// <summary>
/// Checks an answer that was given while rows were being written. The settled rows must be in it, each row in flight
/// may be, and no other may. A bucket with no row in flight is thus held to its one right value, and any other to the
/// range that its rows in flight allow.
/// </summary>
internal static class InFlightCheck
{
    /// <param name="settled">The number of rows that must be visible.</param>
    /// <param name="sent">The number of rows that may be.</param>
    /// <returns>The first fault, or null if there is none.</returns>
    public static string? Difference(
        Question question,
        Dataset data,
        long settled,
        long sent,
        IReadOnlyList<AnswerRow> given
    )
    {
        Dataset possible = data with { Rows = sent };
        double scale = RightAnswers.ScaleOf(question, possible);
        double tolerance = AnswerCheck.ToleranceOf(question);
        bool Holds(Range range, double value) =>
            value >= range.Low - (tolerance * Math.Max(Math.Abs(range.Low), scale))
            && value <= range.High + (tolerance * Math.Max(Math.Abs(range.High), scale));

        string window = $"For {Timestamps.Format(question.From)} to {Timestamps.Format(question.To)}";
        int matched = 0;
        foreach (
            Allowed allowed in AllowedRows(question, possible, settled)
                .OrderBy(row => row.Time)
                .ThenBy(row => row.Sensor)
        )
        {
            // What a limit cuts off is not missing.
            if (matched == question.Limit * question.Values)
            {
                break;
            }

            if (matched < given.Count && (given[matched].Time, given[matched].Sensor) == (allowed.Time, allowed.Sensor))
            {
                AnswerRow row = given[matched];
                bool breaks =
                    question.Kind != QuestionKind.OutOfRange || row.Value < question.Min || row.Max > question.Max;
                if (!breaks || !Holds(allowed.Value, row.Value) || !Holds(allowed.Max, row.Max))
                {
                    return $"{window}, row {matched + 1:N0} is "
                        + $"{AnswerCheck.Describe(question.Kind, given, matched)}, and should be {allowed.Value}"
                        + (question.Kind == QuestionKind.OutOfRange ? $" and {allowed.Max}, out of range." : ".");
                }

                matched++;
            }
            else if (allowed.Required)
            {
                return $"{window}, row {matched + 1:N0} is {AnswerCheck.Describe(question.Kind, given, matched)}, "
                    + $"and should be that of sensor {allowed.Sensor} at {Timestamps.Format(allowed.Time)}.";
            }
        }

        if (matched == given.Count)
        {
            return null;
        }

        return $"{window}, row {matched + 1:N0} is {AnswerCheck.Describe(question.Kind, given, matched)}, "
            + "which follows from no row that was sent.";
    }

    /// <summary>Whether the question covers a row in flight.</summary>
    public static bool Touches(Question question, Dataset data, long settled, long sent) =>
        question.Sensors.Any(sensor =>
            data.SamplesOf(sensor, 0, question.From, question.To)
                .Any(sample => sample.Row >= settled && sample.Row < sent)
        );

    private static IEnumerable<Allowed> AllowedRows(Question question, Dataset data, long settled)
    {
        IEnumerable<Sample> Samples(ulong sensor, int column = 0) =>
            data.SamplesOf(sensor, column, question.From, question.To);
        IEnumerable<Bucket> Buckets(ulong sensor) =>
            Bucket.AllOf(Samples(sensor), time => Timestamps.BucketStart(time, question.Every), settled);
        IEnumerable<Allowed> Values(IEnumerable<Bucket> buckets, ulong sensor) =>
            from bucket in buckets
            let fewest = question.Function == AggregateFunction.Stddev ? 2 : 1
            where bucket.All.Count >= fewest
            select new Allowed(bucket.Start, sensor, bucket.Settled.Count >= fewest, bucket.RangeOf(question.Function));

        return question.Kind switch
        {
            QuestionKind.Raw => from sensor in question.Sensors
            from column in Enumerable.Range(0, question.Values)
            from sample in Samples(sensor, column)
            select new Allowed(
                sample.Time,
                Dataset.SeriesOf(sensor, column, question.Values),
                sample.Row < settled,
                new(sample.Value, sample.Value)
            ),
            QuestionKind.OutOfRange => from bucket in Buckets(question.Sensors[0])
            select new Allowed(
                bucket.Start,
                0,
                bucket.Settled.Min < question.Min || bucket.Settled.Max > question.Max,
                bucket.RangeOf(AggregateFunction.Min),
                bucket.RangeOf(AggregateFunction.Max)
            ),
            QuestionKind.Aggregate => Values(
                Bucket.AllOf(question.Sensors.SelectMany(sensor => Samples(sensor)), _ => 0, settled),
                0
            ),
            QuestionKind.Downsample => question.Sensors.SelectMany(sensor => Values(Buckets(sensor), sensor)),
            _ => from first in Values(Buckets(question.Sensors[0]), 0)
            join second in Values(Buckets(question.Sensors[1]), 0) on first.Time equals second.Time
            select new Allowed(
                first.Time,
                0,
                first.Required && second.Required,
                new(first.Value.Low - second.Value.High, first.Value.High - second.Value.Low)
            ),
        };
    }

    private readonly record struct Range(double Low, double High)
    {
        public override string ToString() => Low == High ? $"{Low}" : $"between {Low} and {High}";
    }

    private readonly record struct Allowed(long Time, ulong Sensor, bool Required, Range Value, Range Max = default);

    private sealed class Bucket(long start)
    {
        private readonly List<double> inFlight = [];

        public long Start => start;

        public Moments Settled { get; } = new();

        public Moments All { get; } = new();

        public static IEnumerable<Bucket> AllOf(IEnumerable<Sample> samples, Func<long, long> startOf, long settled)
        {
            Bucket? bucket = null;
            foreach (Sample sample in samples)
            {
                if (bucket is not null && bucket.Start != startOf(sample.Time))
                {
                    yield return bucket;
                    bucket = null;
                }

                bucket ??= new Bucket(startOf(sample.Time));
                bucket.All.Add(sample.Value);
                if (sample.Row < settled)
                {
                    bucket.Settled.Add(sample.Value);
                }
                else
                {
                    bucket.inFlight.Add(sample.Value);
                }
            }

            if (bucket is not null)
            {
                yield return bucket;
            }
        }

        public Range RangeOf(AggregateFunction function) =>
            function switch
            {
                AggregateFunction.Count => new(Math.Max(1, Settled.Count), All.Count),
                AggregateFunction.Min => new(All.Min, Math.Min(Settled.Min, All.Max)),
                AggregateFunction.Max => new(Math.Max(Settled.Max, All.Min), All.Max),
                AggregateFunction.Sum => new(
                    Settled.Sum + inFlight.Sum(value => Math.Min(value, 0)),
                    Settled.Sum + inFlight.Sum(value => Math.Max(value, 0))
                ),
                AggregateFunction.Avg => new(Means(inFlight.Order()).Min(), Means(inFlight.OrderDescending()).Max()),

                // A further value never lowers the sum of squares.
                _ => new(
                    Math.Sqrt(Settled.Squares / (All.Count - 1)),
                    Math.Sqrt(All.Squares / Math.Max(1, Settled.Count - 1))
                ),
            };

        // The most extreme mean takes the most extreme values first.
        private IEnumerable<double> Means(IEnumerable<double> added)
        {
            double sum = Settled.Sum;
            long count = Settled.Count;
            if (count > 0)
            {
                yield return sum / count;
            }

            foreach (double value in added)
            {
                yield return (sum += value) / ++count;
            }
        }
    }
}
