using SciTS.Core;
using SciTS.Store.Folding;

namespace SciTS.Store.Stored;

/// <summary>One sensor's minute or hour, for a query that needs the order of its samples.</summary>
/// <param name="steps">Its row in the steps table, if that is of as many samples.</param>
internal readonly struct RollupRow(Tier tier, GroupRow row, StepsRow? steps)
{
    public GroupRow Group => row;

    public long Start => row.StartIn(tier);

    /// <summary>Whether the first and the last sample say everything, as they do if it is constant or of two samples.</summary>
    public static bool IsPlain(in GroupRow row) =>
        row.Uncounted == 0 && (row.Lowest == row.Highest || row.Samples <= 2);

    /// <summary>Whether it can answer without a finer tier.</summary>
    public bool Suffices(Series series)
    {
        if (IsPlain(row))
        {
            return true;
        }

        bool hasSteps = steps is { } known && !IsCut(series, known.FirstAt, known.LastAt);
        return (hasSteps || !series.Needs.HasFlag(Needs.Steps)) && !MayHideReset(series);
    }

    /// <summary>Whether its minutes are likely to suffice where it does not.</summary>
    public bool HasSummarisedMinutes(Series series) => steps is not null && !MayHideReset(series);

    /// <summary>Adds what it knows. Unless it suffices, the time among its samples is estimated or unknown.</summary>
    public void AddTo(SummaryList list, Series series)
    {
        Summary summary = ToSummary();
        if (!IsCut(series, summary.Start, summary.End))
        {
            list.Add(summary);
            return;
        }

        // The fold takes the gaps out of the step between two summaries.
        double between = IsPlain(row) ? row.First.Value : double.NaN;
        list.Add(summary with { End = summary.Start, Level = between, Steps = default });
        list.Add(
            new Summary
            {
                Start = summary.End,
                End = summary.End,
                Level = summary.Level,
            }
        );
    }

    private static bool IsCut(Series series, long start, long end) => series.Known.EdgeAfter(start) < end;

    // A counter that restarts and then passes its old value within the row looks like one that only rose.
    private bool MayHideReset(Series series)
    {
        if (!series.Needs.HasFlag(Needs.Growth) || row.Highest <= row.Lowest)
        {
            return false;
        }

        bool showsReset = row.Lowest == 0 || row.Lowest < row.First.Value || row.Highest > row.Last.Value;
        return showsReset || series.Needs.HasFlag(Needs.EveryReset);
    }

    private Summary ToSummary()
    {
        var summary = new Summary { Values = row.Values };
        if (row.Samples > 0)
        {
            summary.Growth.Add(row.First, row.Last);
        }

        if (steps is { } known)
        {
            var moments = new Moments(known.Known, known.Area, known.Squares);
            return summary with { Start = known.FirstAt, End = known.LastAt, Level = known.LastValue, Steps = moments };
        }

        if (row.Samples == 0)
        {
            long end = long.CreateSaturating((Int128)Start + tier.Width.Nanoseconds() - 1);
            return summary with { Start = end, End = end, Level = double.NaN };
        }

        (summary.Start, summary.End) = (row.First.Time, row.Last.Time);
        summary.Level = row.Uncounted == 0 ? row.Last.Value : double.NaN;
        summary.IsEstimate = !IsPlain(row);
        summary.Steps.Add(
            summary.IsEstimate ? row.Total / row.Samples : row.First.Value,
            Summary.NanosecondsBetween(summary.Start, summary.End)
        );
        return summary;
    }
}
