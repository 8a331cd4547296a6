using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Takes the values of a subscription's next message, and works out how far that makes its variables known.
/// </summary>
internal sealed class NotificationReader(ServerRecording record)
{
    private long oldestChange;
    private OverflowDetector queues;

    public static uint After(uint number) => number == uint.MaxValue ? 1 : number + 1;

    /// <exception cref="InvalidDataException">Its values from some point on cannot be read.</exception>
    public async Task TakeAsync(Subscription subscription, Message message, bool hasMore, CancellationToken cancel)
    {
        long sentAt = message.PublishedAt != 0 ? message.PublishedAt : message.ReceivedAt + record.State.Skew;
        // Without queues, a longer pause between two messages than this is a gap.
        long usualPause =
            (subscription.Times.KeepAlive + subscription.Times.Publishing).Nanoseconds() + GapTracker.Margin;
        var arrival = new Arrival(
            sentAt,
            message.ReceivedAt,
            subscription.KnownUntil,
            subscription.IsBehind || sentAt - subscription.EmptiedAt > usualPause
        );
        oldestChange = long.MaxValue;
        queues = default;
        int passed = 0;
        foreach ((NodeId encoding, ArraySegment<byte> body) in message.Notifications)
        {
            if (encoding.StandardNumber != Message.DataChanges)
            {
                continue;
            }

            var values = new UaReader(body);
            int end = passed + values.Length();
            passed = TakeUntilFull(subscription, values, passed, end, arrival);
            while (passed < end)
            {
                await record.Outbox.CommitAsync(cancel);
                passed = TakeUntilFull(subscription, values, passed, end, arrival);
            }
        }

        bool isKeepAlive = message.Notifications.Length == 0;
        if (!isKeepAlive)
        {
            subscription.Next = After(message.Number);
            subscription.Taken = 0;
        }

        if (!arrival.IsLate && oldestChange < sentAt)
        {
            subscription.Lag = Math.Max(
                Math.Min(sentAt - oldestChange, ValueIntake.MaxLag),
                subscription.Lag - (subscription.Lag / 100)
            );
        }

        // Once the server's clock is known to come, a keep-alive no longer shows that the server is sampling.
        if (!hasMore)
        {
            subscription.EmptiedAt = sentAt;
        }

        if (!hasMore && !(isKeepAlive && subscription.Heartbeats.Count > 1))
        {
            subscription.KnownUntil = sentAt - subscription.Lag - GapTracker.Margin;
        }
    }

    private int TakeUntilFull(Subscription subscription, UaReader values, int passed, int end, in Arrival arrival)
    {
        for (; passed < end && !record.Outbox.IsFull; passed++)
        {
            uint handle = values.Number();
            DataValue value = values.DataValue();
            if (passed < subscription.Taken)
            {
                continue;
            }

            subscription.Taken = passed + 1;
            if (handle == MonitoredItems.HeartbeatHandle)
            {
                subscription.Heartbeats = (Math.Min(subscription.Heartbeats.Count + 1, 2), arrival.SentAt);
                record.State.HasHeartbeat |= subscription.Heartbeats.Count > 1;
            }
            else if (record.State.WithHandle(handle) is { } variable)
            {
                ValueStamp before = variable.Last;
                oldestChange = Math.Min(oldestChange, record.Intake.Take(variable, value, arrival));
                if (queues.HasFilled(variable, before, value, arrival))
                {
                    record.Intake.NoteUnmarkedDrops(variable, queues.Before, queues.First, arrival);
                }
            }
        }

        return passed;
    }
}
