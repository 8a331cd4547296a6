using System.Diagnostics;
using System.IO.Hashing;
using System.Text;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Records one server, on a thread of its own. It connects again for ever.</summary>
internal sealed class Recorder(ServerSettings settings, BridgeContext context, ILogger log)
{
    private static readonly TimeSpan FirstPause = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan MaxPause = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan FirstLoginPause = TimeSpan.FromSeconds(15);
    private static readonly TimeSpan MaxLoginPause = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan LastCommit = TimeSpan.FromSeconds(2);

    private readonly Counts counts = new();
    private readonly HashSet<string> logged = [];
    private volatile ServerSettings settings = settings;
    private volatile ServerStatus status = new(settings.Name, settings.Access.Url);
    private volatile bool leavesForGood;
    private bool hasRecorded;

    /// <summary>Any thread may set the settings, as long as the server's name stays.</summary>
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

    /// <summary>It never fails, and ends only when it is cancelled.</summary>
    public Task RunAsync(CancellationToken cancel) =>
        EventLoop.RunAsync(async () =>
        {
            while (!cancel.IsCancellationRequested)
            {
                await RecordOrPauseAsync(cancel);
            }

            return true;
        });

    private static ulong KeyOf(ServerAccess access) =>
        XxHash3.HashToUInt64(Encoding.UTF8.GetBytes($"{access with { Timeout = default }}"));

    // A refused login is tried again slowly, so that it does not lock the account.
    private static TimeSpan LimitPause(TimeSpan pause, ConnectionException end)
    {
        if (Connector.IsAboutLogin(end.Status))
        {
            return TimeSpan.FromTicks(Math.Clamp(pause.Ticks, FirstLoginPause.Ticks, MaxLoginPause.Ticks));
        }

        return TimeSpan.FromTicks(Math.Min(pause.Ticks, MaxPause.Ticks));
    }

    // After anything unforeseen, what is in memory is thrown away. The durable state is right, and the server still has
    // the rest.
    private async Task RecordOrPauseAsync(CancellationToken cancel)
    {
        try
        {
            using ServerRecording record = await ServerRecording.OpenAsync(settings, context, counts, log, cancel);
            await RecordAsync(record, cancel);
        }
        catch (Exception error)
        {
            if (!cancel.IsCancellationRequested)
            {
                var known = error as ScitsException;
                string problem = $"The recording has to start over: {known?.Problem ?? error.ToString()}";
                Fail(new Finding(problem, known?.Remedy ?? "", IsFailure: true));
                await Task.WhenAny(Task.Delay(MaxPause, cancel));
            }
        }
    }

    private async Task RecordAsync(ServerRecording record, CancellationToken cancel)
    {
        if (record.State.KnownUntil != 0 || record.State.Variables.Count > 0)
        {
            record.Interrupt("the bridge was not running");
            record.Gaps.Update(isCaughtUp: false);
        }

        var connector = new Connector(settings.Access, context.DataFolder);
        try
        {
            await record.Outbox.CommitAsync(cancel);
            TimeSpan pause = FirstPause;
            while (true)
            {
                if (connector.Access != settings.Access)
                {
                    connector = new Connector(settings.Access, context.DataFolder);
                }

                long start = Stopwatch.GetTimestamp();
                ConnectionException end = await RunSessionAsync(record, connector, cancel);
                bool wasStable = status.IsConnected && Stopwatch.GetElapsedTime(start) > MaxPause;
                pause = LimitPause(wasStable ? FirstPause : pause, end);

                Fail(
                    new Finding(
                        $"{char.ToUpperInvariant(end.Message[0])}{end.Message[1..]}.",
                        end.Remedy,
                        IsFailure: true
                    )
                );
                record.Interrupt(end.Message.Split(": ")[0]);
                record.Gaps.Update(isCaughtUp: false);
                await record.Outbox.CommitAsync(cancel);
                await PauseAsync(record.Outbox, pause, cancel);
                pause *= 2;
            }
        }
        catch (OperationCanceledException) when (cancel.IsCancellationRequested)
        {
            if (leavesForGood)
            {
                record.Gaps.Leave();
            }

            // After leaving for good, no further report is awaited.
            record.Outbox.ReportAlive(leavesForGood ? Gap.Open : Timestamps.Now);
            using var limit = new CancellationTokenSource(LastCommit);
            await record.Outbox.CommitAsync(limit.Token);
        }
    }

    /// <returns>Why the connection ended, or could not be made.</returns>
    private async Task<ConnectionException> RunSessionAsync(
        ServerRecording record,
        Connector connector,
        CancellationToken cancel
    )
    {
        RecordingState state = record.State;
        try
        {
            bool hasSameLogin = state.SessionKey == KeyOf(connector.Access);
            using Session session = await connector.ConnectAsync(hasSameLogin ? state.SessionTicket : [], cancel);
            byte[] earlier = state.SessionTicket;
            byte[] own = session.Ticket.Encode();
            try
            {
                // Each activation changes the ticket.
                if (session.IsResumed)
                {
                    state.SessionTicket = own;
                }

                var serverSession = new ServerSession(
                    record,
                    session,
                    () => settings,
                    current => Report(record, current, connector.Security)
                );
                await serverSession.RunAsync(connector.Access, KeyOf(connector.Access), cancel);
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

    private async Task PauseAsync(Outbox outbox, TimeSpan pause, CancellationToken cancel)
    {
        ServerSettings before = settings;
        var waited = Stopwatch.StartNew();
        while (waited.Elapsed < pause && ReferenceEquals(before, settings))
        {
            await Task.Delay(FirstPause / 2, cancel);
            if (outbox.IsAliveDue)
            {
                await outbox.CommitAsync(cancel);
            }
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

    private void Report(ServerRecording record, ServerSession serverSession, string security)
    {
        VariableCounts variables = new(record.State.Variables);
        List<(string Key, Finding Finding)> findings = [];
        ServerState now = ServerState.Connecting;
        if (serverSession.HasStarted)
        {
            findings.AddRange(Findings.Of(record, serverSession.Poller, variables.Troubled));
            now = ServerState.Recording;
        }

        if (now == ServerState.Recording && !status.IsConnected)
        {
            if (hasRecorded)
            {
                counts.Reconnects++;
            }

            hasRecorded = true;
            logged.Clear();
            log.RecordingStarted(Printable.Count(variables.Recorded, "variable"), settings.Access.Url, security);
        }

        foreach ((string key, Finding finding) in findings)
        {
            if (logged.Add(key))
            {
                log.Found(finding);
            }
        }

        record.HasFailures = record.SearchFindings!.Exists(finding => finding.IsFailure) || variables.AnyMayReturn;
        status = new ServerStatus(settings.Name, settings.Access.Url)
        {
            State = now,
            Since = now == status.State ? status.Since : DateTime.UtcNow,
            Security = security,
            Variables = variables.Recorded,
            VariablesFailing = variables.Failing,
            VariablesAwaited = variables.Awaited,
            Holes = record.State.PendingGaps,
            IsCaughtUp = record.IsCaughtUp && record.State.Outages.Count == 0 && record.State.PendingGaps == 0,
            ClockSkewSeconds = record.State.Skew / Timestamps.NanosecondsPerMillisecond / 1e3,
            Counts = counts with { },
            Findings = [.. findings.Select(one => one.Finding)],
        };
    }
}
