using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Queries;

/// <summary>Answers Q2 to Q5 from the totals of their buckets.</summary>
internal sealed class BucketRows(ReadSession session, QueryScope scope)
{
    private const int BufferedRows = 100_000;
    private const string AskForLess = "Ask for a shorter window, fewer sensors or wider buckets.";

    private Query Query => scope.Query;

    /// <summary>Whether any of the sensors has had a value in the window.</summary>
    public bool HasValues { get; private set; }

    /// <summary>
    /// The notes and the refusals must come before the first row, and some depend on the last. A small answer waits in
    /// memory for them, and a large one is computed twice if it can have any.
    /// </summary>
    public async IAsyncEnumerable<object?[]> ReadAsync([EnumeratorCancellation] CancellationToken cancel)
    {
        var reader = new BucketReader(session, scope);
        await using IAsyncEnumerator<object?[]> rows = RowsAsync(reader, cancel).GetAsyncEnumerator(cancel);
        List<object?[]> first = [];
        while (first.Count < BufferedRows && await rows.MoveNextAsync())
        {
            first.Add(rows.Current);
        }

        bool isWhole = first.Count < BufferedRows;
        bool hasSteps = scope.Series.Any(one => one.Needs.HasFlag(Needs.Steps));
        if (!isWhole && !hasSteps && MostRows() <= session.Store.MaxResultRows)
        {
            foreach (object?[] row in first)
            {
                yield return row;
            }

            while (await rows.MoveNextAsync())
            {
                yield return rows.Current;
            }

            yield break;
        }

        await CountRestAsync(rows, first.Count);
        AddNotes(reader.Folds);
        await foreach (
            object?[] row in isWhole ? first.ToAsyncEnumerable() : RowsAsync(new BucketReader(session, scope), cancel)
        )
        {
            yield return row;
        }
    }

    private static double? Combine(double? first, CompareOperation operation, double? second) =>
        operation switch
        {
            CompareOperation.Difference => first - second,
            CompareOperation.Sum => first + second,
            CompareOperation.Product => first * second,
            _ => first / second,
        };

    private static Totals Together(List<SensorBucket> sensors)
    {
        Totals all = default;
        foreach (SensorBucket sensor in sensors)
        {
            all.Add(sensor.Totals);
        }

        return all;
    }

    private Int128 MostRows() =>
        Query.Every == TimeSpan.Zero
            ? scope.Series.Count
            : ((Query.Window.Length / Query.Every.Nanoseconds()) + 3) * scope.Series.Count;

    private async Task CountRestAsync(IAsyncEnumerator<object?[]> rows, long count)
    {
        do
        {
            if (count > session.Store.MaxResultRows)
            {
                throw session.TooManyRows(AskForLess);
            }

            count++;
        } while (await rows.MoveNextAsync());
    }

    // One sample can fill any number of buckets, so those are refused before they are gone through.
    private void RefuseTooManySteps(IReadOnlyList<BucketFold> folds)
    {
        IEnumerable<double> buckets = folds.Select(fold => fold.NanosecondsAhead / Query.Every.Nanoseconds());
        if ((Query.Kind == QuestionKind.Downsample ? buckets.Sum() : buckets.Max()) > session.Store.MaxResultRows)
        {
            throw session.TooManyRows(AskForLess);
        }
    }

    private void AddNotes(IReadOnlyList<BucketFold> folds)
    {
        UnknownTimes.Note(session, scope, [.. folds.Select(fold => fold.KnownNanoseconds)]);
        if (folds.Any(fold => fold.HasEstimates))
        {
            session.Note(
                "Some raw samples expired before they were weighted by time. Within each minute or hour of those, "
                    + "the samples count equally."
            );
        }
    }

    private async IAsyncEnumerable<object?[]> RowsAsync(
        BucketReader reader,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        long sinceCheck = 0;
        await foreach ((long start, List<SensorBucket> sensors) in reader.ReadAsync(cancel))
        {
            HasValues = true;
            sinceCheck += sensors.Count;
            if (sinceCheck >= BufferedRows && !scope.Buckets.IsWholeWindow)
            {
                sinceCheck = 0;
                RefuseTooManySteps(reader.Folds);
                await session.Store.WaitForTurnAsync(cancel);
                await Task.Yield();
            }

            foreach (object?[] row in RowsOf(start, sensors).OfType<object?[]>())
            {
                yield return row;
            }
        }
    }

    /// <summary>Its rows have the columns of <see cref="AnswerColumns.Of"/>. A null stands for no row.</summary>
    private IEnumerable<object?[]?> RowsOf(object start, List<SensorBucket> sensors) =>
        Query.Kind switch
        {
            QuestionKind.OutOfRange => [OutOfRange(start, Together(sensors).Values)],
            QuestionKind.Aggregate when Query.IsWide => sensors.Select(sensor =>
                Row([sensor.Series.Name], sensor.Totals.ValueOf)
            ),
            QuestionKind.Aggregate => [Row([], Together(sensors).ValueOf)],
            QuestionKind.Downsample => sensors.Select(sensor =>
                Row([start, sensor.Series.Name], sensor.Totals.ValueOf)
            ),
            _ when sensors.Count < scope.Series.Count => [],
            _ =>
            [
                Row([start], function =>
                    Combine(sensors[0].Totals.ValueOf(function), Query.Operation, sensors[^1].Totals.ValueOf(function))
                ),
            ],
        };

    private object?[]? OutOfRange(object start, Statistics values) =>
        values.HasValue && (values.Min < Query.Min || values.Max > Query.Max) ? [start, values.Min, values.Max] : null;

    // The standard deviation of a single sample, for one, has no value, and gives no row.
    private object?[]? Row(ReadOnlySpan<object?> labels, Func<QueryFunction, double?> valueOf)
    {
        var row = new object?[labels.Length + Query.Functions.Count];
        labels.CopyTo(row);
        bool hasValue = false;
        for (int index = 0; index < Query.Functions.Count; index++)
        {
            double? value = valueOf(Query.Functions[index]);
            row[labels.Length + index] = value;
            hasValue |= value is not null;
        }

        return hasValue ? row : null;
    }
}
