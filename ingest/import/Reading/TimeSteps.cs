namespace SciTS.Ingest.Import.Reading;

/// <summary>How a sensor's time has moved from one of its samples in a file to the next.</summary>
internal sealed class TimeSteps
{
    private long? last;
    private bool hasRisen;
    private bool hasFallen;

    public bool HasStoodStill { get; private set; }

    /// <summary>Whether samples with the same time may lie apart.</summary>
    public bool IsUnordered => hasRisen && hasFallen;

    public void Add(long time)
    {
        hasRisen |= time > last;
        hasFallen |= time < last;
        HasStoodStill |= time == last;
        last = time;
    }
}
