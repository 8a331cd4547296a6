using System.Diagnostics;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// The Publish loop. It takes each subscription's messages in order, and acknowledges one only when it is in the spool.
/// </summary>
internal sealed class PublishLoop(ServerRecording record, Session session)
{
    private const int MaxRequests = 10;
    private const int MaxAcknowledgements = 100;

    private static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(100);

    private readonly RecordingState state = record.State;
    private readonly NotificationReader notifications = new(record);
    private readonly Queue<(Task<Reply> Reply, Subscription[] Asked)> answered = [];
    private readonly List<(uint, uint)> taken = [];
    private readonly Queue<(uint, uint)> stored = [];
    private TaskCompletionSource wake = new();
    private int unanswered;
    private int maxUnanswered = MaxRequests;

    public async Task RunAsync(CancellationToken cancel)
    {
        foreach (Subscription subscription in state.Subscriptions.ToList())
        {
            await RepublishAllAsync(subscription, cancel);
        }

        while (true)
        {
            SendPublishRequests();
            await ListenAsync(cancel);
            while (answered.TryDequeue(out (Task<Reply> Reply, Subscription[] Asked) answer))
            {
                await HandleAsync(answer.Reply, answer.Asked, cancel);
            }

            record.Gaps.Update(record.IsCaughtUp);
            if (taken.Count > 0)
            {
                await record.Outbox.CommitAsync(cancel);
                foreach ((uint, uint) message in taken)
                {
                    stored.Enqueue(message);
                }

                taken.Clear();
            }
        }
    }

    // Numbers wrap round, and leave 0 out.
    private static bool IsBefore(uint first, uint second) => (int)(second - first) > 0;

    private void SendPublishRequests()
    {
        // Only a few requests are kept open, because a server with no Republish loses an answer to each when a link
        // fails.
        while (
            state.Subscriptions.Count > 0
            && unanswered + answered.Count < Math.Min(maxUnanswered, 2 + state.Subscriptions.Count)
        )
        {
            (uint, uint)[] acknowledged =
            [
                .. Enumerable.Range(0, Math.Min(stored.Count, MaxAcknowledgements)).Select(_ => stored.Dequeue()),
            ];
            Task<Reply> reply = session.PublishAsync(acknowledged);
            Subscription[] asked = [.. state.Subscriptions];
            unanswered++;
            reply
                .GetAwaiter()
                .OnCompleted(() =>
                {
                    unanswered--;
                    answered.Enqueue((reply, asked));
                    wake.TrySetResult();
                });
        }
    }

    private async Task ListenAsync(CancellationToken cancel)
    {
        long start = Stopwatch.GetTimestamp();
        wake = new TaskCompletionSource();
        if (answered.Count == 0)
        {
            await Task.WhenAny(wake.Task, Task.Delay(CheckInterval, cancel));
        }

        cancel.ThrowIfCancellationRequested();

        // Only the time in which we listened counts, and not that in which the spool or this machine held us up.
        TimeSpan listened = TimeSpan.FromTicks(
            Math.Min(Stopwatch.GetElapsedTime(start).Ticks, 2 * CheckInterval.Ticks)
        );
        foreach (Subscription subscription in state.Subscriptions.ToList())
        {
            subscription.Silence += listened;
            if (subscription.Silence > (3 * subscription.Times.KeepAlive) + record.Settings.Access.Timeout)
            {
                await ReplaceAsync(
                    subscription,
                    $"a subscription sent nothing for {subscription.Silence.TotalSeconds:0} s"
                );
            }
        }
    }

    private async Task HandleAsync(Task<Reply> answer, Subscription[] asked, CancellationToken cancel)
    {
        try
        {
            using Reply reply = await answer;
            uint id = reply.Body.Number();
            uint[] available = reply.Body.Array(body => body.Number());
            bool hasMore = reply.Body.Flag();
            if (state.Subscriptions.Find(known => known.Id == id) is { } subscription)
            {
                await FollowAsync(subscription, Message.Read(reply), available, hasMore, cancel);
            }
            else
            {
                await session.UnsubscribeAsync(id);
            }
        }
        catch (ServiceException refusal) when (refusal.Status == StatusCodes.BadTooManyPublishRequests)
        {
            maxUnanswered = Math.Max(1, Math.Min(maxUnanswered, 2 + state.Subscriptions.Count) - 1);
        }
        catch (ServiceException refusal) when (refusal.Status == StatusCodes.BadNoSubscription)
        {
            foreach (Subscription gone in asked.Intersect(state.Subscriptions).ToList())
            {
                record.Lose(gone, "the server had dropped the subscription", isGone: true);
            }
        }
        catch (ServiceException)
        {
            // A message that this has cost shows in the next one's number, and a refusal that lasts shows as silence.
            await ListenAsync(cancel);
        }
    }

    private async Task FollowAsync(
        Subscription subscription,
        Message message,
        uint[] available,
        bool hasMore,
        CancellationToken cancel
    )
    {
        subscription.Silence = TimeSpan.Zero;
        ArraySegment<byte> change = message
            .Notifications.FirstOrDefault(one => one.Encoding.StandardNumber == Message.StatusChange)
            .Body;
        if (change.Count > 0)
        {
            await ReplaceAsync(
                subscription,
                $"the server ended the subscription ({StatusCodes.NameOf(new UaReader(change).Number())})"
            );
            return;
        }

        // These messages were stored just before an interruption, and still need their acknowledgement.
        taken.AddRange(
            available
                .Where(number => subscription.IsBehind && IsBefore(number, subscription.Next))
                .Select(number => (subscription.Id, number))
        );
        while (IsBefore(subscription.Next, message.Number) && state.Subscriptions.Contains(subscription))
        {
            if (!await RepublishAsync(subscription, cancel))
            {
                uint nextAvailable = available
                    .Append(message.Number)
                    .Where(number => IsBefore(subscription.Next, number))
                    .MinBy(number => number - subscription.Next);
                Skip(subscription, nextAvailable);
            }
        }

        bool isKeepAlive = message.Notifications.Length == 0;
        if (!state.Subscriptions.Contains(subscription) || (!isKeepAlive && message.Number != subscription.Next))
        {
            return;
        }

        await TakeAsync(subscription, message, hasMore, cancel);
        if (hasMore)
        {
            return;
        }

        subscription.IsBehind = false;
        if (subscription.HasLostMessages)
        {
            await ReplaceAsync(subscription, cause: null);
        }
        else if (isKeepAlive && HasStoppedSampling(subscription))
        {
            await ReplaceAsync(subscription, "the server had stopped sampling");
        }
    }

    private bool HasStoppedSampling(Subscription subscription)
    {
        TimeSpan allowed = (3 * MonitoredItems.HeartbeatPeriod) + record.Settings.Access.Timeout;
        return subscription.Heartbeats.Count > 1
            && subscription.EmptiedAt - subscription.Heartbeats.At > allowed.Nanoseconds();
    }

    private async Task RepublishAllAsync(Subscription subscription, CancellationToken cancel)
    {
        bool hadMessage;
        do
        {
            hadMessage = await RepublishAsync(subscription, cancel);
        } while (hadMessage);
    }

    /// <returns>Whether the server still had the next message.</returns>
    private async Task<bool> RepublishAsync(Subscription subscription, CancellationToken cancel)
    {
        try
        {
            using Reply reply = await session.RepublishAsync(subscription.Id, subscription.Next);
            if (Message.Read(reply) is { Notifications.Length: > 0 } message && message.Number == subscription.Next)
            {
                record.Counts.MessagesRepublished++;
                await TakeAsync(subscription, message, hasMore: true, cancel);
                return true;
            }
        }
        catch (ServiceException refusal)
        {
            if (refusal.Status is StatusCodes.BadSubscriptionIdInvalid or StatusCodes.BadNoSubscription)
            {
                record.Lose(subscription, "the server had dropped the subscription", isGone: true);
            }
        }

        return false;
    }

    private async Task TakeAsync(Subscription subscription, Message message, bool hasMore, CancellationToken cancel)
    {
        try
        {
            await notifications.TakeAsync(subscription, message, hasMore, cancel);
        }
        catch (InvalidDataException)
        {
            Skip(subscription, NotificationReader.After(message.Number), "a message could not be read");
        }

        if (message.Notifications.Length > 0)
        {
            taken.Add((subscription.Id, message.Number));
        }
    }

    private void Skip(
        Subscription subscription,
        uint next,
        string cause = "the server could not send lost messages again"
    )
    {
        record.Counts.MessagesLost += next - subscription.Next;
        subscription.Next = next;
        subscription.Taken = 0;
        subscription.HasLostMessages = true;
        subscription.IsBehind = true;
        record.Lose(subscription, cause, isGone: false);
    }

    /// <param name="cause">Null if the open gap has it already.</param>
    private async Task ReplaceAsync(Subscription subscription, string? cause)
    {
        record.Lose(subscription, cause ?? state.OpenOutage?.Cause ?? "messages were lost", isGone: true);
        await session.UnsubscribeAsync(subscription.Id);
    }
}
