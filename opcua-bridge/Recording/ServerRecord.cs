using Microsoft.Extensions.Logging;
using SciTS.Core.Recording;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>The parts of one server's recording that outlast a connection.</summary>
internal sealed class ServerRecord : IDisposable
{
    private readonly Journal journal;

    private ServerRecord(
        ServerSettings settings,
        Surroundings around,
        string source,
        string? checkpoint,
        Counts counts,
        ILogger log
    )
    {
        Settings = settings;
        Counts = counts;
        Log = log;
        journal = new Journal(BridgeFolders.Journal(around.JournalFolder, settings.Name));
        State = journal.Load(checkpoint);
        Outbox = new Outbox(around.Sink, source, checkpoint, journal, State, counts, log);
        Gaps = new GapKeeper(State, Outbox, source, log);
        Describer = new Describer(State, Outbox, around.DescribedInSettings);
        Writer = new SampleWriter(State, Outbox, counts, Describer);
        Intake = new Intake(State, Writer, Gaps, counts);
        Outbox.SensorRefused += StopRecording;
    }

    /// <summary>Those that the last search went by.</summary>
    public ServerSettings Settings { get; set; }

    public Counts Counts { get; }

    public ILogger Log { get; }

    public RecordingState State { get; }

    public Outbox Outbox { get; }

    public GapKeeper Gaps { get; }

    public Describer Describer { get; }

    public SampleWriter Writer { get; }

    public Intake Intake { get; }

    /// <summary>What the last search found wrong. Null before the first.</summary>
    public List<Finding>? SearchFindings { get; set; }

    /// <summary>When the last search began, or 0.</summary>
    public long SearchedAt { get; set; }

    /// <summary>
    /// How often the monitored items have come to need another look, and up to which of those times they have had it.
    /// </summary>
    public (int Asked, int Done) ItemReviews { get; set; } = (1, 0);

    public bool NeedsItems => ItemReviews.Asked != ItemReviews.Done;

    /// <summary>Whether searching again soon may bring variables back.</summary>
    public bool HasFailures { get; set; }

    public bool IsCaughtUp => !NeedsItems && !State.Subscriptions.Exists(subscription => subscription.IsBehind);

    public static async Task<ServerRecord> OpenAsync(
        ServerSettings settings,
        Surroundings around,
        Counts counts,
        ILogger log,
        CancellationToken cancel
    )
    {
        string source = $"opcua:{settings.Name}";
        var record = new ServerRecord(
            settings,
            around,
            source,
            await around.Sink.CheckpointAsync(source, cancel),
            counts,
            log
        );
        if (record.journal.WasLost)
        {
            log.JournalLost();
        }

        return record;
    }

    public void ReviewItems() => ItemReviews = (ItemReviews.Asked + 1, ItemReviews.Done);

    /// <summary>The server's queues go on filling, so only what is polled is sure to have missed something.</summary>
    public void Interrupt(string cause)
    {
        Outage outage = Gaps.Interrupt(cause);
        ReviewItems();
        foreach (Subscription subscription in State.Subscriptions)
        {
            subscription.IsBehind = true;
        }

        foreach (Variable variable in State.Variables.Where(variable => variable is { Item: null, Last.Print: not 0 }))
        {
            Gaps.Doubt(variable, outage.Start, cause, outage);
        }
    }

    /// <summary>Puts its variables in doubt.</summary>
    /// <param name="isGone">Whether to forget it, so that they get new items.</param>
    public void Lose(Subscription subscription, string cause, bool isGone)
    {
        Outage outage = Gaps.Lose(cause, subscription.KnownUntil);
        foreach (Variable variable in State.Variables.Where(variable => variable.Item?.Subscription == subscription))
        {
            Gaps.Doubt(variable, Math.Max(subscription.KnownUntil, outage.Start), cause, outage);
            State.SetItem(variable, isGone ? null : variable.Item);
        }

        if (isGone && State.Subscriptions.Remove(subscription))
        {
            ReviewItems();
        }

        Gaps.KeepIfAllIsLost();
    }

    public void Dispose()
    {
        Outbox.Dispose();
        journal.Dispose();
    }

    private void StopRecording(string sensor, RefusedException refusal)
    {
        for (string name = sensor; name.Length > 0; name = name[..Math.Max(0, name.LastIndexOfAny(['[', '.', '\\']))])
        {
            if (State.Named(name) is { } variable)
            {
                // Its last value was not stored, and must not count as a repeat when the store takes the sensor.
                variable.StoreRefusal = refusal;
                variable.Last = variable.Last with { Print = 2 };
                variable.Described = default;
                State.Changed(variable);
                ReviewItems();
                return;
            }
        }
    }
}

/// <summary>What all servers' recordings share.</summary>
/// <param name="DataFolder">Has the certificates.</param>
/// <param name="JournalFolder">The same, except in a trial.</param>
internal sealed record Surroundings(
    ILocalSink Sink,
    string DataFolder,
    string JournalFolder,
    IReadOnlyDictionary<string, SensorChange> DescribedInSettings
);
