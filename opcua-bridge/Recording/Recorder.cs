using System.Diagnostics;
using System.IO.Hashing;
using System.Text;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Records one server, on a thread of its own. It connects again for ever.</summary>
internal sealed class Recorder(ServerSettings settings, Surroundings around, ILogger log)
{
    private static readonly TimeSpan FirstPause = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan FirstLoginPause = TimeSpan.FromSeconds(15);
    private static readonly TimeSpan LongestLoginPause = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan LastCommit = TimeSpan.FromSeconds(2);

    private readonly Counts counts = new();
    private readonly HashSet<string> logged = [];
    private volatile ServerSettings settings = settings;
    private volatile ServerStatus status = new(settings.Name, settings.Access.Url);
    private volatile bool leavesForGood;
    private bool hasRecorded;

    /// <summary>Any thread may set them. The name stays.</summary>
    public ServerSettings Settings
    {
        get => settings;
        set => settings = value;
    }

    public ServerStatus Status => status;

    /// <summary>
    /// Whether a stop ends the session. If not, the server goes on queueing values for the next start.
    /// </summary>
    public bool LeavesForGood
    {
        get => leavesForGood;
        set => leavesForGood = value;
    }

    /// <summary>Never fails: it ends when it is cancelled.</summary>
    public Task RunAsync(CancellationToken cancel) =>
        Pump.RunAsync(async () =>
        {
            while (!cancel.IsCancellationRequested)
            {
                await RecordOrPauseAsync(cancel);
            }

            return true;
        });

    private static ulong KeyOf(ServerAccess access) =>
        XxHash3.HashToUInt64(Encoding.UTF8.GetBytes($"{access with { Timeout = default }}"));

    // After anything unforeseen, what is in memory is thrown away. The durable state is right, and the server still has
    // the rest.
    private async Task RecordOrPauseAsync(CancellationToken cancel)
    {
        try
        {
            using ServerRecord record = await ServerRecord.OpenAsync(settings, around, counts, log, cancel);
            await RecordAsync(record, cancel);
        }
        catch (Exception error)
        {
            if (!cancel.IsCancellationRequested)
            {
                Fail(
                    new Finding(
                        $"The recording has to start over: {(error as ScitsException)?.Problem ?? $"{error}"}",
                        (error as ScitsException)?.Remedy ?? "",
                        IsFailure: true
                    )
                );
                await Task.WhenAny(Task.Delay(LongestPause, cancel));
            }
        }
    }

    private async Task RecordAsync(ServerRecord record, CancellationToken cancel)
    {
        if (record.State.KnownUntil != 0 || record.State.Variables.Count > 0)
        {
            record.Interrupt("the bridge was not running");
        }

        var connector = new Connector(settings.Access, around.DataFolder);
        try
        {
            for (TimeSpan pause = FirstPause; ; pause *= 2)
            {
                if (connector.Access != settings.Access)
                {
                    connector = new Connector(settings.Access, around.DataFolder);
                }

                long start = Stopwatch.GetTimestamp();
                ConnectionException end = await VisitAsync(record, connector, cancel);
                TimeSpan longest = Connector.IsAboutLogin(end.Status) ? LongestLoginPause : LongestPause;
                pause =
                    status.IsConnected && Stopwatch.GetElapsedTime(start) > LongestPause ? FirstPause
                    : pause < longest ? pause
                    : longest;
                if (Connector.IsAboutLogin(end.Status) && pause < FirstLoginPause)
                {
                    pause = FirstLoginPause;
                }

                Fail(
                    new Finding(
                        $"{char.ToUpperInvariant(end.Message[0])}{end.Message[1..]}.",
                        end.Remedy,
                        IsFailure: true
                    )
                );
                record.Interrupt(end.Message.Split(": ")[0]);
                record.Gaps.Review(isCaughtUp: false);
                await record.Outbox.CommitAsync(cancel);
                await PauseAsync(pause, cancel);
            }
        }
        catch (OperationCanceledException) when (cancel.IsCancellationRequested)
        {
            using var limit = new CancellationTokenSource(LastCommit);
            await record.Outbox.CommitAsync(limit.Token);
        }
    }

    /// <returns>Why the connection ended, or could not be made.</returns>
    private async Task<ConnectionException> VisitAsync(
        ServerRecord record,
        Connector connector,
        CancellationToken cancel
    )
    {
        RecordingState state = record.State;
        try
        {
            using Session session = await connector.ConnectAsync(
                state.SessionKey == KeyOf(connector.Access) ? state.SessionTicket : [],
                cancel
            );
            byte[] earlier = state.SessionTicket;
            byte[] own = session.Ticket.Encode();
            try
            {
                // Each activation changes it.
                if (session.IsResumed)
                {
                    state.SessionTicket = own;
                }

                await new Visit(
                    record,
                    session,
                    () => settings,
                    visit => Report(record, visit, connector.Security)
                ).RunAsync(connector.Access, KeyOf(connector.Access), cancel);
                return new ConnectionException(0, "the address or the login was changed");
            }
            finally
            {
                connector.SpareTicket = ReferenceEquals(earlier, state.SessionTicket) ? own : [];
                if (cancel.IsCancellationRequested && leavesForGood)
                {
                    await session.Connection.CloseSessionAsync();
                }
            }
        }
        catch (ConnectionException end)
        {
            return end;
        }
    }

    private async Task PauseAsync(TimeSpan pause, CancellationToken cancel)
    {
        ServerSettings before = settings;
        for (var waited = Stopwatch.StartNew(); waited.Elapsed < pause && ReferenceEquals(before, settings); )
        {
            await Task.Delay(FirstPause / 2, cancel);
        }
    }

    private void Fail(Finding finding)
    {
        if (status.IsConnected)
        {
            logged.Clear();
        }

        if (logged.Add(finding.Problem))
        {
            log.RecordingFailed(finding.Problem, finding.Remedy);
        }

        status = new ServerStatus(settings.Name, settings.Access.Url)
        {
            State = ServerState.Disconnected,
            Since = status.State == ServerState.Disconnected ? status.Since : DateTime.UtcNow,
            Holes = status.Holes,
            Counts = counts with { },
            Findings = [finding],
        };
    }

    private void Report(ServerRecord record, Visit visit, string security)
    {
        Census census = new(record.State.Variables);
        List<(string Key, Finding Finding)> findings = visit.HasStarted
            ? [.. Findings.Of(record, visit.Poller, census.Troubled)]
            : [];
        ServerState now = visit.HasStarted ? ServerState.Recording : ServerState.Connecting;
        if (now == ServerState.Recording && !status.IsConnected)
        {
            counts.Reconnects = counts.Reconnects + (hasRecorded ? 1 : 0);
            hasRecorded = true;
            logged.Clear();
            log.RecordingStarted(Printable.Count(census.Recorded, "variable"), settings.Access.Url, security);
        }

        foreach ((string Key, Finding Finding) one in findings.FindAll(one => logged.Add(one.Key)))
        {
            log.Found($"{one.Finding}");
        }

        record.HasFailures = record.SearchFindings!.Exists(finding => finding.IsFailure) || census.AnyMayReturn;
        status = new ServerStatus(settings.Name, settings.Access.Url)
        {
            State = now,
            Since = now == status.State ? status.Since : DateTime.UtcNow,
            Security = security,
            Variables = census.Recorded,
            VariablesFailing = census.Failing,
            VariablesAwaited = census.Awaited,
            Holes = record.State.Holes,
            IsCaughtUp = record.IsCaughtUp && record.State.Outages.Count == 0 && record.State.Holes == 0,
            ClockSkewSeconds = record.State.Skew / Timestamps.NanosecondsPerMillisecond / 1e3,
            Counts = counts with { },
            Findings = [.. findings.Select(one => one.Finding)],
        };
    }
}
