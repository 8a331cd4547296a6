using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Follows the values of one message, in which those of a variable stand together, to find queues that were full.
/// Some servers, asyncua among them, drop the oldest value of a full queue and do not set the overflow bit.
/// </summary>
internal struct OverflowDetector
{
    private Variable? watched;
    private int count;
    private bool isMarked;

    /// <summary>The variable's last value before those of this message.</summary>
    public ValueStamp Before { get; private set; }

    /// <summary>Its first value in this message.</summary>
    public ValueStamp First { get; private set; }

    /// <summary>Call it after each value has been taken.</summary>
    /// <param name="before">The variable's last value before this one.</param>
    /// <returns>Whether this value completes a queue that may have overflowed unmarked.</returns>
    public bool HasFilled(Variable variable, ValueStamp before, in DataValue value, in Arrival arrival)
    {
        if (variable != watched)
        {
            watched = variable;
            count = 0;
            isMarked = false;
            Before = before;
            First = variable.Last;
        }

        count++;
        isMarked |= StatusCodes.IsAfterOverflow(value.Status);
        return !isMarked
            && variable.Item is { QueueSize: > 1 } item
            && count == item.QueueSize
            && !IsJustLargeEnough(item, arrival);
    }

    // A queue that was sized for the samples of one publishing interval is full in every message, and loses nothing.
    private static bool IsJustLargeEnough(MonitoredItem item, in Arrival arrival) =>
        !arrival.IsLate
        && item.Sampling > TimeSpan.Zero
        && item.QueueSize == Math.Ceiling(item.Subscription.Times.Publishing / item.Sampling);
}
