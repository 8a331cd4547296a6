namespace SciTS.Store.Folding;

/// <summary>What a query needs of a sensor besides its count, sum and extremes. Each makes the reading dearer.</summary>
[Flags]
internal enum Needs
{
    None = 0,
    Spread = 1,

    /// <summary>The first and the last sample.</summary>
    Ends = 2,

    /// <summary>The time that each value lasts.</summary>
    Steps = 4,

    /// <summary>A counter's growth through its resets.</summary>
    Growth = 8,

    /// <summary>Either of these depends on the order of the samples, and not only on the set of them.</summary>
    Order = Steps | Growth,
}

/// <summary>
/// Consecutive samples of one sensor, in one bucket, and with no edge of a gap among them. It stands for a single
/// sample, a row of a rollup, or several of those joined.
/// </summary>
internal struct Summary
{
    /// <summary>The time of the first sample. Unless the order is needed, it is only some time in the bucket.</summary>
    public long Start;

    /// <summary>The time of the last sample.</summary>
    public long End;

    /// <summary>The value from the end on. It is NaN if that is unknown.</summary>
    public double Level;

    public Statistics Values;

    /// <summary>The steps between the start and the end. Each weighs its nanoseconds.</summary>
    public Moments Steps;

    /// <summary>How much a counter grew from the first counted sample to the last.</summary>
    public double Growth;

    /// <summary>Whether some of its steps were guessed from a rollup's mean.</summary>
    public bool IsEstimate;

    /// <param name="level">As <see cref="Reading.Level"/>.</param>
    public static Summary Of(long time, uint ordinal, double level)
    {
        var summary = new Summary
        {
            Start = time,
            End = time,
            Level = level,
        };
        if (!double.IsNaN(level))
        {
            summary.Values.AddSample(new Mark(time, ordinal, level));
        }

        return summary;
    }

    /// <summary>A counter that falls has started again from zero.</summary>
    public static double GrowthBetween(double earlier, double later) => later >= earlier ? later - earlier : later;

    /// <summary>The time between two instants can be longer than a signed number holds.</summary>
    public static double NanosecondsBetween(long start, long end) => unchecked((ulong)(end - start));

    public void Append(in Summary next)
    {
        if (!double.IsNaN(Level))
        {
            Steps.Add(Level, NanosecondsBetween(End, next.Start));
        }

        if (Values.HasValue && next.Values.HasValue)
        {
            Growth += GrowthBetween(Values.Last.Value, next.Values.First.Value);
        }

        Values.Add(next.Values);
        Steps.Add(next.Steps);
        Growth += next.Growth;
        IsEstimate |= next.IsEstimate;
        End = next.End;
        Level = next.Level;
    }
}
