using System.Runtime.InteropServices;

namespace SciTS.Store.Folding;

/// <summary>A value and its place in time. A rollup has its first and last sample in this form.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal readonly record struct Mark(long Time, uint Ordinal, double Value)
{
    // Between sensors, the value decides a tie.
    public bool IsBefore(in Mark other) =>
        Time != other.Time ? Time < other.Time : (Ordinal, Value).CompareTo((other.Ordinal, other.Value)) < 0;
}

/// <summary>What the statistics need of some Good, finite samples. They may be added in any order.</summary>
internal struct Statistics
{
    /// <summary>Each sample has a weight of 1.</summary>
    public Moments Samples;

    public double Min;
    public double Max;
    public Mark First;
    public Mark Last;

    /// <summary>A held value that is carried in is a value, but no sample.</summary>
    public bool HasValue;

    public void AddSample(in Mark sample)
    {
        Samples.Add(sample.Value, weight: 1);
        AddValue(sample);
    }

    public void AddValue(in Mark mark) => Widen(mark.Value, mark.Value, mark, mark);

    public void Add(in Statistics other)
    {
        if (other.HasValue)
        {
            Samples.Add(other.Samples);
            Widen(other.Min, other.Max, other.First, other.Last);
        }
    }

    private void Widen(double min, double max, in Mark first, in Mark last)
    {
        if (!HasValue)
        {
            (Min, Max, First, Last, HasValue) = (min, max, first, last, true);
            return;
        }

        Min = Math.Min(Min, min);
        Max = Math.Max(Max, max);
        First = first.IsBefore(First) ? first : First;
        Last = Last.IsBefore(last) ? last : Last;
    }
}
