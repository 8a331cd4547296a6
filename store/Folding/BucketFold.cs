using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Folding;

/// <summary>
/// Turns one sensor's summaries into the totals of its buckets. A long window comes in slices, and a bucket may span
/// several of them.
/// </summary>
/// <param name="level">The value in force at the window's start, or NaN.</param>
/// <param name="lastCount">For a counter, its last Good sample before the window.</param>
internal sealed class BucketFold(Series series, Window window, Buckets buckets, double level, Mark? lastCount)
{
    private List<Summary> summaries = [];
    private int nextSummary;
    private long sliceEnd;

    // The steps have been added up to this time.
    private long reached = window.From;

    private long? unfinishedBucket;
    private Totals totals;
    private Window? stepped;
    private Growth? growth;

    public Series Series => series;

    /// <summary>For how long it has had a value so far.</summary>
    public double KnownNanoseconds { get; private set; }

    public bool HasEstimates { get; private set; }

    /// <summary>How much longer its present value may last.</summary>
    public double NanosecondsAhead =>
        double.IsNaN(level) || series.Known.End <= reached ? 0 : Summary.NanosecondsBetween(reached, series.Known.End);

    /// <summary>The next bucket of this slice that may have a value, or null if there is none.</summary>
    public long? NextBucket
    {
        get
        {
            if (unfinishedBucket is not null)
            {
                return unfinishedBucket;
            }

            long time = nextSummary < summaries.Count ? summaries[nextSummary].Start : sliceEnd;
            if (!double.IsNaN(level) && series.Known.FirstWithin(reached, time) is { } step)
            {
                time = step.From;
            }

            return time < sliceEnd ? buckets.NumberAt(time) : null;
        }
    }

    public void BeginSlice(List<Summary> slice, long end) => (summaries, nextSummary, sliceEnd) = (slice, 0, end);

    /// <param name="bucket">It must be <see cref="NextBucket"/>.</param>
    /// <returns>False if the bucket goes on in the next slice.</returns>
    public bool TryFinish(long bucket, out Totals finished)
    {
        long bucketEnd = Math.Min(buckets.EndOf(bucket), window.To);
        long end = Math.Min(bucketEnd, sliceEnd);
        while (nextSummary < summaries.Count && summaries[nextSummary].Start < end)
        {
            Add(CollectionsMarshal.AsSpan(summaries)[nextSummary++]);
        }

        StepTo(end);
        unfinishedBucket = end < bucketEnd ? bucket : null;
        finished = unfinishedBucket is null ? TakeTotals() : default;
        return unfinishedBucket is null;
    }

    private void Add(in Summary summary)
    {
        totals.Values.Add(summary.Values);
        if (series.Needs.HasFlag(Needs.Growth) && summary.Values.HasValue)
        {
            AddGrowth(summary);
        }

        if (!series.Needs.HasFlag(Needs.Steps))
        {
            return;
        }

        StepTo(summary.Start);
        if (summary.Steps.Weight > 0 && series.Known.FirstWithin(summary.Start, summary.End) is { } span)
        {
            totals.Steps.Add(summary.Steps);
            HasEstimates |= summary.IsEstimate;
            NoteStepped(span with { From = Math.Max(span.From, summary.Values.First.Time) });
        }

        reached = summary.End;
        level = summary.Level;
    }

    // The growth from one sample to the next belongs to the later one's bucket.
    private void AddGrowth(in Summary summary)
    {
        Growth sum = growth ?? default;
        sum.Add(lastCount ?? summary.Values.First, summary.Values.First);
        sum.Add(summary.Growth);
        growth = sum;
        lastCount = summary.Values.Last;
    }

    private void StepTo(long time)
    {
        while (!double.IsNaN(level) && series.Known.FirstWithin(reached, time) is { } step)
        {
            totals.Steps.Add(level, Summary.NanosecondsBetween(step.From, step.To));
            if (series.IsHeld)
            {
                // A step ranks after the samples of its start.
                totals.Values.AddValue(new Mark(step.From, uint.MaxValue, level));
            }

            NoteStepped(step);
            reached = step.To;
        }

        reached = time;
    }

    private void NoteStepped(Window step) => stepped = step with { From = stepped?.From ?? step.From };

    private Totals TakeTotals()
    {
        Totals finished = totals with { IsWeightedByTime = series.IsHeld };

        double countedNanoseconds = 0;
        if (growth is { } grown)
        {
            finished.Increase = grown.Rises + (series.FallsAreResets ? grown.AfterFalls : 0);
            countedNanoseconds = grown.RisingNanoseconds + (series.FallsAreResets ? grown.FallingNanoseconds : 0);
        }

        // A held counter that sends nothing has not grown, so its rate is over all the time in which it is known.
        if (series.IsHeld && stepped is { } known)
        {
            finished.Increase ??= 0;
            countedNanoseconds = (double)known.Length;
        }

        if (countedNanoseconds > 0)
        {
            finished.Rate = finished.Increase / (countedNanoseconds / Timestamps.NanosecondsPerSecond);
        }

        KnownNanoseconds += totals.Steps.Weight;
        (totals, stepped, growth) = (default, null, null);
        return finished;
    }
}
