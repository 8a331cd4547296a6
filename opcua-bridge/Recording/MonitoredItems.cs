using System.IO.Hashing;
using System.Text;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Keeps the server's subscriptions and monitored items in step with the variables. Items that are right are not
/// touched.
/// </summary>
internal sealed class MonitoredItems(ServerRecording record, Session session)
{
    /// <summary>
    /// The handle of the server's clock, which each subscription monitors as a sign that sampling goes on.
    /// </summary>
    public const uint HeartbeatHandle = 0;

    public static readonly TimeSpan HeartbeatPeriod = TimeSpan.FromSeconds(2);

    private const uint CurrentTime = 2258;
    private const int MaxSubscriptions = 1000;

    // By default the queues share this many values, so that a long absence cannot take all of a server's memory.
    private const int QueuedInAll = 2_000_000;

    private readonly RecordingState state = record.State;
    private uint noMoreSubscriptions;

    /// <summary>Goes on with the subscriptions of the last connection, as far as the server still has them.</summary>
    public async Task TakeOverAsync(string url)
    {
        if (!session.IsResumed)
        {
            await TransferAsync(url);
        }

        state.HasHeartbeat |= state.Subscriptions.Exists(subscription => subscription.Heartbeats.Count > 1);
        state.Url = url;
        state.ServerStartedAt = session.StartedAt;

        // Whether these were made is not known. If they were, their handles are never used again.
        foreach (Variable variable in state.Variables.Where(variable => variable.Item is { Id: null }))
        {
            Drop(variable, "its monitored item was being made when the connection ended");
        }

        record.Gaps.KeepIfAllIsLost();
    }

    public async Task ReconcileAsync(CancellationToken cancel)
    {
        List<Variable> stale = state.Variables.FindAll(variable =>
            variable.Item is not null && !IsItemUpToDate(variable)
        );
        ILookup<Subscription, uint> unwanted = stale.ToLookup(
            variable => variable.Item!.Subscription,
            variable => variable.Item!.Id!.Value
        );
        foreach (Variable variable in stale)
        {
            Drop(
                variable,
                variable.IsWanted ? "the variable or its settings changed" : "the variable was not being recorded"
            );
        }

        foreach (
            Variable unpolled in state.Variables.Where(variable => !variable.IsRecorded && variable.Last.Hash != 0)
        )
        {
            record.Gaps.Suspect(unpolled, state.KnownUntil, "the variable was not being recorded", state.OpenOutage);
        }

        // The state is stored first, or a kill would leave us waiting on items that are gone. The new items' handles
        // are reserved with it.
        List<Variable> lacking = state.Variables.FindAll(variable =>
            variable is { IsWanted: true, Item: null, Found.Capture.Poll: null }
        );
        Queue<Attempt> attempts = new(lacking.Select(variable => new Attempt(variable, state.NextHandle++)));
        await record.Outbox.CommitAsync(cancel);
        foreach (IGrouping<Subscription, uint> items in unwanted)
        {
            // The newest go first, which is the order in which open62541 looks for them.
            await session.UnmonitorAsync(items.Key.Id, [.. items.Reverse()]);
        }

        await AdjustSubscriptionsAsync();
        int wanted = state.Variables.Count(variable => variable.IsWanted);
        uint queueSize = (uint)Math.Clamp(QueuedInAll / Math.Max(1, wanted), 20, 1000);
        while (attempts.Count > 0)
        {
            Subscription? withRoom = state.Subscriptions.Find(subscription => !subscription.IsFull)
                ?? await SubscribeAsync();
            if (withRoom is null)
            {
                break;
            }

            await MonitorAsync(withRoom, attempts, queueSize);
        }

        foreach (Attempt unplaced in attempts)
        {
            unplaced.Variable.PolledFor = noMoreSubscriptions;
            unplaced.Variable.Refusal = null;
        }

        foreach (Variable variable in state.Variables)
        {
            record.Catalog.AnnounceSampling(variable);
        }

        await DropEmptySubscriptionsAsync(cancel);
        record.Gaps.ReportOwnGaps();
        await record.Outbox.CommitAsync(cancel);
    }

    private static bool IsOutOfResources(uint status) =>
        status
            is StatusCodes.BadTooManyMonitoredItems
                or StatusCodes.BadOutOfMemory
                or StatusCodes.BadResourceUnavailable
                or StatusCodes.BadTooManyOperations;

    private async Task TransferAsync(string url)
    {
        // Another server, or one that has restarted, may have given our subscriptions' ids to somebody else.
        bool isSame =
            url == state.Url
            && session.StartedAt != 0
            && Math.Abs(session.StartedAt - state.ServerStartedAt) < GapTracker.Margin / 10;
        state.HasHeartbeat &= isSame;
        if (!isSame)
        {
            LoseSubscriptionsOfOtherServer(url);
            return;
        }

        foreach (Subscription subscription in state.Subscriptions.ToList())
        {
            try
            {
                await session.TransferAsync(subscription.Id);
            }
            catch (ServiceException refusal)
            {
                record.Lose(
                    subscription,
                    $"the server did not hand the subscription over ({refusal.Message})",
                    isGone: true
                );
            }
        }
    }

    private void LoseSubscriptionsOfOtherServer(string url)
    {
        if (state.OpenOutage is { } outage)
        {
            bool ranThroughout = state.Url.Length == 0 && session.StartedAt != 0 && session.StartedAt <= outage.Start;
            if (!ranThroughout)
            {
                record.Gaps.NoteRestart(outage, session.StartedAt);
            }
        }

        string cause = "the server restarted";
        if (url != state.Url)
        {
            cause = "the endpoint was changed";
        }
        else if (session.StartedAt == 0)
        {
            cause = "the session had ended";
        }

        foreach (Subscription subscription in state.Subscriptions.ToList())
        {
            record.Lose(subscription, cause, isGone: true);
        }
    }

    private ulong KeyOf(FoundVariable found) =>
        XxHash3.HashToUInt64(Encoding.UTF8.GetBytes($"{found.Capture.Key} {found.Node.Format(session.Namespaces)}"));

    private bool IsItemUpToDate(Variable variable)
    {
        if (variable.StoreRefusal is not null)
        {
            return false;
        }

        if (variable.Found is { } found)
        {
            return found.Capture.Poll is null && variable.Item!.Key == KeyOf(found);
        }

        // A variable that was not found keeps its item while it may be only the browsing that failed.
        return variable.IsMissing && variable.Item!.Key != MonitoredItem.Stale;
    }

    private void Drop(Variable variable, string cause)
    {
        record.Gaps.Suspect(variable, variable.Item!.Subscription.KnownUntil, cause, state.OpenOutage);
        state.SetItem(variable, null);
    }

    private async Task AdjustSubscriptionsAsync()
    {
        ServerSettings settings = record.Settings;
        noMoreSubscriptions = 0;
        foreach (Subscription subscription in state.Subscriptions)
        {
            subscription.IsFull = false;
        }

        List<Subscription> outdated = state.Subscriptions.FindAll(subscription =>
            subscription.RequestedPublishing != settings.Publishing
        );
        foreach (Subscription subscription in outdated)
        {
            subscription.RequestedPublishing = settings.Publishing;
            try
            {
                subscription.Times = await session.ModifyAsync(
                    subscription.Id,
                    settings.Publishing,
                    settings.Access.SessionTimeout
                );
            }
            catch (ServiceException refusal)
            {
                record.Log.PublishingIntervalRefused(refusal.Message);
            }
        }
    }

    private async Task<Subscription?> SubscribeAsync()
    {
        if (state.Subscriptions.Count >= MaxSubscriptions)
        {
            noMoreSubscriptions = StatusCodes.BadTooManyMonitoredItems;
        }

        try
        {
            if (noMoreSubscriptions != 0)
            {
                return null;
            }

            (uint id, SubscriptionTimes times) = await session.SubscribeAsync(
                record.Settings.Publishing,
                record.Settings.Access.SessionTimeout
            );
            var subscription = new Subscription(id, times)
            {
                RequestedPublishing = record.Settings.Publishing,
                KnownUntil = state.Now,
                EmptiedAt = state.Now,
            };
            state.Subscriptions.Add(subscription);
            var clock = new ItemRequest(NodeId.Standard(CurrentTime), HeartbeatHandle, HeartbeatPeriod, QueueSize: 1);
            ItemResult heartbeat = (await session.MonitorAsync(id, [clock]))[0];
            if (state.HasHeartbeat && !StatusCodes.IsBad(heartbeat.Status))
            {
                subscription.Heartbeats = (2, state.Now);
            }

            return subscription;
        }
        catch (ServiceException refusal)
        {
            noMoreSubscriptions = refusal.Status;
            return null;
        }
    }

    /// <summary>
    /// Takes one request's worth from the queue, and puts back those that are to be tried in another way.
    /// </summary>
    private async Task MonitorAsync(Subscription subscription, Queue<Attempt> attempts, uint queueSize)
    {
        Attempt[] part =
        [
            .. Enumerable.Range(0, Math.Min(attempts.Count, session.Sizes.Items.Max)).Select(_ => attempts.Dequeue()),
        ];
        List<ItemRequest> requests = [];
        foreach ((Variable variable, uint handle, bool isUnfiltered) in part)
        {
            // The item is noted before the request, because the first value may overtake the reply.
            FoundVariable found = variable.Found!;
            Capture capture = variable.Found!.Capture;
            state.SetItem(variable, new MonitoredItem(subscription, handle, KeyOf(found), IsUnfiltered: isUnfiltered));
            variable.AwaitsFirstValue = true;
            requests.Add(
                new ItemRequest(
                    found.Node,
                    handle,
                    capture.Sampling,
                    capture.QueueSize ?? queueSize,
                    isUnfiltered ? 0 : capture.Deadband,
                    capture.IsPercent
                )
            );
        }

        List<ItemResult> results = await session.MonitorAsync(subscription.Id, requests);
        foreach ((Attempt attempt, ItemResult result) in part.Zip(results))
        {
            // Without its item, the subscription has been lost meanwhile, and the next round makes up for that.
            if (attempt.Variable.Item is not null && Conclude(attempt, result) is { } again)
            {
                attempts.Enqueue(again);
            }
        }

        if (subscription.IsFull && !state.Variables.Exists(variable => variable.Item?.Subscription == subscription))
        {
            noMoreSubscriptions = StatusCodes.BadTooManyMonitoredItems;
        }
    }

    private Attempt? Conclude(Attempt attempt, ItemResult result)
    {
        Variable variable = attempt.Variable;
        MonitoredItem item = attempt.Variable.Item!;
        bool isMade = !StatusCodes.IsBad(result.Status);
        state.SetItem(
            variable,
            isMade ? item with { Id = result.Id, QueueSize = result.QueueSize, Sampling = result.Sampling } : null
        );
        variable.AwaitsFirstValue &= isMade;
        if (IsOutOfResources(result.Status))
        {
            item.Subscription.IsFull = true;
            return attempt;
        }

        if (!isMade && !attempt.IsUnfiltered && variable.Found!.Capture.Deadband > 0)
        {
            return attempt with { IsUnfiltered = true };
        }

        bool canBeRead =
            result.Status
            is StatusCodes.BadServiceUnsupported
                or StatusCodes.BadNotSupported
                or StatusCodes.BadNotImplemented;
        variable.Refusal = isMade || canBeRead ? null : result.Status;
        variable.PolledFor = canBeRead ? result.Status : null;
        return null;
    }

    private async Task DropEmptySubscriptionsAsync(CancellationToken cancel)
    {
        IEnumerable<Subscription> inUse = state
            .Variables.Select(variable => variable.Item?.Subscription)
            .OfType<Subscription>();
        foreach (Subscription empty in state.Subscriptions.Except(inUse).ToList())
        {
            state.Subscriptions.Remove(empty);
            await record.Outbox.CommitAsync(cancel);
            await session.UnsubscribeAsync(empty.Id);
        }
    }

    private sealed record Attempt(Variable Variable, uint Handle, bool IsUnfiltered = false);
}
