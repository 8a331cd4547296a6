using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Recording;

/// <summary>Brings the list of variables up to date with the server and the settings.</summary>
internal static class VariableUpdates
{
    /// <summary>A variable that has been away for longer is taken to be gone for good, and is no longer looked for.</summary>
    private static readonly TimeSpan MaxAbsence = TimeSpan.FromDays(1);

    public static async Task SearchAsync(this ServerRecording record, Session session, ServerSettings settings)
    {
        RecordingState state = record.State;
        Dictionary<string, (string, string)> pinned = [];
        foreach (Variable variable in state.Variables.Where(variable => variable.Choice is not null))
        {
            pinned[variable.Choice!.Value.Written] = (
                variable.Choice.Value.Meant,
                variable.Name[(settings.Name.Length + 1)..]
            );
        }

        string[] namespaces = session.Namespaces;
        long startedAt = state.Now;
        ScanResult found = await new AddressSpaceScan(session, pinned).FindAsync(settings.Selections);
        record.Settings = settings;
        record.SearchFindings = found.Findings;
        record.ReviewItems();
        record.Writer.Decoder = new ValueDecoder(found.Types, namespaces);
        record.Gaps.UsesHistory = settings.UsesHistory;

        Outage? unseen = state.Variables.Count == 0 ? state.OpenOutage : null;
        HashSet<Variable> left = [.. state.Variables];
        foreach (FoundVariable one in found.Variables)
        {
            string name = $"{settings.Name}/{one.Path}";
            Variable variable = state.Named(name) ?? record.Add(name, unseen);
            left.Remove(variable);
            record.Update(variable, one, namespaces);
        }

        record.HandleMissing(left, found, settings);
        record.SearchedAt = startedAt;
    }

    /// <summary>Decides of each variable that was not found whether it may return, or is no longer wanted.</summary>
    private static void HandleMissing(
        this ServerRecording record,
        HashSet<Variable> left,
        ScanResult found,
        ServerSettings settings
    )
    {
        if (left.Count == 0)
        {
            return;
        }

        RecordingState state = record.State;
        List<string> dropped = [];
        HashSet<string> ids = [.. settings.Selections.SelectMany(selection => selection.Nodes).Select(node => node.Id)];
        HashSet<NodeId> nodes = [.. found.Variables.Select(one => one.Node)];
        foreach (Variable variable in left)
        {
            string path = variable.Name[(settings.Name.Length + 1)..];
            bool isChosen = variable.Choice is { } choice ? ids.Contains(choice.Written) : IsBrowsed(path, settings);
            bool isRenamed =
                found.Findings.TrueForAll(finding => !finding.IsFailure)
                && (variable.Choice is not null || (variable.Found is { } before && nodes.Contains(before.Node)));
            variable.IsMissing =
                isChosen && !isRenamed && !(state.Now - variable.SuspectedLoss?.Since > MaxAbsence.Nanoseconds());
            if (variable.IsRecorded && !variable.IsMissing)
            {
                dropped.Add(variable.Name);
            }

            variable.Found = null;

            // Some servers let a deleted node's item fall silent, which would look like a value that does not change.
            if (found.IsConclusive && variable is { IsMissing: true, Item: { } item })
            {
                record.Gaps.Suspect(variable, record.SearchedAt, GapTracker.NotOnServer, state.OpenOutage);
                state.SetItem(variable, item with { Key = MonitoredItem.Stale });
            }
        }

        if (dropped.Count > 0)
        {
            record.Log.VariablesDropped(Printable.List(dropped));
        }
    }

    private static bool IsBrowsed(string path, ServerSettings settings) =>
        settings.Selections.Any(selection =>
            selection.Takes(path) && Array.Exists(selection.Browse, root => root.Covers(path))
        );

    /// <param name="unseen">
    /// The time in which the server could not be reached, before any of its variables was known.
    /// </param>
    private static Variable Add(this ServerRecording record, string name, Outage? unseen)
    {
        Variable variable = record.State.Add(name);
        record.State.Changed(variable);
        if (record.Settings.Backfill > TimeSpan.Zero)
        {
            variable.Last = new ValueStamp(record.State.Now - record.Settings.Backfill.Nanoseconds(), 0);
        }

        // What was before the first start is nobody's gap.
        if (unseen is not null || record.Settings.Backfill > TimeSpan.Zero)
        {
            variable.SuspectedLoss = new SuspectedLoss(unseen?.Start ?? long.MaxValue, unseen?.Cause ?? "", unseen);
        }

        return variable;
    }

    private static void Update(this ServerRecording record, Variable variable, FoundVariable found, string[] namespaces)
    {
        (string, string)? choice = found.ChosenAs is { } written ? (written, found.Node.Format(namespaces)) : null;
        if (variable.Choice != choice)
        {
            variable.Choice = choice;
            record.State.Changed(variable);
        }

        // An item does not follow its node to another index, nor come back to life when a deleted node does.
        bool isStale =
            (variable.Found is { } before && before.Node != found.Node)
            || variable.LastStatus == StatusCodes.BadNodeIdUnknown;
        if (isStale && variable.Item is { } item)
        {
            record.State.SetItem(variable, item with { Key = MonitoredItem.Stale });
        }

        bool isDescribedAnew = variable.Found?.Properties != found.Properties;
        variable.Found = found;
        variable.IsMissing = false;
        if (isDescribedAnew && variable.StoreRefusal is null)
        {
            record.Catalog.Announce(variable);
        }
    }
}
