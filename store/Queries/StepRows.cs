using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Queries;

/// <summary>Answers the questions that need every single step: the excursions, and the time in each state.</summary>
internal sealed class StepRows(ReadSession session, QueryScope scope)
{
    private const string AskForLess = "Ask for a shorter window or fewer sensors.";

    private readonly double[] known = new double[scope.Series.Count];

    /// <summary>Whether any of the sensors has had a value in the window.</summary>
    public bool HasValues { get; private set; }

    /// <summary>Gives each unbroken time outside the limits, with the value that is farthest outside.</summary>
    public async IAsyncEnumerable<object?[]> ExcursionsAsync([EnumeratorCancellation] CancellationToken cancel)
    {
        List<Excursion> excursions = [];
        var latest = new Excursion?[scope.Series.Count];
        await foreach ((Series series, Window time, Reading reading) in StepsAsync(sample => sample.Counts, cancel))
        {
            double value = reading.Level;
            if (!(value < scope.Query.Min || value > scope.Query.Max))
            {
                continue;
            }

            double excess = Math.Max(scope.Query.Min - value ?? 0, value - scope.Query.Max ?? 0);
            if (latest[series.Index] is not { } excursion || excursion.End < time.From)
            {
                latest[series.Index] = excursion = new Excursion(series, time.From);
                excursions.Add(excursion);
                session.LimitRowsInMemory(excursions.Count, AskForLess);
            }

            excursion.End = time.To;
            if ((excess, value).CompareTo(excursion.Worst) > 0)
            {
                excursion.Worst = (excess, value);
            }
        }

        foreach (Excursion one in excursions.OrderBy(one => (one.Start, one.Series.Index)))
        {
            yield return [one.Series.Name, one.Start, one.End, one.Worst.Value];
        }
    }

    /// <summary>Gives the seconds that each sensor spent in each value in each bucket.</summary>
    public async IAsyncEnumerable<object?[]> TimeInStateAsync([EnumeratorCancellation] CancellationToken cancel)
    {
        Dictionary<State, double> nanoseconds = [];
        await foreach ((Series series, Window time, Reading reading) in StepsAsync(IsState, cancel))
        {
            for (long from = time.From; from < time.To; )
            {
                long bucket = scope.Buckets.NumberAt(from);
                long to = Math.Min(time.To, scope.Buckets.EndOf(bucket));
                var state = State.Of(bucket, series.Index, reading.Value);
                CollectionsMarshal.GetValueRefOrAddDefault(nanoseconds, state, out _) += Summary.NanosecondsBetween(
                    from,
                    to
                );
                session.LimitRowsInMemory(nanoseconds.Count, AskForLess);
                from = to;
            }
        }

        var ordered = nanoseconds
            .OrderBy(row => (row.Key.Bucket, row.Key.Sensor, row.Key.Number, row.Key.Remainder, row.Key.Kind))
            .ThenBy(row => row.Key.Text, StringComparer.Ordinal);
        foreach ((State state, double spent) in ordered)
        {
            object?[] cells = [scope.Series[state.Sensor].Name, state.Value, spent / Timestamps.NanosecondsPerSecond];
            yield return scope.Buckets.IsWholeWindow ? cells : [scope.Buckets.StartOf(state.Bucket), .. cells];
        }
    }

    private static bool IsState(Reading reading) =>
        reading.Counts || (reading.Value.Kind == ValueKind.Text && Status.IsGood(reading.Status));

    private async IAsyncEnumerable<Step> StepsAsync(
        Func<Reading, bool> isKnown,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        await foreach (Step step in StepReader.ReadAsync(session, scope.Series, scope.Query.Window, cancel))
        {
            if (isKnown(step.Reading))
            {
                HasValues = true;
                known[step.Series.Index] += (double)step.Time.Length;
                yield return step;
            }
        }

        UnknownTimes.Note(session, scope, known);
    }

    private sealed class Excursion(Series series, long start)
    {
        public Series Series => series;

        public long Start => start;

        public long End { get; set; }

        public (double Excess, double Value) Worst { get; set; } = (double.NegativeInfinity, 0);
    }

    // A text has no number, and sorts as 0.
    private readonly record struct State(
        long Bucket,
        int Sensor,
        double Number,
        short Remainder,
        ValueKind Kind,
        string Text
    )
    {
        public SampleValue Value => Kind == ValueKind.Text ? SampleValue.Of(Text) : new(Kind, Number, Remainder);

        public static State Of(long bucket, int sensor, SampleValue value) =>
            new(
                bucket,
                sensor,
                value.Kind == ValueKind.Text ? 0 : value.Number,
                value.Remainder,
                value.Kind,
                value.Text
            );
    }
}
