using System.Runtime.CompilerServices;
using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Queries;

/// <summary>What one sensor has in one bucket.</summary>
internal readonly record struct SensorBucket(Series Series, Totals Totals);

/// <summary>One pass through a query's buckets, in time order.</summary>
internal sealed class BucketReader(ReadSession session, QueryScope scope)
{
    private BucketFold[] folds = [];

    /// <summary>Once all is read, they say for how long each sensor was known.</summary>
    public IReadOnlyList<BucketFold> Folds => folds;

    /// <summary>Gives each bucket that has anything, with its sensors in their order. The list is refilled.</summary>
    public async IAsyncEnumerable<(long Start, List<SensorBucket> Sensors)> ReadAsync(
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        folds = await CreateFoldsAsync(cancel);
        var summaries = new SummaryReader(session, scope.Series, scope.Buckets);
        List<Window> slices = await new Slices(session, scope).ChooseAsync(cancel);
        List<SensorBucket> sensors = [];
        PriorityQueue<BucketFold, (long Bucket, int Sensor)> waiting = new();
        void Enqueue(BucketFold fold)
        {
            if (fold.NextBucket is { } next)
            {
                waiting.Enqueue(fold, (next, fold.Series.Index));
            }
        }

        foreach (Window slice in slices)
        {
            List<Summary>[] lists = await summaries.ReadAsync(slice, isKept: slices.Count == 1, cancel);
            foreach (BucketFold fold in folds)
            {
                fold.BeginSlice(lists[fold.Series.Index], slice.To);
                Enqueue(fold);
            }

            while (waiting.TryPeek(out _, out (long Bucket, int Sensor) first))
            {
                cancel.ThrowIfCancellationRequested();
                sensors.Clear();
                while (waiting.TryPeek(out BucketFold? fold, out var place) && place.Bucket == first.Bucket)
                {
                    waiting.Dequeue();
                    if (fold.TryFinish(first.Bucket, out Totals totals))
                    {
                        Enqueue(fold);
                        if (!totals.IsEmpty)
                        {
                            sensors.Add(new SensorBucket(fold.Series, totals));
                        }
                    }
                }

                if (sensors.Count > 0)
                {
                    yield return (scope.Buckets.StartOf(first.Bucket), sensors);
                }
            }
        }
    }

    private async Task<BucketFold[]> CreateFoldsAsync(CancellationToken cancel)
    {
        Window window = scope.Query.Window;
        async Task<Dictionary<int, Reading?>> EarlierAsync(Needs need)
        {
            Series[] needy = [.. scope.Series.Where(one => one.Needs.HasFlag(need))];
            Reading?[] earlier = await new LastSampleReader(session).LevelsBeforeAsync(
                needy,
                window.From,
                onlyCounted: need == Needs.Growth,
                cancel
            );
            return needy.Select(one => one.Index).Zip(earlier).ToDictionary();
        }

        Dictionary<int, Reading?> levels = await EarlierAsync(Needs.Steps);
        Dictionary<int, Reading?> counts = await EarlierAsync(Needs.Growth);
        return
        [
            .. scope.Series.Select(one => new BucketFold(
                one,
                window,
                scope.Buckets,
                levels.GetValueOrDefault(one.Index)?.Level ?? double.NaN,
                counts.GetValueOrDefault(one.Index) is { } count ? new Mark(count.Time, 0, count.Level) : null
            )),
        ];
    }
}
