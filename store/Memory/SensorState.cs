using System.Runtime.CompilerServices;
using SciTS.Core.Questions;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>What the head knows of one sensor besides its entries in the log.</summary>
internal struct SensorState
{
    public ulong Id;

    /// <summary>The index of the sensor whose sample came after this one's the last time.</summary>
    public int Follower;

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

    private bool hasLatest;
    private PackedSample latest;
    private SampleDetails? latestDetails;

    // The samples that left the log before they reached ClickHouse lie between these times, and before this offset.
    private long leftFrom;
    private long leftUntil;

    public long LeftOffset { get; private set; }

    /// <summary>The last of the samples that are not in the log, or null if there are none.</summary>
    public Reading? Latest
    {
        readonly get => hasLatest ? latest.With(latestDetails) : null;
        set
        {
            Reading reading = value.GetValueOrDefault();
            hasLatest = value is not null;
            latest = new PackedSample(reading.Time, reading.Value.Number, reading.Value.Kind);
            latestDetails = SampleDetails.Of(reading.Value, reading.Status);
        }
    }

    /// <returns>Whether the sample is later than all before it.</returns>
    public bool Arrive(long time)
    {
        IsWritten = true;
        if (time > Newest)
        {
            Newest = time;
            return true;
        }

        LateSamples++;
        return false;
    }

    /// <summary>Takes note of a sample that is no longer in the log, or never was.</summary>
    /// <param name="offset">Where its record ends in the spool, or a later offset.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Leave(PackedSample sample, SampleDetails? details, long offset, long sentOffset)
    {
        bool areEarlierOnesSent = LeftOffset <= sentOffset;
        leftFrom = areEarlierOnesSent ? sample.Time : Math.Min(leftFrom, sample.Time);
        leftUntil = areEarlierOnesSent ? sample.Time : Math.Max(leftUntil, sample.Time);
        LeftOffset = Math.Max(LeftOffset, offset);

        bool isAboveFloor = sample.Time > Floor;
        if (isAboveFloor || !hasLatest || sample.Time > latest.Time)
        {
            Floor = Math.Max(Floor, sample.Time);
            KnowsLatest |= isAboveFloor;
            (hasLatest, latest) = (true, sample);
            if (latestDetails is not null || details is not null)
            {
                latestDetails = details;
            }
        }
        else if (sample.Time == latest.Time && !IsLatest(sample, details))
        {
            // It is the last one only if the store does not have it already.
            KnowsLatest = false;
        }
    }

    /// <summary>Gives the offset that must have been sent before ClickHouse has what the log lacks of these times.</summary>
    public readonly long AwaitedFor(Window window) => leftFrom < window.To && leftUntil >= window.From ? LeftOffset : 0;

    private readonly bool IsLatest(PackedSample sample, SampleDetails? details) =>
        sample.With(details).Content == latest.With(latestDetails).Content;
}
