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

    /// <summary>A counter's growth through the resets that a rollup shows.</summary>
    Growth = 8,

    /// <summary>Also the resets that only raw samples show.</summary>
    EveryReset = 16,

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

    /// <summary>From the first counted sample to the last.</summary>
    public Growth Growth;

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
            Growth.Add(Values.Last, next.Values.First);
        }

        Values.Add(next.Values);
        Steps.Add(next.Steps);
        Growth.Add(next.Growth);
        IsEstimate |= next.IsEstimate;
        End = next.End;
        Level = next.Level;
    }
}
