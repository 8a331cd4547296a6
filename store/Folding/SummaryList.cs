using System.Runtime.InteropServices;
using SciTS.Store.Sql;

namespace SciTS.Store.Folding;

/// <summary>Collects one sensor's summaries in time order, and joins those that no bucket's or gap's edge parts.</summary>
internal sealed class SummaryList(Buckets buckets, KnownTimes known)
{
    // The last summary may take in whatever ends by this time.
    private long joinsUntil;

    public List<Summary> Summaries { get; } = [];

    public void Add(in Summary next)
    {
        if (Summaries.Count > 0 && next.End <= joinsUntil)
        {
            CollectionsMarshal.AsSpan(Summaries)[^1].Append(next);
            return;
        }

        Summaries.Add(next);
        joinsUntil = Math.Min(buckets.EndOf(buckets.NumberAt(next.Start)) - 1, known.EdgeAfter(next.Start));
    }

    public void Add(ReadOnlySpan<Summary> summaries)
    {
        foreach (ref readonly Summary summary in summaries)
        {
            Add(summary);
        }
    }

    /// <summary>Adds the samples from a time on.</summary>
    public void Add(List<Reading> readings, long from)
    {
        foreach (ref readonly Reading reading in CollectionsMarshal.AsSpan(readings))
        {
            if (reading.Time >= from)
            {
                Add(Summary.Of(reading.Time, reading.Ordinal, reading.Level));
            }
        }
    }
}
