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
internal sealed class Subscriber(ServerRecord record, Session session)
{
    /// <summary>
    /// The handle of the server's clock, which each subscription monitors as a sign that sampling goes on.
    /// </summary>
    public const uint BeatHandle = 0;

    public static readonly TimeSpan BeatPeriod = TimeSpan.FromSeconds(2);

    private const uint CurrentTime = 2258;
    private const int MostSubscriptions = 1000;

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

        state.ClockBeats |= state.Subscriptions.Exists(subscription => subscription.Beats.Count > 1);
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
        List<Variable> stale = state.Variables.FindAll(variable => variable.Item is not null && !Fits(variable));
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
            Variable unpolled in state.Variables.Where(variable => !variable.IsRecorded && variable.Last.Print != 0)
        )
        {
            record.Gaps.Doubt(unpolled, state.KnownUntil, "the variable was not being recorded", state.OpenOutage);
        }

        // Stored first, or a kill would leave us waiting on items that are gone. The new items' handles are reserved
        // with it.
        List<Variable> lacking = state.Variables.FindAll(variable =>
            variable is { IsWanted: true, Item: null, Found.Capture.Poll: null }
        );
        Queue<Attempt> attempts = new(lacking.Select(variable => new Attempt(variable, state.NextHandle++)));
        await record.Outbox.CommitAsync(cancel);
        foreach (IGrouping<Subscription, uint> items in unwanted)
        {
            // The newest first, which is the order in which open62541 looks for them.
            await session.UnmonitorAsync(items.Key.Id, [.. items.Reverse()]);
        }

        await AdjustSubscriptionsAsync();
        uint queueSize = (uint)
            Math.Clamp(QueuedInAll / Math.Max(1, state.Variables.Count(variable => variable.IsWanted)), 20, 1000);
        while (
            attempts.Count > 0
            && (state.Subscriptions.Find(subscription => !subscription.IsFull) ?? await SubscribeAsync())
                is { } subscription
        )
        {
            await MonitorAsync(subscription, attempts, queueSize);
        }

        foreach (Attempt unplaced in attempts)
        {
            unplaced.Variable.PolledFor = noMoreSubscriptions;
            unplaced.Variable.Refusal = null;
        }

        state.Variables.ForEach(record.Describer.AnnounceSampling);
        await DropEmptySubscriptionsAsync(cancel);
        record.Gaps.ExtendOwnGaps();
        await record.Outbox.CommitAsync(cancel);
    }

    private static bool IsForWantOfRoom(uint status) =>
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
            && Math.Abs(session.StartedAt - state.ServerStartedAt) < GapKeeper.Margin / 10;
        state.ClockBeats &= isSame;
        if (
            state.OpenOutage is { } outage
            && !isSame
            && (state.Url.Length > 0 || session.StartedAt == 0 || session.StartedAt > outage.Start)
        )
        {
            record.Gaps.NoteRestart(outage, session.StartedAt);
        }

        string otherwise =
            url != state.Url ? "the endpoint was changed"
            : session.StartedAt == 0 ? "the session had ended"
            : "the server restarted";
        foreach (Subscription subscription in state.Subscriptions.ToList())
        {
            try
            {
                if (isSame)
                {
                    await session.TransferAsync(subscription.Id);
                }

                if (!isSame)
                {
                    record.Lose(subscription, otherwise, isGone: true);
                }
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

    private ulong KeyOf(FoundVariable found) =>
        XxHash3.HashToUInt64(Encoding.UTF8.GetBytes($"{found.Capture.Key} {found.Node.Format(session.Namespaces)}"));

    // One that was not found keeps its item while it may be only the browsing that failed.
    private bool Fits(Variable variable) =>
        variable.StoreRefusal is null
        && (
            variable.Found is { } found
                ? found.Capture.Poll is null && variable.Item!.Key == KeyOf(found)
                : variable.IsMissing && variable.Item!.Key != Item.Stale
        );

    private void Drop(Variable variable, string cause)
    {
        record.Gaps.Doubt(variable, variable.Item!.Subscription.KnownUntil, cause, state.OpenOutage);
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

        foreach (
            Subscription subscription in state.Subscriptions.FindAll(subscription =>
                subscription.Asked != settings.Publishing
            )
        )
        {
            subscription.Asked = settings.Publishing;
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
        if (state.Subscriptions.Count >= MostSubscriptions)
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
                Asked = record.Settings.Publishing,
                KnownUntil = state.Now,
                EmptiedAt = state.Now,
            };
            state.Subscriptions.Add(subscription);
            ItemResult beat = (
                await session.MonitorAsync(
                    id,
                    [new ItemRequest(NodeId.Standard(CurrentTime), BeatHandle, BeatPeriod, 1)]
                )
            )[0];
            if (state.ClockBeats && !StatusCodes.IsBad(beat.Status))
            {
                subscription.Beats = (2, state.Now);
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
            .. Enumerable.Range(0, Math.Min(attempts.Count, session.Sizes.Items.Most)).Select(_ => attempts.Dequeue()),
        ];
        List<ItemRequest> requests = [];
        foreach ((Variable variable, uint handle, bool isUnfiltered) in part)
        {
            // Before the request, because the first value may overtake the reply.
            FoundVariable found = variable.Found!;
            Capture capture = variable.Found!.Capture;
            state.SetItem(variable, new Item(subscription, handle, KeyOf(found), IsUnfiltered: isUnfiltered));
            variable.IsAwaited = true;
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

        foreach (
            (Attempt attempt, ItemResult result) in part.Zip(await session.MonitorAsync(subscription.Id, requests))
        )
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
        Item item = attempt.Variable.Item!;
        bool isMade = !StatusCodes.IsBad(result.Status);
        state.SetItem(
            variable,
            isMade ? item with { Id = result.Id, QueueSize = result.QueueSize, Sampling = result.Sampling } : null
        );
        variable.IsAwaited &= isMade;
        if (IsForWantOfRoom(result.Status))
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
        foreach (
            Subscription empty in state
                .Subscriptions.Except(
                    state.Variables.Select(variable => variable.Item?.Subscription).OfType<Subscription>()
                )
                .ToList()
        )
        {
            state.Subscriptions.Remove(empty);
            await record.Outbox.CommitAsync(cancel);
            await session.UnsubscribeAsync(empty.Id);
        }
    }

    private sealed record Attempt(Variable Variable, uint Handle, bool IsUnfiltered = false);
}
