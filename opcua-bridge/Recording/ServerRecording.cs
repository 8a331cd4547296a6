using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>The parts of one server's recording that outlast a connection.</summary>
internal sealed class ServerRecording : IDisposable
{
    private readonly Journal journal;

    private ServerRecording(
        ServerSettings settings,
        BridgeContext context,
        string source,
        string? checkpoint,
        Counts counts,
        ILogger log
    )
    {
        Settings = settings;
        Counts = counts;
        Log = log;
        journal = new Journal(BridgeFolders.Journal(context.JournalFolder, settings.Name));
        State = journal.Load(checkpoint);
        Outbox = new Outbox(context.Sink, source, checkpoint, journal, State, counts, log);
        Gaps = new GapTracker(State, Outbox, source, log);
        Catalog = new CatalogWriter(State, Outbox, context.DescribedInSettings);
        Writer = new SampleWriter(State, Outbox, counts, Catalog);
        Intake = new ValueIntake(State, Writer, Gaps, counts);
        Outbox.SensorRefused += StopRecording;
        if (checkpoint is null || journal.WasLost)
        {
            Outbox.Pending.Gaps.Add(Gap.Forgotten(source, State.KnownUntil != 0 ? State.KnownUntil : Timestamps.Now));
        }
    }

    /// <summary>The settings that the last search used.</summary>
    public ServerSettings Settings { get; set; }

    public Counts Counts { get; }

    public ILogger Log { get; }

    public RecordingState State { get; }

    public Outbox Outbox { get; }

    public GapTracker Gaps { get; }

    public CatalogWriter Catalog { get; }

    public SampleWriter Writer { get; }

    public ValueIntake Intake { get; }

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

    public static async Task<ServerRecording> OpenAsync(
        ServerSettings settings,
        BridgeContext context,
        Counts counts,
        ILogger log,
        CancellationToken cancel
    )
    {
        string source = $"opcua:{settings.Name}";
        var record = new ServerRecording(
            settings,
            context,
            source,
            await context.Sink.CheckpointAsync(source, cancel),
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

        foreach (Variable variable in State.Variables.Where(variable => variable is { Item: null, Last.Hash: not 0 }))
        {
            Gaps.Suspect(variable, outage.Start, cause, outage);
        }
    }

    /// <summary>Notes that changes of a subscription's variables may have been lost.</summary>
    /// <param name="isGone">Whether to forget the subscription, so that they get new items.</param>
    public void Lose(Subscription subscription, string cause, bool isGone)
    {
        Outage outage = Gaps.Lose(cause, subscription.KnownUntil);
        foreach (Variable variable in State.Variables.Where(variable => variable.Item?.Subscription == subscription))
        {
            Gaps.Suspect(variable, Math.Max(subscription.KnownUntil, outage.Start), cause, outage);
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
        if (VariableOf(sensor) is not { } variable)
        {
            return;
        }

        // Its last value was not stored, and must not count as a repeat when the store takes the sensor.
        variable.StoreRefusal = refusal;
        variable.Last = variable.Last with { Hash = ValueStamp.NoValuesHash };
        variable.Described = default;
        State.Changed(variable);
        ReviewItems();
    }

    // A sensor's name is its variable's, followed by any indexes and fields.
    private Variable? VariableOf(string sensor)
    {
        string name = sensor;
        while (name.Length > 0)
        {
            if (State.Named(name) is { } variable)
            {
                return variable;
            }

            int lastSuffix = name.LastIndexOfAny(['[', '.', '\\']);
            name = name[..Math.Max(0, lastSuffix)];
        }

        return null;
    }
}

/// <summary>What all servers' recordings share.</summary>
/// <param name="DataFolder">The folder below which the certificates are kept.</param>
/// <param name="JournalFolder">The same folder, except in <c>scits opcua check</c>.</param>
internal sealed record BridgeContext(
    ILocalSink Sink,
    string DataFolder,
    string JournalFolder,
    IReadOnlyDictionary<string, SensorChange> DescribedInSettings
);
