namespace SciTS.Store.Folding;

/// <summary>How a counter has changed from each of its Good samples to the next.</summary>
internal struct Growth
{
    /// <summary>The sum of its rises.</summary>
    public double Rises;

    /// <summary>The sum of the values to which it fell. If those falls were restarts from zero, it grew by this too.</summary>
    public double AfterFalls;

    public double RisingNanoseconds;
    public double FallingNanoseconds;

    public void Add(in Mark earlier, in Mark later)
    {
        double nanoseconds = Summary.NanosecondsBetween(earlier.Time, later.Time);
        if (later.Value >= earlier.Value)
        {
            Rises += later.Value - earlier.Value;
            RisingNanoseconds += nanoseconds;
        }
        else
        {
            AfterFalls += later.Value;
            FallingNanoseconds += nanoseconds;
        }
    }

    public void Add(in Growth other)
    {
        Rises += other.Rises;
        AfterFalls += other.AfterFalls;
        RisingNanoseconds += other.RisingNanoseconds;
        FallingNanoseconds += other.FallingNanoseconds;
    }
}
