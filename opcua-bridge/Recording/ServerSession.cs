using System.Diagnostics;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// The recording over one connection: it takes over from the last, and then runs its loops side by side until one
/// fails.
/// </summary>
/// <param name="wanted">The settings as they are now.</param>
/// <param name="report">Is called whenever the status may have changed.</param>
internal sealed class ServerSession(
    ServerRecording record,
    Session session,
    Func<ServerSettings> wanted,
    Action<ServerSession> report
)
{
    private static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan Heartbeat = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan IdleCommit = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan FirstRetry = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan LastRetry = TimeSpan.FromMinutes(1);

    private readonly MonitoredItems subscriber = new(record, session);
    private readonly Stopwatch sinceSearch = Stopwatch.StartNew();
    private string[] searchedNamespaces = [];
    private TimeSpan retry = FirstRetry / 2;

    public Poller Poller { get; } = new(record, session);

    /// <summary>Whether each variable has been monitored or polled, or has failed to be.</summary>
    public bool HasStarted { get; private set; }

    /// <summary>Returns only when the address or the login in the settings changes.</summary>
    /// <param name="access">What the session was opened with, and its hash.</param>
    public async Task RunAsync(ServerAccess access, ulong accessKey, CancellationToken cancel)
    {
        await session.ReadServerInfoAsync();
        record.State.Skew = session.Skew ?? record.State.Skew;
        searchedNamespaces = session.Namespaces;
        if (!session.IsResumed || record.SearchFindings is null)
        {
            await SearchAsync();
        }

        // A new session is the one to go on with only once it has the subscriptions.
        await subscriber.TakeOverAsync(access.Url);
        record.State.SessionTicket = session.Ticket.Encode();
        record.State.SessionKey = accessKey;
        using var end = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        Task[] loops =
        [
            new PublishLoop(record, session).RunAsync(end.Token),
            new HistoryBackfill(record, session).RunAsync(end.Token),
            Poller.RunAsync(end.Token),
            KeepAliveAsync(end.Token),
            MaintainAsync(access, end.Token),
        ];
        Task first = await Task.WhenAny(loops);
        await end.CancelAsync();
        session.Connection.AbandonRequests();
        await Task.WhenAll(loops)
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
        await first;
    }

    // It never waits for the spool, so that the session lives through a time in which that is full.
    private async Task KeepAliveAsync(CancellationToken cancel)
    {
        while (true)
        {
            await session.RefreshAsync();
            record.State.Skew = session.Skew ?? record.State.Skew;
            report(this);
            await Task.Delay(Heartbeat, cancel);
        }
    }

    private async Task MaintainAsync(ServerAccess access, CancellationToken cancel)
    {
        await record.Outbox.CommitAsync(cancel);
        var sinceCommit = Stopwatch.StartNew();
        while (wanted().Access == access)
        {
            if (IsSearchDue())
            {
                await SearchAsync();
            }

            // Items are not changed while the server still holds values for any that would be deleted.
            if (record.NeedsItems && !record.State.Subscriptions.Exists(subscription => subscription.IsBehind))
            {
                int asked = record.ItemReviews.Asked;
                await subscriber.ReconcileAsync(cancel);
                Poller.Regroup();
                record.ItemReviews = (record.ItemReviews.Asked, asked);
                HasStarted = true;
                report(this);
            }

            record.Gaps.Update(record.IsCaughtUp);
            Delivery pending = record.Outbox.Pending;
            if (pending.Gaps.Count + pending.Catalog.Count > 0 || sinceCommit.Elapsed > IdleCommit)
            {
                await record.Outbox.CommitAsync(cancel);
                sinceCommit.Restart();
            }

            await Task.Delay(CheckInterval, cancel);
        }
    }

    private bool IsSearchDue() =>
        !ReferenceEquals(wanted(), record.Settings)
        || searchedNamespaces != session.Namespaces
        || sinceSearch.Elapsed > TimeToNextSearch();

    private TimeSpan TimeToNextSearch()
    {
        if (record.HasFailures && retry < record.Settings.Rebrowse)
        {
            return retry;
        }

        return record.Settings.Rebrowse;
    }

    private async Task SearchAsync()
    {
        long start = Stopwatch.GetTimestamp();
        bool isRetry = record.HasFailures && ReferenceEquals(wanted(), record.Settings);
        searchedNamespaces = session.Namespaces;
        await record.SearchAsync(session, wanted());

        // A server that is slow to search is not kept busy with it for the sake of one bad node.
        long backedOff = isRetry ? Math.Min(2 * retry.Ticks, LastRetry.Ticks) : FirstRetry.Ticks;
        retry = TimeSpan.FromTicks(Math.Max(backedOff, 10 * Stopwatch.GetElapsedTime(start).Ticks));
        sinceSearch.Restart();
    }
}
