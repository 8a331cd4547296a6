using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Store.Schemas;

namespace SciTS.Store.Shards;

/// <summary>How much a <c>scits serve</c> knows of what goes into a database. The worse states come later.</summary>
internal enum Reach
{
    /// <summary>Nobody else writes, so the feed of commits has every change.</summary>
    Alone,

    /// <summary>Another may write.</summary>
    Shared,

    /// <summary>ClickHouse does not answer.</summary>
    Away,
}

/// <summary>
/// Finds out whether this is the only writer of one shard. Every writer keeps a row in a table fresh, and looks at the
/// others' rows once a second. A look holds for a lease, and a newcomer waits that long before it writes anything.
/// </summary>
/// <param name="writer">Is the same after a restart, and differs for every other <c>scits serve</c>.</param>
/// <param name="onOtherSeen">Is called before <see cref="Reach"/> changes, whenever another writer shows itself.</param>
internal sealed class WriterWatch(ulong writer, Action onOtherSeen)
{
    private static readonly TimeSpan Lease = TimeSpan.FromSeconds(3);
    private static readonly TimeSpan Timeout = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan RenewedAfter = TimeSpan.FromSeconds(20);

    // A writer stops counting on its own row well before the others take it for gone.
    private static readonly TimeSpan TrustedFor = TimeSpan.FromSeconds(40);
    private static readonly TimeSpan GoneAfter = TimeSpan.FromSeconds(60);

    private readonly Lock announcing = new();
    private Task announcement = Task.CompletedTask;
    private long announcedAt;
    private long othersSeenAt;
    private volatile Look? lastLook;

    public Reach Reach
    {
        get
        {
            if (lastLook is not { } look)
            {
                return Reach.Away;
            }

            bool holds = Stopwatch.GetElapsedTime(look.BeganAt) < Lease && IsAnnouncedWithin(TrustedFor);
            return holds && look.IsAlone ? Reach.Alone : Reach.Shared;
        }
    }

    /// <summary>Whether ClickHouse has answered within the last few seconds.</summary>
    public bool HasAnsweredLately => lastLook is { } look && Stopwatch.GetElapsedTime(look.BeganAt) < Lease;

    /// <summary>Is to be called on each new connection, since it may be another database that has come back.</summary>
    public void Reconnect()
    {
        Volatile.Write(ref announcedAt, 0);
        lastLook = new Look(BeganAt: 0, IsAlone: false);
    }

    /// <summary>Returns when this writer may write. Mostly that is at once.</summary>
    public Task JoinAsync(ClickHouseSession session, CancellationToken cancel) =>
        IsAnnouncedWithin(TrustedFor) ? Task.CompletedTask : RenewAsync(session, cancel);

    /// <summary>Renews this writer's row, if that is due.</summary>
    public Task RenewAsync(ClickHouseSession session, CancellationToken cancel)
    {
        lock (announcing)
        {
            if (announcement.IsCompleted)
            {
                announcement = IsAnnouncedWithin(RenewedAfter) ? Task.CompletedTask : AnnounceAsync(session, cancel);
            }

            return announcement.WaitAsync(cancel);
        }
    }

    public async Task LookAsync(ClickHouseSession session, CancellationToken cancel)
    {
        long beganAt = Stopwatch.GetTimestamp();
        try
        {
            Rows rows = await ReadAsync(session, cancel);
            if (rows.OthersSeenAt != othersSeenAt)
            {
                othersSeenAt = rows.OthersSeenAt;
                onOtherSeen();
            }

            lastLook = new Look(beganAt, IsAlone: rows.OthersAge >= GoneAfter && rows.OwnAge < TrustedFor);
        }
        catch when (!cancel.IsCancellationRequested)
        {
            lastLook = null;
            throw;
        }
    }

    private bool IsAnnouncedWithin(TimeSpan time) =>
        Volatile.Read(ref announcedAt) is not 0 and var at && Stopwatch.GetElapsedTime(at) < time;

    private async Task AnnounceAsync(ClickHouseSession session, CancellationToken cancel)
    {
        long beganAt = Stopwatch.GetTimestamp();
        bool isNewcomer = !IsAnnouncedWithin(TrustedFor) && (await ReadAsync(session, cancel)).OwnAge >= TrustedFor;
        using (CancellationTokenSource timeout = cancel.OrAfter(TrustedFor))
        {
            await session.ExecuteAsync($"INSERT INTO {Schema.WritersTable} SELECT {writer}, now64(3)", timeout.Token);
        }

        if (isNewcomer && (await ReadAsync(session, cancel)).OthersAge < GoneAfter)
        {
            await Task.Delay(Lease, cancel);
        }

        Volatile.Write(ref announcedAt, beganAt);
    }

    // The ages go by ClickHouse's clock, which is the same for all writers.
    private async Task<Rows> ReadAsync(ClickHouseSession session, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(Timeout);
        List<(ulong Writer, long Seen, long Now)> rows = await session.RowsAsync(
            $"SELECT writer, toUnixTimestamp64Milli(seen), toUnixTimestamp64Milli(now64(3)) FROM {Schema.WritersTable}",
            row => (row.GetFieldValue<ulong>(0), row.GetInt64(1), row.GetInt64(2)),
            timeout.Token
        );
        long SeenAt(bool own) =>
            rows.Where(row => row.Writer == writer == own).Select(row => row.Seen).DefaultIfEmpty().Max();
        TimeSpan AgeOf(long seen) => seen == 0 ? TimeSpan.MaxValue : TimeSpan.FromMilliseconds(rows[0].Now - seen);

        long others = SeenAt(own: false);
        return new Rows(AgeOf(SeenAt(own: true)), AgeOf(others), others);
    }

    private sealed record Rows(TimeSpan OwnAge, TimeSpan OthersAge, long OthersSeenAt);

    private sealed record Look(long BeganAt, bool IsAlone);
}
