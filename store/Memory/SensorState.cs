using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>What the head knows of one sensor besides its entries in the log.</summary>
internal struct SensorState
{
    /// <summary>The log has every sample that is later than this.</summary>
    public long Floor;

    /// <summary>No sample is later than this. It is never below the floor.</summary>
    public long Newest;

    /// <summary>The position of its last entry in the log, or a negative number.</summary>
    public long LastPosition;

    /// <summary>Counts the samples that came late. While it stays the same, nothing up to the newest time changes.</summary>
    public int LateSamples;

    /// <summary>Whether any of its samples has come through this process.</summary>
    public bool IsWritten;

    /// <summary>Whether <see cref="Latest"/> can be relied on.</summary>
    public bool KnowsLatest;

    /// <summary>The last of the samples that are not in the log, or null if there are none.</summary>
    public Reading? Latest;

    // The samples that left the log before they reached ClickHouse lie between these times, and before this offset.
    private long leftFrom;
    private long leftUntil;

    public long LeftOffset { get; private set; }

    /// <summary>Takes note of a sample that is no longer in the log, or never was.</summary>
    /// <param name="offset">Where its record ends in the spool, or a later offset.</param>
    public void Leave(in Reading reading, long offset, long sentOffset)
    {
        bool areEarlierOnesSent = LeftOffset <= sentOffset;
        leftFrom = areEarlierOnesSent ? reading.Time : Math.Min(leftFrom, reading.Time);
        leftUntil = areEarlierOnesSent ? reading.Time : Math.Max(leftUntil, reading.Time);
        LeftOffset = Math.Max(LeftOffset, offset);

        if (reading.Time > Floor)
        {
            Floor = reading.Time;
            KnowsLatest = true;
            Latest = reading;
        }
        else if (Latest is not { } latest || reading.Time > latest.Time)
        {
            Latest = reading;
        }
        else if (reading.Time == latest.Time && reading.Content != latest.Content)
        {
            // It is the last one only if the store does not have it already.
            KnowsLatest = false;
        }
    }

    /// <summary>Gives the offset that must have been sent before ClickHouse has what the log lacks of these times.</summary>
    public readonly long AwaitedFor(Window window) => leftFrom < window.To && leftUntil >= window.From ? LeftOffset : 0;
}
